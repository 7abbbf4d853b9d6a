"""Adding, changing, moving and removing the fields of a draft."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, count, groupby
from typing import Any

from pydantic import ValidationError

from extraction.editing.dependents import follow
from extraction.editing.drafts import Draft, Edited, read_draft, suggest_key, write
from extraction.editing.field_change import FieldChange
from extraction.editing.layout import Data
from extraction.editing.publishing import check_fields
from extraction.fields import Field, FieldType
from extraction.schema.merging import DATED_RULES
from extraction.schema.mistakes import Mistake, Mistakes, explain_field
from extraction.values import LIST_SEPARATOR, NOT_INFERRED

DEFAULT_GROUP: str = Field.model_fields["group"].default
# The settings that only some types have.
TYPES_WITH = {
    "options": (FieldType.CHOICE, FieldType.MULTIPLE_CHOICE, FieldType.RECORDS),
    **dict.fromkeys(("subject", "lasting"), (FieldType.RECORDS,)),
    **dict.fromkeys(
        ("unit", "integer", "minimum", "maximum", "of_range", "of_several", "of_ratio"),
        (FieldType.NUMBER,),
    ),
}


@dataclass(frozen=True)
class OptionEdit:
    value: str
    synonyms: tuple[str, ...] = ()
    # Its value before this edit, so that whatever names it can follow a renaming.
    was: str = ""


@dataclass(frozen=True, kw_only=True)
class FieldEdit:
    """The settings that an edit gives. A field keeps its others, as far as they still fit."""

    key: str = ""
    label: str
    group: str = ""
    prompt: str = "P1"
    type: str
    definition: str
    cues: tuple[str, ...] = ()
    unit: str = ""
    integer: bool = False
    minimum: float | None = None
    maximum: float | None = None
    of_range: str | None = None
    of_several: str | None = None
    of_ratio: str | None = None
    options: tuple[OptionEdit, ...] = ()
    subject: str = ""
    lasting: bool = False
    # One of the dated merging rules, or empty for none of them. None leaves its merging alone.
    when: str | None = None

    @classmethod
    def of(cls, field: Field) -> "FieldEdit":
        """The edit that changes nothing."""
        options = tuple(
            OptionEdit(option.value, option.synonyms, option.value) for option in field.options
        )
        settings = {
            name: getattr(field, name) for name in cls.__dataclass_fields__ if name != "when"
        }
        settings.update(type=field.type.value, options=options)
        return cls(**settings)

    @property
    def final_key(self) -> str:
        return self.key or suggest_key(self.label)


def save_field(source: str, key: str | None, edit: FieldEdit) -> Edited:
    """Change the field with this key, or with None add one at the end of its group."""
    draft, data = read_draft(source), tomllib.loads(source)
    entries = data.setdefault("fields", [])
    at = len(entries) if key is None else _place(draft, key)
    old, before = (None, {}) if key is None else (draft.fields[at], entries.pop(at))
    renamed = _renamed(old, edit.options)
    shown = _shown_settings(edit)
    if "options" in shown:
        shown["options"] = _options(before.get("options", []), edit.options, renamed)
    _check(draft, key, shown)

    hidden = [name for name in before if name not in shown and _fits(shown, name, before)]
    entry = {name: before[name] for name in before if name in shown or name in hidden}
    for name, value in shown.items():
        if value != before.get(name, Field.model_fields[name].default):
            entry[name] = value
    entry = {name: value for name, value in entry.items() if value not in (None, [], "")}
    if old and entry["key"] != old.key:  # or the model would go on seeing the old name
        entry.pop("short", None)
    others = {field.identity for field in draft.fields if field is not old}
    identify(entry, entry["key"], old.identity if old else None, others)
    new = Field.model_validate(entry)
    check_fields([new])
    if old is None or old.group != new.group:
        groups = [field.group for field in draft.fields if field is not old]
        at = after_last(groups, new.group) or (old and after_last(groups, old.group)) or at
    entries.insert(at, entry)
    if old is None:
        _set_when(data, new, edit.when)
        return write(source, data)
    notes = []
    if lost := [name for name in before if name not in (*shown, *hidden)]:
        settings = ", ".join(f"“{name}”" for name in lost)
        notes.append(f"Dropped {settings} of “{old.label}”, which its new type does not have.")
    notes += follow(FieldChange(old, new, renamed), draft, data)
    _set_when(data, new, edit.when)
    return write(source, data, *notes)


def _set_when(data: Data, field: Field, when: str | None) -> None:
    tables = data.setdefault("merging", {})
    merging = tables.get(field.key, {})
    if when and field.type is not FieldType.RECORDS:
        tables[field.key] = merging | {"rule": when}
        tables[field.key].pop("order", None)
    elif when is not None and merging.get("rule") in DATED_RULES:
        del merging["rule"]
        if not merging:
            del tables[field.key]
    if not tables:
        del data["merging"]


def remove_field(source: str, key: str) -> Edited:
    draft, data = read_draft(source), tomllib.loads(source)
    del data["fields"][_place(draft, key)]
    if not data["fields"]:
        del data["fields"]
    return write(source, data, *follow(FieldChange(draft.by_key[key], None, {}), draft, data))


def move_field(source: str, key: str, *, up: bool, with_group: bool = False) -> Edited:
    """One place up or down in its group, or with its whole group past the next group."""
    draft, data = read_draft(source), tomllib.loads(source)
    at = _place(draft, key)
    places = range(len(draft.fields))
    groups = [
        list(members) for _, members in groupby(places, lambda place: draft.fields[place].group)
    ]
    group = next(group for group in groups if at in group)
    row: list[Any] = groups if with_group else group
    position = row.index(group if with_group else at)
    row.insert(max(position - 1, 0) if up else position + 1, row.pop(position))
    data["fields"] = [data["fields"][place] for place in chain(*groups)]
    return write(source, data)


def _place(draft: Draft, key: str) -> int:
    if key not in draft.by_key:
        raise Mistakes(Mistake(f"The draft has no field “{key}”."))
    return list(draft.by_key).index(key)


def after_last(groups: list[str], group: str) -> int:
    return len(groups) - groups[::-1].index(group) if group in groups else 0


def _shown_settings(edit: FieldEdit) -> Data:
    given = vars(edit) | {"key": edit.final_key, "group": edit.group or DEFAULT_GROUP}
    return {
        name: _as_toml(value)
        for name, value in given.items()
        if name != "when" and (name not in TYPES_WITH or edit.type in TYPES_WITH[name])
    }


def _as_toml(value: object) -> object:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return list(value) if isinstance(value, tuple) else value


def _renamed(old: Field | None, options: Iterable[OptionEdit]) -> dict[str, str]:
    """The new value of each old option that is left. One that was typed again counts as left."""
    known = old.option_values if old else ()
    renamed = {option.was: option.value for option in options if option.was in known}
    retyped = {option.value: option.value for option in options if option.was not in known}
    return {value: value for value in known if value in retyped} | renamed


def _options(
    before: list[Data], edits: Iterable[OptionEdit], renamed: dict[str, str]
) -> list[Data]:
    left = {
        renamed[was]: option for option in before if (was := option["value"].strip()) in renamed
    }
    answers = {hint: hint for option in left.values() for hint in option.get("hints", ())} | renamed
    identities = {option.get("id") or option["value"].strip() for option in left.values()}
    options = []
    for edit in edits:
        old = left.get(edit.value, {})
        option = old | {
            "value": edit.value,
            "synonyms": list(edit.synonyms),
            "overrides": [
                answers[overridden]
                for overridden in old.get("overrides", ())
                if overridden in answers
            ],
            "if_hedged": renamed.get(old.get("if_hedged", ""), ""),
        }
        was = old.get("id") or old.get("value", "").strip()
        identify(option, edit.value, was, identities - {was})
        options.append({name: value for name, value in option.items() if value not in ([], "")})
    return options


def identify(entry: Data, name: str, identity: str | None, others: set[str]) -> None:
    """What is renamed stays itself, and something new is not taken for what once had its name."""
    if not identity:
        names = chain([name], (f"{name}_{number}" for number in count(2)))
        identity = next(unused for unused in names if unused not in others)
    if identity == name:
        entry.pop("id", None)
    else:
        entry["id"] = identity


def _check(draft: Draft, key: str | None, entry: Data) -> None:
    complaints = []
    if entry["key"] != key and (other := draft.by_key.get(entry["key"])):
        complaints.append(("key", f"“{other.label}” already has the key {other.key}"))
    for value in (option.get("value", "") for option in entry.get("options", ())):
        if value.casefold() == NOT_INFERRED.casefold():
            complaints.append(("options", f"any field can be “{NOT_INFERRED}”, so leave that out"))
        if entry["type"] == FieldType.MULTIPLE_CHOICE and LIST_SEPARATOR.strip() in value:
            complaints.append(("options", f"“{value}” has a semicolon, which parts the answers"))
    mistakes = [Mistake(f"Field “{entry['label']}”: {said}.", at) for at, said in complaints]
    try:
        Field.model_validate(entry)
    except ValidationError as error:
        mistakes += explain_field(error, entry).mistakes
    if mistakes:
        raise Mistakes(*mistakes)


def _fits(shown: Data, name: str, before: Data) -> bool:
    try:
        Field.model_validate(shown | {name: before[name]})
    except ValidationError:
        return False
    return True
