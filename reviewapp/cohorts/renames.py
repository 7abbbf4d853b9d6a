"""Which variable of one schema is which of another, and what its levels are called there."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from extraction.parsing.names import squeeze
from extraction.schema import Schema
from extraction.schema.cohort import Variable
from extraction.schema.lineage import Counterpart, counterparts
from extraction.variables.automatic import variables_of

COVARIATE = "column:"  # begins the key of a column that came with the outcomes
GROUPED = ":grouped"
MADE = "made:"  # and that of one that someone made


class Renamed(NamedTuple):
    key: str
    levels: Mapping[str, str]  # the labels of those that it still has


def variable_counterparts(old: Schema, new: Schema) -> dict[str, Renamed]:
    """By their keys in `old`."""
    fields, present, found = counterparts(old, new), variables_of(new), {}
    for key, variable in variables_of(old).items():
        if (counterpart := fields.get(variable.field)) is None:
            continue
        held = _holdings(variable, counterpart)
        # What its levels hold goes first, since two options can swap their names.
        likeness = {
            other_key: (
                held.keys() == _holdings(other).keys(),
                other_key == key,
                other.label == variable.label,
            )
            for other_key, other in present.items()
            if (other.field, other.part) == (counterpart.field.key, variable.part)
        }
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best and any(likeness[best]):
            found[key] = Renamed(best, _level_names(held, _holdings(present[best])))
    return found


def is_of_schema(key: str) -> bool:
    """Only such a column's key can change."""
    return not key.startswith((COVARIATE, MADE))


def heading_of(key: str) -> str | None:
    """Of the outcomes' column that a cohort's column is made from, if it is not extracted."""
    return key.removeprefix(COVARIATE).removesuffix(GROUPED) if key.startswith(COVARIATE) else None


def variables_headed(schema: Schema, heading: str) -> dict[str, Variable]:
    """Those that a column of the outcomes could be grouped as."""
    found = {}
    for key, variable in variables_of(schema).items():
        field = schema.by_key[variable.field]
        names = [key, variable.label, *variable.aliases, *(() if variable.part else field.names)]
        if variable.levels and not field.is_free_text and squeeze(heading) in map(squeeze, names):
            found[key] = variable
    return found


def _holdings(variable: Variable, counterpart: Counterpart | None = None) -> dict[Hashable, str]:
    """Each level's label, by what the level holds. With a counterpart, in that one's words."""
    holdings: dict[Hashable, str] = {}
    above = None
    for level in variable.levels:
        values: list[Hashable] = list(level.values)
        if counterpart and counterpart.field.options:
            values = [counterpart.options.get(value, ("gone", value)) for value in level.values]
        holdings[frozenset(values), above, level.up_to] = level.label
        above = level.up_to
    return holdings


def _level_names(old: dict[Hashable, str], new: dict[Hashable, str]) -> dict[str, str]:
    """A level that holds something else now is still known by its label, unless another took it."""
    names = {label: new[held] for held, label in old.items() if held in new}
    spare = set(new.values()) - set(names.values())
    return {label: label for label in old.values() if label in spare} | names
