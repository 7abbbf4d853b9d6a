"""Which languages a schema's patterns know, and what is said of a report in another."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from extraction.fields import Field
from extraction.patterns.document import Document
from extraction.schema.patterns import PatternSpec
from extraction.text.language import Knowledge, other_language
from extraction.text.words import fold
from extraction.values import Flag, Value


def known_languages(spec: PatternSpec, fields: Sequence[Field]) -> Knowledge:
    """Besides English: those that it names, and the one that its cues and patterns are in."""
    cues = " ".join(cue for field in fields for cue in field.cues)
    # A field that is read by its cues knows its options' words, in whatever language.
    options = (
        option for field in fields if field.key not in spec.fields for option in field.options
    )
    answers = " ".join(word for option in options for word in (option.value, *option.synonyms))
    return _knowledge(spec.languages, spec.sources, cues, answers)


@lru_cache(maxsize=32)
def _knowledge(named: tuple[str, ...], patterns: str, cues: str, answers: str) -> Knowledge:
    own = other_language(fold(re.sub(r"\\.", " ", f"{cues} {patterns}")))
    taught = re.findall(r"\w+", fold(f"{cues} {answers}"))
    return Knowledge(frozenset(filter(None, (*named, own))), frozenset(taught))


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
