"""What a value is: its frozen types, how each is stored and shown, and whether two match."""

from extraction.values.content import (
    FAILED,
    NO_ANSWER,
    NOT_INFERRED,
    Content,
    State,
    Unreadable,
)
from extraction.values.dates import PartialDate
from extraction.values.quantities import Bound, Quantity
from extraction.values.records import Record, Records
from extraction.values.stages import Stage, StagePart
from extraction.values.storing import load, load_answer
from extraction.values.value import Basis, Candidate, Flag, Report, Source, Span, Value
from extraction.values.worded import LIST_SEPARATOR, Choice, Choices, Items, Text

__all__ = [
    "FAILED",
    "LIST_SEPARATOR",
    "NOT_INFERRED",
    "NO_ANSWER",
    "Basis",
    "Bound",
    "Candidate",
    "Choice",
    "Choices",
    "Content",
    "Flag",
    "Items",
    "PartialDate",
    "Quantity",
    "Record",
    "Records",
    "Report",
    "Source",
    "Span",
    "Stage",
    "StagePart",
    "State",
    "Text",
    "Unreadable",
    "Value",
    "load",
    "load_answer",
]
