"""Adding a field of the library to a draft, with all that reads, merges and checks it."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from extraction.editing.dependents import fits
from extraction.editing.drafts import Draft, Edited, read_draft, write
from extraction.editing.fields import after_last, identify
from extraction.editing.layout import Data
from extraction.fields import Field
from extraction.schema import library
from extraction.schema.mistakes import Mistake, Mistakes
from extraction.schema.rules import RuleSpec

_TERM = re.compile(r"\{([a-z][a-z0-9_]*)\}")


def twin_in(draft: Draft, entry: Field) -> Field | None:
    """The draft's field that has the entry's key, or that is the entry under another."""
    alike = (field for field in draft.fields if field.definition == entry.definition)
    return draft.by_key.get(entry.key) or next(alike, None)


def add_entry(source: str, name: str) -> Edited:
    """At the end of its group. The draft gets copies, so the library cannot change it later."""
    draft, data = read_draft(source), tomllib.loads(source)
    if not (entry := library.entries().get(name)):
        raise Mistakes(Mistake(f"The library has no field “{name}”."))
    if twin := twin_in(draft, entry):
        raise Mistakes(Mistake(f"The draft already has that field, as “{twin.label}”."))
    taken = library.entry_data(name)
    (table,) = taken["fields"]
    identify(table, name, None, {field.identity for field in draft.fields})
    place = after_last([field.group for field in draft.fields], entry.group) or len(draft.fields)
    data.setdefault("fields", []).insert(place, table)
    if "merging" in taken:
        data.setdefault("merging", {}).update(taken["merging"])
    for key, variable in taken.get("cohort", {}).get("variables", {}).items():
        data.setdefault("cohort", {}).setdefault("variables", {}).setdefault(key, variable)
    notes = [*_add_patterns(data, taken["patterns"]), *_add_rules(data, draft, entry)]
    return write(source, data, *notes)


def _add_patterns(data: Data, taken: Data) -> Iterator[str]:
    if "fields" not in taken:  # It is read by its cues.
        return
    own = data.setdefault("patterns", {})
    had_patterns = bool(own.get("fields"))
    taken = _apart_from(own, taken)
    for name in ("vocabulary", "never_mend"):
        known = own.get(name, "").split()
        if new := [word for word in taken[name].split() if word not in known]:
            own[name] = " ".join([*known, *new])
    own["ignore"] = list(dict.fromkeys([*own.get("ignore", ()), *taken["ignore"]]))
    kinds = {kind["name"] for kind in own.setdefault("kinds", [])}
    own["kinds"] += [kind for kind in taken["kinds"] if kind["name"] not in kinds]
    if had_patterns and taken["sections"].keys() - own.get("sections", {}).keys():
        yield (
            "The draft now knows more of a report's headings, which can change what its other "
            "patterns read. Try it on a reference before you publish."
        )
    for part in ("terms", "sections", "readings", "fields"):
        for name, value in taken.get(part, {}).items():
            own.setdefault(part, {}).setdefault(name, value)


def _apart_from(own: Data, taken: Data) -> Data:
    """With another name for each term and set of readings that the draft has in another form."""
    while names := _clashes(own.get("terms", {}), taken["terms"]):
        taken = _with_terms(taken, names)
        taken["terms"] = {names.get(name, name): term for name, term in taken["terms"].items()}
    names = _clashes(own.get("readings", {}), shared := taken.get("readings", {}))
    taken["readings"] = {names.get(name, name): readings for name, readings in shared.items()}
    for patterns in taken["fields"].values():
        for mention in patterns["mentions"]:
            for at, reading in enumerate(mention.get("readings", ())):
                if isinstance(reading, str):
                    mention["readings"][at] = names.get(reading, reading)
    return taken


def _clashes(own: Data, taken: Data) -> dict[str, str]:
    """A name for each that clashes. One that an earlier addition made is used again."""
    return {
        name: next(
            other
            for other in (f"{name}_{number}" for number in count(2))
            if own.get(other, value) == value and other not in taken
        )
        for name, value in taken.items()
        if own.get(name, value) != value
    }


def _with_terms(value: Any, names: Mapping[str, str]) -> Any:
    match value:
        case str():
            return _TERM.sub(lambda term: f"{{{names.get(term[1], term[1])}}}", value)
        case list():
            return [_with_terms(item, names) for item in value]
        case dict():
            return {key: _with_terms(item, names) for key, item in value.items()}
    return value


def _add_rules(data: Data, draft: Draft, entry: Field) -> Iterator[str]:
    """A rule comes with the last field that it needs, and takes in later ones that it can use."""
    entries = library.entries()
    keys = {field.identity: field.key for field in draft.fields if field.identity in entries}
    fields = {**draft.by_key, entry.key: entry}
    for name, rule in library.rules_data(keys | {entry.key: entry.key}).items():
        reading = {setting: key for setting, key in rule.items() if key == entry.key}
        own = data.get("rules", {}).get(name)
        wanted = reading | own if own else rule
        if reading and wanted != own and fits(RuleSpec, {name: wanted}, fields):
            data.setdefault("rules", {})[name] = wanted
            yield f"Rule “{name}” now reads “{entry.label}”."
