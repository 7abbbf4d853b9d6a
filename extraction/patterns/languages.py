"""What is said of a report in a language that the patterns do not know."""

from collections.abc import Sequence
from dataclasses import replace

from extraction.patterns.document import Document
from extraction.values import Flag, Value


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
