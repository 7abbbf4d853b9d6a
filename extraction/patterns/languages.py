"""What is said of a report in a language that the patterns do not know."""

from collections.abc import Sequence
from dataclasses import replace

from extraction.patterns.document import Document
from extraction.text.language import UNNAMED
from extraction.values import Flag, Value


def why_unread(documents: Sequence[Document]) -> str:
    """Empty if every report could be read."""
    reasons = (
        f"The {document.report.kind} report {_seeming(language)}, so it was not read."
        for document in documents
        if (language := document.unknown_language)
    )
    return " ".join(dict.fromkeys(reasons))


def _seeming(language: str) -> str:
    if language == UNNAMED:  # which is told by a lack of English, as a failed scan also has
        return "is garbled, as by a poor scan, or is in a language other than English"
    return f"seems to be in {language}, which the built-in patterns do not know"


def explained(value: Value, reason: str) -> Value:
    """Flagged, since the unread report may say otherwise. It is also why there is no value."""
    detail = value.detail if value.found else value.detail or reason
    return replace(value, detail=detail).flagged(Flag("patterns", reason))
