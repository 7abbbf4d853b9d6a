"""A REDCap data dictionary, and records for its Data Import Tool."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from django.db.models import Count
from django.db.models.functions import Lower

from extraction.editing.drafts import suggest_key
from extraction.fields import Field, FieldType
from extraction.values import Choice, Choices, Quantity, Records, State
from reviewapp.datasets.snapshots import Entry
from reviewapp.errors import Refused
from reviewapp.exports.contents import Contents
from reviewapp.exports.names import Names
from reviewapp.exports.outcomes import OutcomeColumn
from reviewapp.files.redcap import BOUNDS, HEADINGS, STATE_NOTE
from reviewapp.files.redcap_layout import RECORD_ID
from reviewapp.files.wide import heading_of
from reviewapp.files.writing import Cell, Table

FORM, OUTCOMES_FORM = "chartquorum", "outcomes"
_INSTANCE = (RECORD_ID, "redcap_repeat_instrument", "redcap_repeat_instance")
_STATES = " | ".join(
    f"{each}, {each.replace('_', ' ').capitalize()}" for each in [*State, *BOUNDS.values()]
)


@dataclass(frozen=True)
class _Variable:
    """A field, and beside it its state, since REDCap has no Not inferred for a number."""

    field: Field
    name: str
    state_name: str

    @property
    def codes(self) -> dict[str, int]:
        return {value: code for code, value in enumerate(self.field.option_values, start=1)}

    @property
    def columns(self) -> list[str]:
        if self.field.type is FieldType.MULTIPLE_CHOICE:
            return [*(f"{self.name}___{code}" for code in self.codes.values()), self.state_name]
        return [self.name, self.state_name]

    def cells(self, entry: Entry | None) -> list[Cell]:
        content = entry and entry.content
        if content is None or content.state is not State.FOUND:
            return [*[None] * (len(self.columns) - 1), content.state if content else None]
        match content:
            case Choices(chosen):
                return [*(int(option in chosen) for option in self.codes), content.state]
            case Choice(option):
                return [self.codes[option], content.state]
            case Quantity():
                return [content.text, BOUNDS.get(content.bound, content.state)]
        return [_inert(content.answer), content.state]


@dataclass(frozen=True)
class _Repeating:
    """A form that is filled in once for each record of a field."""

    field: Field
    name: str
    parts: dict[str, str]  # the labels, by variable

    @classmethod
    def of(cls, variable: _Variable, forms: Names, names: Names) -> Self:
        field = variable.field
        labels = [field.subject or "name", *(("start", "end") if field.lasting else ("date",))]
        parts = {names.free(f"{variable.name}_{label}"): label.capitalize() for label in labels}
        return cls(field, forms.free(variable.name), parts)

    @property
    def described(self) -> list[dict[str, str]]:
        return [
            {"name": name, "form": self.name, "type": "text", "label": _inert(_plain(label))}
            for name, label in self.parts.items()
        ]


def redcap_tables(contents: Contents) -> dict[str, Table]:
    names = Names(RECORD_ID, "case_id", f"{FORM}_complete", f"{OUTCOMES_FORM}_complete")
    own = [names.free(_allowed(heading_of(field))) for field in contents.fields]
    variables = [
        _Variable(field, name, names.free(f"{name}_state"))
        for field, name in zip(contents.fields, own, strict=True)
    ]
    outcomes = [names.free(_allowed(column.name)) for column in contents.outcomes]
    rows = [{"name": RECORD_ID, "type": "text", "label": "Case id", "identifier": "y"}]
    rows[0]["note"] = _plain(" ".join(contents.notes))
    group = ""
    for each in variables:
        section, group = each.field.group * (each.field.group != group), each.field.group
        label = _inert(_plain(each.field.label))
        rows.append(_described(each) | {"label": label, "section": _inert(_plain(section))})
        state = {"type": "dropdown", "choices": _STATES, "annotation": STATE_NOTE}
        rows.append(state | {"name": each.state_name, "label": f"{label}: state"})
    rows += map(_described_outcome, outcomes, contents.outcomes)
    forms = Names(FORM, OUTCOMES_FORM)
    repeating = [
        _Repeating.of(one, forms, names) for one in variables if one.field.type is FieldType.RECORDS
    ]
    rows += [row for form in repeating for row in form.described]
    dictionary = [[({"form": FORM} | row).get(key, "") for key in HEADINGS] for row in rows]
    columns = [RECORD_ID, *(name for each in variables for name in each.columns), *outcomes]
    tables = {
        "dictionary.csv": Table(list(HEADINGS.values()), dictionary),
        "records.csv": Table(columns, _records(contents, variables)),
    }
    if repeating:
        parts = [name for form in repeating for name in form.parts]
        tables["repeating.csv"] = Table(
            [*_INSTANCE, *parts], _instances(contents, repeating, parts)
        )
    return tables


def _instances(
    contents: Contents, forms: list[_Repeating], parts: list[str]
) -> Iterator[list[Cell]]:
    for _, case_id, entries in contents.records():
        for form in forms:
            entry = entries.get(form.field.key)
            records = entry.content.records if entry and isinstance(entry.content, Records) else ()
            for number, record in enumerate(records, 1):
                dates = (date.stored if date else "" for date in (record.start, record.end))
                cells = dict(zip(form.parts, [_inert(record.what), *dates], strict=False))
                yield [case_id, form.name, number, *map(cells.get, parts)]


def _allowed(name: str) -> str:
    """REDCap keeps names that start with its own for itself."""
    return suggest_key(name).removeprefix("redcap_")


def _records(contents: Contents, variables: list[_Variable]) -> Iterator[list[Cell]]:
    # Only ids that have a twin are remembered, since a study can have a million.
    lowered = contents.study.cases.values_list(Lower("identifier"), flat=True)
    twins, seen = set(lowered.alias(cases=Count("pk")).filter(cases__gt=1)), set()
    for case, case_id, entries in contents.records():
        if not re.fullmatch(r"\w[\w .-]*", case_id, re.ASCII) or case_id.lower() in seen:
            raise Refused(
                f"REDCap cannot take “{case_id}” as a record's name: it allows letters, digits, "
                "spaces and . - _, and does not tell capitals from small letters."
            )
        seen |= twins & {case_id.lower()}
        cells = (cell for each in variables for cell in each.cells(entries.get(each.field.key)))
        yield [case_id, *cells, *(_outcome(column, case) for column in contents.outcomes)]


def _outcome(column: OutcomeColumn, case: int) -> str:
    return _inert(column.text(case)) if column.type is FieldType.TEXT else column.text(case)


def _described_outcome(name: str, column: OutcomeColumn) -> dict[str, str]:
    return {
        "name": name,
        "form": OUTCOMES_FORM,
        "type": "text",
        "label": _inert(_plain(column.name)),
        "note": _plain(column.definition),
        "validation": "number" * (column.type is FieldType.NUMBER),
    }


def _described(variable: _Variable) -> dict[str, str]:
    field = variable.field
    row = {"name": variable.name, "type": "text", "note": _inert(_plain(field.definition))}
    if field.type is FieldType.RECORDS:
        row["type"] = "notes"
    elif field.options:
        labels = {code: _plain(value).replace("|", "/") for value, code in variable.codes.items()}
        row["choices"] = " | ".join(f"{code}, {label}" for code, label in labels.items())
        row["type"] = "dropdown" if field.type is FieldType.CHOICE else "checkbox"
    elif field.type is FieldType.NUMBER:
        limits = {"minimum": field.minimum, "maximum": field.maximum}
        row |= {name: f"{each:.15g}" for name, each in limits.items() if each is not None}
        row["validation"] = "integer" if field.integer else "number"
        row["note"] += f" In {_plain(field.unit)}." * bool(field.unit)
    elif field.is_free_text:
        row["type"] = "notes"
    return row  # a date stays text, since one can be just a year or a month


def _plain(text: str) -> str:
    """REDCap shows labels as HTML."""
    return html.escape(" ".join(text.split()), quote=False)


def _inert(text: str) -> str:
    """REDCap would store the usual apostrophe as part of the text. A space also stops a formula."""
    return f" {text}" if text.startswith(tuple("=+-@")) else text
