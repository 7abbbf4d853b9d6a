"""Words as a model, another tool or a person wrote them, to a field's canonical value."""

from extraction.fields import Field, FieldType
from extraction.parsing.bounds import with_bound
from extraction.parsing.choices import exact_option, read_choice, read_choices
from extraction.parsing.dates import read_date
from extraction.parsing.layout import Parsed, bare, clauses, remainder
from extraction.parsing.lists import read_list
from extraction.parsing.numbers import read_number
from extraction.parsing.records import read_records
from extraction.parsing.silence import is_only_silence, says_field_is_silent, words_before_silence
from extraction.parsing.tnm import read_tnm
from extraction.text.words import fold
from extraction.values import (
    LIST_SEPARATOR,
    NO_ANSWER,
    NOT_INFERRED,
    Basis,
    Unreadable,
    Value,
    load,
)
from extraction.values.records import UNSPECIFIED


def parse_value(field: Field, written: str) -> Value:
    """Found, not inferred, or unreadable and kept as written. Never a guess."""
    text = written.strip()
    if canonical := _canonical_options(field, text):
        return Value(load(field, canonical), basis=Basis.STATED, written=written)
    answer = bare(field, text)
    if (reason := _why_not_inferred(field, answer)) is not None:
        return Value(NO_ANSWER, detail=reason, written=written)
    if parsed := _read(field, text if _is_in_own_words(field) else answer):
        content = with_bound(field, load(field, parsed.text), parsed.detail)
        return Value(content, parsed.detail, Basis.STATED, written=written)
    return Value(Unreadable(text), written=written)


def _is_in_own_words(field: Field) -> bool:
    return field.is_free_text or field.type is FieldType.RECORDS


def _canonical_options(field: Field, text: str) -> str:
    """Options spelt as in the schema stand, whatever words or signs they are made of."""
    if text in field.option_values:
        return text
    items = set(text.split(LIST_SEPARATOR))
    if field.type is FieldType.MULTIPLE_CHOICE and items <= set(field.option_values):
        return LIST_SEPARATOR.join(value for value in field.option_values if value in items)
    return ""


def _why_not_inferred(field: Field, answer: str) -> str | None:
    """What is said besides "not inferred", or None if the answer is not of that kind."""
    parts = clauses(answer)
    if not parts:
        return ""
    first = parts[0].text
    if fold(first) == fold(NOT_INFERRED):
        silent = True
    elif field.type is FieldType.RECORDS and first == UNSPECIFIED:
        silent = False
    elif _is_in_own_words(field):
        silent = all(is_only_silence(part.text) for part in parts if not part.bracketed)
    elif exact_option(field, first):
        silent = False
    elif fold(first) == "none":
        silent = not _read(field, first)
    else:
        before = words_before_silence(first)
        silent = before is not None and not _read(field, before)
        if not silent and any(says_field_is_silent(field, part) for part in parts[1:]):
            # Whatever the first clause gives is then of something else, unless it is a bare value.
            return None if first.lstrip("<>~≤≥ ")[:1].isdigit() and _read(field, first) else answer
    return remainder(answer, first) if silent else None


def _read(field: Field, answer: str) -> Parsed | None:
    match field.type:
        case FieldType.CHOICE:
            return read_choice(field, answer)
        case FieldType.MULTIPLE_CHOICE:
            return read_choices(field, answer)
        case FieldType.NUMBER:
            return read_number(field, answer)
        case FieldType.TNM:
            return read_tnm(field, answer)
        case FieldType.DATE:
            return read_date(answer)
        case FieldType.LIST:
            return read_list(answer)
        case FieldType.TEXT:
            return Parsed(answer)
        case FieldType.RECORDS:
            return read_records(field, answer)
