"""Which languages a schema's patterns know, and what is said of a report in another."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from extraction.fields import Field
from extraction.patterns.document import Document
from extraction.patterns.spec import PatternSpec
from extraction.text.language import Knowledge, other_language
from extraction.text.words import fold
from extraction.values import Flag, Value


@lru_cache(maxsize=32)
def known_languages(spec: PatternSpec, fields: tuple[Field, ...]) -> Knowledge:
    """Besides English: those that it names, and the one that its cues and patterns are in."""
    cues = " ".join(cue for field in fields for cue in field.cues)
    own = other_language(fold(re.sub(r"\\.", " ", f"{cues} {spec.sources}")))
    # A field that is read by its cues knows its options' words, in whatever language.
    options = [
        option for field in fields if field.key not in spec.fields for option in field.options
    ]
    taught = " ".join(
        [cues, *(word for option in options for word in (option.value, *option.synonyms))]
    )
    languages = frozenset(filter(None, (*spec.languages, own)))
    return Knowledge(languages, frozenset(re.findall(r"\w+", fold(taught))))


def with_unread_reports(value: Value, documents: Sequence[Document]) -> Value:
    """Says why a report was not read: as the reason for no value, or as a flag on one."""
    reason = " ".join(
        dict.fromkeys(
            f"The {document.report.kind} report seems to be in {document.unknown_language}, "
            "which the built-in patterns do not know, so it was not read."
            for document in documents
            if document.unknown_language
        )
    )
    if not reason:
        return value
    flags = (*value.flags, Flag("patterns", reason))
    return replace(value, flags=flags, detail=value.detail or ("" if value.found else reason))
