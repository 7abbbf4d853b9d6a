"""Stored text back into its type. What people and models write is for `extraction.parsing`."""

from extraction.fields import Field, FieldType
from extraction.values.content import FAILED, NO_ANSWER, NOT_INFERRED, Content, State, Unreadable
from extraction.values.dates import PartialDate
from extraction.values.quantities import Quantity
from extraction.values.records import Records
from extraction.values.stages import Stage
from extraction.values.worded import LIST_SEPARATOR, Choice, Choices, Items, Text


def load(field: Field, stored: str, state: str = State.FOUND) -> Content:
    match state:
        case State.FOUND:
            return _found(field, stored)
        case State.NOT_INFERRED:
            return NO_ANSWER
        case State.UNREADABLE:
            return Unreadable(stored)
    return FAILED


def load_answer(field: Field, answer: str) -> Content:
    """A person's or a reference's answer, which is found or else "Not inferred"."""
    return NO_ANSWER if answer == NOT_INFERRED else _found(field, answer)


def _found(field: Field, stored: str) -> Content:
    match field.type:
        case FieldType.CHOICE:
            return Choice(stored)
        case FieldType.MULTIPLE_CHOICE:
            return Choices(tuple(stored.split(LIST_SEPARATOR)))
        case FieldType.NUMBER:
            return Quantity.load(stored, field.unit)
        case FieldType.TNM:
            return Stage.load(stored)
        case FieldType.DATE:
            return PartialDate.load(stored)
        case FieldType.LIST:
            return Items(tuple(stored.split(LIST_SEPARATOR)))
        case FieldType.TEXT:
            return Text(stored)
        case FieldType.RECORDS:
            return Records.load(stored)
