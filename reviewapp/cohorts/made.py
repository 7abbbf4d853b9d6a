"""The columns of the variables that people made, under the names that a cohort has now."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from extraction.schema import Schema
from reviewapp.cohorts.columns import Column
from reviewapp.cohorts.following import follow_column
from reviewapp.cohorts.models import MadeVariable
from reviewapp.cohorts.recipes import RECIPE, Recipe, Regrouping
from reviewapp.cohorts.renames import variable_counterparts
from reviewapp.errors import Refused


class Made(NamedTuple):
    """Each by the variable's key."""

    columns: dict[str, Column]
    recipes: dict[str, Recipe]
    problems: dict[str, str]  # why it cannot be made now


def made_columns(
    variables: Iterable[MadeVariable], schema: Schema, columns: Mapping[str, Column]
) -> Made:
    """A variable can be made from any before it."""
    made, taken = Made({}, {}, {}), {column.label.casefold() for column in columns.values()}
    for variable in variables:
        try:
            recipe, parts = _followed(variable, schema, {**columns, **made.columns})
            levels = recipe.levels(parts)
        except Refused as why:
            made.problems[variable.key] = str(why)
            continue
        label = variable.name
        while label.casefold() in taken:  # a later schema or file has that name too
            label += " (made)"
        taken.add(label.casefold())
        made.recipes[variable.key] = recipe
        made.columns[variable.key] = Column(
            variable.key,
            label,
            recipe.cells(parts),
            levels,
            recipe.compared_with(parts),
            parts=tuple(parts),
            cells_from=recipe.cells,
        )
    return made


def _followed(
    variable: MadeVariable, schema: Schema, columns: Mapping[str, Column]
) -> tuple[Recipe, list[Column]]:
    recipe, own = RECIPE.validate_python(variable.recipe), variable.schema_version.schema
    levels = []
    if isinstance(recipe, Regrouping):
        # A group may be named after a level that others joined, and then it follows that level.
        levels = [*recipe.groups, *recipe.groups.values(), recipe.reference]
    try:
        followed = [follow_column(key, levels, own, schema, columns) for key in recipe.of]
    except Refused:
        raise Refused("The cohort no longer has a variable that it is made from.") from None
    parts = [part.column for part in followed]
    update: dict[str, object] = {"of": tuple(part.key for part in parts)}
    if isinstance(recipe, Regrouping):
        names = followed[0].names
        update["groups"] = {
            now: names[group] or group
            for level, group in recipe.groups.items()
            if (now := names[level])
        }
        update["reference"] = names[recipe.reference] or recipe.reference
    return recipe.model_copy(update=update), parts


def keys_behind(
    keys: Iterable[str], variables: Iterable[MadeVariable], schema: Schema
) -> list[str]:
    """These keys, and those of all that they are made from, as `schema` has them."""
    by_key, found = {variable.key: variable for variable in variables}, list(keys)
    for key in found:  # which grows
        if variable := by_key.get(key):
            renamed = variable_counterparts(variable.schema_version.schema, schema)
            parts = (
                renamed[part].key if part in renamed else part for part in variable.recipe["of"]
            )
            found += [part for part in parts if part not in found]
    return found
