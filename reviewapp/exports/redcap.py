"""A REDCap data dictionary, and records for its Data Import Tool."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from extraction.editing.drafts import suggest_key
from extraction.fields import Field, FieldType
from extraction.values import LIST_SEPARATOR, State
from reviewapp.errors import Refused
from reviewapp.exports.dataset import Dataset, Entry
from reviewapp.files.redcap import BOUNDS, HEADINGS, STATE_NOTE
from reviewapp.files.writing import Cell, Table

FORM, RECORD_ID = "chartquorum", "record_id"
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
        if entry is None or entry.state != State.FOUND:
            return [*[None] * (len(self.columns) - 1), entry and entry.state]
        if self.field.type is FieldType.MULTIPLE_CHOICE:
            chosen = entry.answer.split(LIST_SEPARATOR)
            return [*(int(each in chosen) for each in self.codes), entry.state]
        answer = _inert(entry.answer) if self.field.is_free_text else entry.answer
        return [self.codes[answer] if self.codes else answer, BOUNDS.get(entry.bound, entry.state)]


def redcap_tables(dataset: Dataset) -> dict[str, Table]:
    variables = list(_variables(dataset.fields))
    rows = [{"name": RECORD_ID, "type": "text", "label": "Case id", "identifier": "y"}]
    group = ""
    for each in variables:
        section, group = each.field.group * (each.field.group != group), each.field.group
        label = _inert(_plain(each.field.label))
        rows.append(_described(each) | {"label": label, "section": _inert(_plain(section))})
        state = {"type": "dropdown", "choices": _STATES, "annotation": STATE_NOTE}
        rows.append(state | {"name": each.state_name, "label": f"{label}: state"})
    dictionary = [[({"form": FORM} | row).get(key, "") for key in HEADINGS] for row in rows]
    columns = [RECORD_ID, *(name for each in variables for name in each.columns)]
    return {
        "dictionary.csv": Table(list(HEADINGS.values()), dictionary),
        "records.csv": Table(columns, _records(dataset, variables)),
    }


def _records(dataset: Dataset, variables: list[_Variable]) -> Iterator[list[Cell]]:
    seen = set()
    for _, case_id, entries in dataset.records():
        if not re.fullmatch(r"\w[\w .-]*", case_id, re.ASCII) or case_id.lower() in seen:
            raise Refused(
                f"REDCap cannot take “{case_id}” as a record's name: it allows letters, digits, "
                "spaces and . - _, and does not tell capitals from small letters."
            )
        seen.add(case_id.lower())
        cells = (cell for each in variables for cell in each.cells(entries.get(each.field.key)))
        yield [case_id, *cells]


def _variables(fields: list[Field]) -> Iterator[_Variable]:
    taken = {RECORD_ID, f"{FORM}_complete"}

    def free(wanted: str) -> str:
        name = re.sub("^redcap_", "", suggest_key(wanted))
        while name in taken:
            name += "_2"
        taken.add(name)
        return name

    names = [free(each.key) for each in fields]
    for field, name in zip(fields, names, strict=True):
        yield _Variable(field, name, free(f"{name}_state"))


def _described(variable: _Variable) -> dict[str, str]:
    field = variable.field
    row = {"name": variable.name, "type": "text", "note": _inert(_plain(field.definition))}
    if field.options:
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
