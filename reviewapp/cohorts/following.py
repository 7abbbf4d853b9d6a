"""A filter's conditions, under the names that a cohort has now for their fields and levels."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from extraction.schema import Schema
from extraction.schema.cohort import GAPS
from extraction.schema.lineage import counterparts
from extraction.text.words import fold
from reviewapp.cohorts.columns import Column
from reviewapp.cohorts.filters import Condition, conditions_of, schema_of
from reviewapp.cohorts.models import Filter
from reviewapp.cohorts.renames import is_of_schema, variable_counterparts
from reviewapp.datasets.dataset import Dataset
from reviewapp.errors import Refused


class Followed(NamedTuple):
    conditions: list[Condition]
    problems: list[str]  # a sentence for each condition that is left out


class FollowedColumn(NamedTuple):
    column: Column
    names: dict[str, str | None]  # of the levels that were asked after; None for one that is gone
    is_listed: bool  # whether a schema gives its levels


def follow_column(
    key: str, levels: Iterable[str], own: Schema, schema: Schema, columns: Mapping[str, Column]
) -> FollowedColumn:
    """From its key and levels under the schema `own`."""
    renamed = variable_counterparts(own, schema)
    kept = "" if is_of_schema(key) else key
    column = columns.get(renamed[key].key if key in renamed else kept)
    if column is None:
        raise Refused("the cohort no longer has that variable")
    # The levels of a column of the outcomes are whatever its file had, in its commonest spelling.
    spellings = {fold(level.label): level.label for level in column.levels}
    variable = renamed.get(key) or next(
        (variable for variable in renamed.values() if variable.key == column.variable), None
    )
    names = {
        level: variable.levels.get(level) if variable else spellings.get(fold(level))
        for level in levels
    }
    return FollowedColumn(column, names, variable is not None)


def follow_filter(filter_: Filter, dataset: Dataset, columns: Mapping[str, Column]) -> Followed:
    own, followed = schema_of(filter_), Followed([], [])
    for condition in conditions_of(filter_):
        try:
            if condition.contains:
                followed.conditions.append(_on_field(condition, own, dataset))
            else:
                followed.conditions.append(_on_column(condition, own, dataset.schema, columns))
        except Refused as why:
            followed.problems.append(f"It asks for “{condition}”, but {why}.")
    return followed


def _on_field(condition: Condition, own: Schema, dataset: Dataset) -> Condition:
    counterpart = counterparts(own, dataset.schema).get(condition.on)
    if counterpart is None or counterpart.field not in dataset.fields:
        raise Refused("the cohort no longer has that field")
    followed = condition.model_copy(
        update={"on": counterpart.field.key, "label": counterpart.field.label}
    )
    # The words may have picked out options that have other names now.
    picked = filter(condition.admits, own.by_key[condition.on].option_values)
    meant = {counterpart.options.get(option) for option in picked}
    for words in [condition.contains, *filter(None, meant)]:
        reworded = followed.model_copy(update={"contains": words})
        if set(filter(reworded.admits, counterpart.options.values())) == meant:
            return reworded
    raise Refused("those words no longer pick out the same options")


def _on_column(
    condition: Condition, own: Schema, schema: Schema, columns: Mapping[str, Column]
) -> Condition:
    column, names, is_listed = follow_column(condition.on, condition.levels, own, schema, columns)
    has_range = condition.low is not None or condition.high is not None
    if has_range and column.levels:
        raise Refused("that variable is no longer a number")
    names |= {gap: gap for gap in condition.levels if gap in GAPS}
    levels = tuple(filter(None, names.values()))
    lost = [level for level, name in names.items() if name is None]
    if lost and (is_listed or column.parts or not (levels or has_range)):
        raise Refused(f"that variable no longer has the level “{lost[0]}”")
    return condition.model_copy(update={"on": column.key, "label": column.label, "levels": levels})
