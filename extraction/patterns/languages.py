"""Which languages a schema's patterns know, and what is said of a report in another."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from extraction.patterns.document import Document
from extraction.schema import Schema
from extraction.text.language import Knowledge, other_language
from extraction.text.words import fold
from extraction.values import Flag, Value


@lru_cache(maxsize=32)
def known_languages(schema: Schema) -> Knowledge:
    """Besides English: those that it names, and the one that its cues and patterns are in."""
    spec, fields = schema.patterns, schema.fields
    cues = " ".join(cue for field in fields for cue in field.cues)
    # A field that is read by its cues knows its options' words, in whatever language.
    options = (
        option for field in fields if field.key not in spec.fields for option in field.options
    )
    answers = " ".join(word for option in options for word in (option.value, *option.synonyms))
    own = other_language(fold(re.sub(r"\\.", " ", f"{cues} {spec.sources}")))
    taught = re.findall(r"\w+", fold(f"{cues} {answers}"))
    return Knowledge(frozenset(filter(None, (*spec.languages, own))), frozenset(taught))


def why_unread(documents: Sequence[Document]) -> str:
    """Empty if every report could be read."""
    reasons = (
        f"The {document.report.kind} report seems to be in {document.unknown_language}, "
        "which the built-in patterns do not know, so it was not read."
        for document in documents
        if document.unknown_language
    )
    return " ".join(dict.fromkeys(reasons))


def explained(value: Value, reason: str) -> Value:
    """Flagged, since the unread report may say otherwise. It is also why there is no value."""
    detail = value.detail if value.found else value.detail or reason
    return replace(value, detail=detail).flagged(Flag("patterns", reason))
