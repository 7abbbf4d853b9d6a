"""A REDCap data dictionary, as the start of a schema."""

import re
from collections import Counter, defaultdict
from typing import Any

import tomlkit
from django.utils.text import Truncator

from extraction.editing.drafts import KEY_LENGTH, suggest_key
from extraction.parsing.names import squeeze
from extraction.parsing.quantities import UNITS
from extraction.values import NOT_INFERRED
from reviewapp.errors import Refused
from reviewapp.files.numbers import decimal_mark, read_number
from reviewapp.files.redcap import Variable, paragraphs, plain, read_dictionary
from reviewapp.files.sources import File

LABEL_LENGTH = 100
_UNITS = {*UNITS, "%", "days", "weeks", "months", "years"}
_ENDS = ("minimum", "maximum")
_RULE = re.compile("[-_=]{3,}")  # drawn between the choices of a long list
_DATE_FORMAT = re.compile(r"\W*[dmy]{1,4}(?:\W[dmy]{1,4}){1,2}\W*(?:h+:m+)?", re.IGNORECASE)


class _LeftOut(Exception):
    """Why, worded to follow "left out, since"."""


def schema_from_dictionary(file: File) -> tuple[str, tuple[str, ...]]:
    """Its TOML, and notes on what was left out."""
    fields: dict[str, dict[str, Any]] = {}
    left_out, form, section = defaultdict(list), "", ""
    unlimited = []
    for at, variable in enumerate(read_dictionary(file)):
        if variable.row["form"] != form:
            form, section = variable.row["form"], ""
        section = next(iter(paragraphs(variable.row["section"])), section)
        is_record_id = at == 0 and variable.type == "text"
        if is_record_id or variable.is_state or variable.type == "descriptive":
            continue
        try:
            field = _field(variable, section)
        except _LeftOut as why:
            left_out[str(why)].append(variable.name)
            continue
        if field["type"] == "number" and any(
            variable.row[end] and end not in field for end in _ENDS
        ):
            unlimited.append(variable.name)
        while field["key"] in fields or field["key"] == "all":  # which names a table's total
            field["key"] = f"{field['key'][: KEY_LENGTH - 8]}_{at}"
        group = _short(section) or form.replace("_", " ").capitalize() or "Fields"
        fields[field["key"]] = field | {"group": group}
    if not fields:
        raise Refused(f"{file.name} has no variable that could be extracted from a report.")
    title = re.sub(r"_?DataDictionary.*|\.\w+$", "", file.name) or "From REDCap"
    schema = {"format": 1, "name": suggest_key(title) or "redcap", "title": title}
    notes = tuple(
        f"{', '.join(names)} {'are' if names[1:] else 'is'} left out, since {why}."
        for why, names in left_out.items()
    )
    if unlimited:
        notes += (f"A limit of {', '.join(unlimited)} is left out, since it is in doubt.",)
    return tomlkit.dumps(schema | {"fields": _told_apart(list(fields.values()))}), notes


def _field(variable: Variable, section: str) -> dict[str, Any]:
    row = variable.row
    if row["identifier"].lower() in ("y", "yes"):
        raise _LeftOut("that would identify the patient")
    if variable.type == "calc" or re.search(r"@CALC|@HIDDEN(?!-)", row["annotation"]):
        raise _LeftOut("REDCap calculates or hides that")
    typed = _typed(variable)
    asked = paragraphs(row["label"]) or [variable.name]
    label, note = _short(asked[0]), plain(row["note"])
    # A row of a matrix says only "Fever". Its question stands above it.
    definition = " ".join([section, *asked] if row["matrix"] and section else asked)
    # A Field Note is a hint for whoever types, such as a unit. It is the label that asks.
    if note and not _DATE_FORMAT.fullmatch(note):
        definition += f" ({note})"
    if typed["type"] == "number" and (unit := _unit(note, asked[0])):
        typed["unit"] = unit
    key = variable.name if re.fullmatch(r"[a-z][a-z0-9_]*", variable.name) else ""
    key = key[:KEY_LENGTH] or suggest_key(variable.name) or "field"
    # An export with labels has the whole label as its heading.
    aliases = {"aliases": [" ".join(asked)]} if [label] != asked else {}
    return {"key": key, "label": label, "definition": definition} | aliases | typed


def _typed(variable: Variable) -> dict[str, Any]:
    kind, validation = variable.type, variable.row["validation"].lower()
    if kind == "checkbox" and len(variable.choices) == 1:  # a lone tick box
        return {"type": "choice", "options": [{"value": "yes"}, {"value": "no"}]}
    if kind in ("radio", "dropdown") or variable.choices:
        labels: dict[str, str] = {}
        for label in variable.choices.values():
            if label.casefold() != NOT_INFERRED.casefold() and not _RULE.fullmatch(label):
                labels.setdefault(label.casefold(), label)
        if len(labels) < 2:
            raise _LeftOut("a choice needs two options")
        options = [{"value": label} for label in labels.values()]
        return {"type": "multiple_choice" if kind == "checkbox" else "choice", "options": options}
    if kind == "slider" or (kind == "text" and validation.startswith(("integer", "number"))):
        return {"type": "number", "integer": validation == "integer"} | _limits(variable)
    if kind in ("text", "notes"):
        return {"type": "date" if validation.startswith("date") else "text"}
    raise _LeftOut("that type of variable is not extracted")


def _limits(variable: Variable) -> dict[str, float]:
    """None that is in doubt, since a wrong limit would make right answers unreadable."""
    written = {name: variable.row[name] for name in _ENDS}
    try:
        mark = decimal_mark(written.values())
    except Refused:
        return {}
    numbers = {name: read_number(text, mark) for name, text in written.items()}
    limits = {name: number for name, number in numbers.items() if number is not None}
    return limits if list(limits.values()) == sorted(limits.values()) else {}


def _unit(*texts: str) -> str:
    """Of a text that is just a unit, or ends as "Size (mm)" or "Size in mm." does."""
    endings = (re.search(r"(?:^|\b[Ii]n |[(\[])([^\s()\[\]]+?)[)\].:?]*$", text) for text in texts)
    return next((end[1] for end in endings if end and end[1].lower() in _UNITS), "")


def _short(text: str) -> str:
    return Truncator(text).chars(LABEL_LENGTH)


def _told_apart(fields: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Forms repeat such labels as "If other, specify", and a column must name one field."""
    counts = Counter(squeeze(field["label"]) for field in fields)
    for field in fields:
        if counts[squeeze(field["label"])] > 1:
            field["label"] += f" ({field['key']})"
            field.pop("aliases", None)
    return fields
