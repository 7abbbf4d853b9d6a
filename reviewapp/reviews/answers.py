"""Answers that people type: a proposed value, their own answer, an adjudication."""

from extraction.fields import Field, FieldType
from extraction.parsing import parse_value
from extraction.values import NOT_INFERRED, State
from reviewapp.errors import Refused

MAX_ANSWER_LENGTH = 2000


def canonical_answer(field: Field, typed: str) -> str:
    """The field's canonical value, or "Not inferred". Nothing typed gives nothing."""
    text = storable(typed, "An answer")
    if not text:
        return ""
    value = parse_value(field, text)
    if value.state is State.UNREADABLE:
        raise Refused(
            f"“{text}” cannot be read as a value of {field.label}. It takes {form_of(field)}."
        )
    return value.content.answer


def form_of(field: Field) -> str:
    """What can be typed for a field, such as "a number in mm up to 300, or Not inferred"."""
    options = "; ".join(field.option_values)
    forms = {
        FieldType.CHOICE: f"one of {options}",
        FieldType.MULTIPLE_CHOICE: f"any of {options}",
        FieldType.NUMBER: _form_of_number(field),
        FieldType.TNM: "a stage such as T2 N1 M0",
        FieldType.DATE: "a date as YYYY-MM-DD",
        FieldType.LIST: "items with ; between",
        FieldType.TEXT: "a few words",
        FieldType.RECORDS: _form_of_records(field),
    }
    return f"{forms[field.type]}, or {NOT_INFERRED}"


def _form_of_records(field: Field) -> str:
    dates = "2021-03-10 to 2021-07" if field.lasting else "2021-03-10"
    return f"records such as {field.subject or 'name'} ({dates}) with ; between, none"


def _form_of_number(field: Field) -> str:
    words = ["a whole number" if field.integer else "a number"]
    if field.unit:
        words.append(f"in {field.unit}")
    if field.minimum is not None:
        words.append(f"from {field.minimum:.15g}")
    if field.maximum is not None:
        words.append(f"up to {field.maximum:.15g}")
    return " ".join(words)


def storable(typed: str, what: str) -> str:
    text = typed.replace("\r\n", "\n").strip()
    if len(text) > MAX_ANSWER_LENGTH:
        raise Refused(f"{what} is at most {MAX_ANSWER_LENGTH:,} characters long.")
    if "\0" in text:
        raise Refused(f"{what} cannot hold a null character. Type it again instead of pasting.")
    return text
