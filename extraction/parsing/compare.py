"""Whether two canonical texts are the same answer."""

from extraction.fields import Field, FieldType
from extraction.parsing.tnm import tnm_parts
from extraction.text.words import fold
from extraction.values import LIST_SEPARATOR


def same_value(field: Field, reference: str, candidate: str) -> bool:
    """Of a stage, only the parts that the reference gives are compared, and any y or r prefix.

    Lists and free text match only word for word, apart from case, spacing and the order of items.
    """
    match field.type:
        case FieldType.TNM if wanted := tnm_parts(reference):
            given = tnm_parts(candidate)
            return all(given.get(part) == wanted.get(part) for part in ("prefix", *wanted))
        case FieldType.MULTIPLE_CHOICE | FieldType.LIST:
            return _items(reference) == _items(candidate)
        case FieldType.TEXT:
            return fold(reference) == fold(candidate)
        case _:
            return reference == candidate


def same_answer(field: Field, one: str, other: str) -> bool:
    """As `same_value`, but a stage that lacks a part differs from one that has it."""
    return same_value(field, one, other) and same_value(field, other, one)


def _items(text: str) -> set[str]:
    return set(map(fold, text.split(LIST_SEPARATOR)))
