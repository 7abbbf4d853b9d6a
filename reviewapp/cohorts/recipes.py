"""The ways to make a variable from others, which a recipe names by their columns' keys."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from extraction.fields import Frozen
from extraction.schema.cohort import GAPS, UNGROUPED, Level, Variable
from extraction.text.words import fold
from extraction.variables.grouping import level_of
from reviewapp.cohorts.columns import Cell, Column
from reviewapp.datasets.coded import Coded, overlaid, paired
from reviewapp.errors import Refused


class Regrouping(Frozen):
    kind: Literal["regroup"] = "regroup"
    of: tuple[str]
    groups: dict[str, str]  # by level. One that is not here, such as a new one, stays as it is.
    reference: str = ""

    def levels(self, parts: Sequence[Column]) -> tuple[Level, ...]:
        (source,) = parts
        if not source.levels:
            raise Refused(f"{source.label} is a number, so it has no levels to regroup.")
        in_models: dict[str, bool] = {}
        for level in source.levels:
            is_used = level.label in self.groups or level.model_label is not None
            group = self.groups.get(level.label, level.label)
            in_models[group] = in_models.get(group, False) or is_used
        return tuple(
            Level(label=group, in_models=None if is_used else False)
            for group, is_used in in_models.items()
        )

    def compared_with(self, parts: Sequence[Column]) -> str | None:
        """Unless it names one, the group that took in its source's."""
        (source,) = parts
        if self.reference in {level.model_label for level in self.levels(parts)}:
            return self.reference
        first = next(old for old in source.levels if old.model_label == source.model_levels[0])
        return self.groups.get(first.label, first.label)

    def cells(self, parts: Sequence[Column]) -> Coded[Cell]:
        (source,) = parts
        return source.cells.map(lambda cell: self.groups.get(str(cell), cell))

    def in_words(self, parts: Sequence[Column]) -> str:
        members: dict[str, list[str]] = {}
        for level, group in self.groups.items():
            members.setdefault(group, []).append(level)
        said = [f"{' and '.join(levels)} as {group}" for group, levels in members.items()]
        said += [f"{self.reference} as the reference"] * bool(self.reference)
        return f"{parts[0].label}, with {'; '.join(said)}" if said else parts[0].label


class Cut(Frozen):
    kind: Literal["cut"] = "cut"
    of: tuple[str]
    points: tuple[float, ...]  # rising. Each is the greatest number of its group.

    def levels(self, parts: Sequence[Column]) -> tuple[Level, ...]:
        _require_numbers(parts)
        first, last = self.points[0], self.points[-1]
        return (
            Level(label=f"Up to {first:.15g}", up_to=first),
            *(
                Level(label=f"Over {low:.15g} to {high:.15g}", up_to=high)
                for low, high in pairwise(self.points)
            ),
            Level(label=f"Over {last:.15g}"),
        )

    def compared_with(self, parts: Sequence[Column]) -> str | None:
        return None

    def cells(self, parts: Sequence[Column]) -> Coded[Cell]:
        (source,), levels = parts, self.levels(parts)

        def band_of(cell: Cell) -> Cell:
            return levels[bisect_left(self.points, cell)].label if isinstance(cell, float) else cell

        if not source.field:
            return source.cells.map(band_of)
        # A bound, such as >40, goes on its own side of a cut.
        variable = Variable(label=source.label, field=source.field.key, levels=levels)
        found = source.quantities.map(lambda quantity: level_of(variable, quantity))
        labels = found.map(lambda level: level.label if level else UNGROUPED)
        return overlaid(source.cells.map(band_of), labels)

    def in_words(self, parts: Sequence[Column]) -> str:
        return f"{parts[0].label}, cut at {', '.join(f'{point:.15g}' for point in self.points)}"


class Ratio(Frozen):
    kind: Literal["ratio"] = "ratio"
    of: tuple[str, str]

    def levels(self, parts: Sequence[Column]) -> tuple[Level, ...]:
        _require_numbers(parts)
        return ()

    def compared_with(self, parts: Sequence[Column]) -> str | None:
        return None

    def cells(self, parts: Sequence[Column]) -> Coded[Cell]:
        above, below = map(_numbers, parts)
        return paired(above, below, _divided)

    def in_words(self, parts: Sequence[Column]) -> str:
        return f"{parts[0].label} divided by {parts[1].label}"


Recipe = Regrouping | Cut | Ratio
RECIPE: TypeAdapter[Recipe] = TypeAdapter(Annotated[Recipe, Field(discriminator="kind")])
MOST_POINTS, GROUP_LENGTH = 9, 60


def regrouping(source: Column, groups: Mapping[str, str], reference: str = "") -> Regrouping:
    """From what someone typed. Levels and groups are matched whatever their case."""
    levels = {fold(level.label): level.label for level in source.levels}
    Regrouping(of=(source.key,), groups={}).levels([source])
    spellings: dict[str, str] = {}
    chosen = {}
    for typed, name in groups.items():
        if (level := levels.get(fold(typed))) is None:
            known = ", ".join(levels.values())
            raise Refused(f"{source.label} has no level “{typed}”. To choose from: {known}.")
        name = " ".join(name.split()) or level
        if name in GAPS or len(name) > max(GROUP_LENGTH, len(level)):
            raise Refused(f"A group cannot be called “{name}”. Give it another, short name.")
        chosen[level] = spellings.setdefault(fold(name), levels.get(fold(name), name))
    changed = {level: group for level, group in chosen.items() if group != level}
    recipe = Regrouping(of=(source.key,), groups=changed)
    used = [level.label for level in recipe.levels([source]) if level.model_label]
    if len(used) < 2:
        raise Refused("That leaves one group. A variable needs at least two.")
    if not reference.strip():
        return recipe
    for group in used:
        if fold(group) == fold(reference):
            return recipe.model_copy(update={"reference": group})
    raise Refused(f"There is no group “{reference}”. To choose from: {', '.join(used)}.")


def cut(source: Column, typed: str) -> Cut:
    """From numbers with commas between them."""
    try:
        points = sorted({float(f"{float(point):.15g}") for point in typed.split(",")})
    except ValueError:
        points = []
    if not 0 < len(points) <= MOST_POINTS or not all(abs(point) < 1e15 for point in points):
        raise Refused(f"Give up to {MOST_POINTS} numbers to cut at, such as 0.5 or 50, 65.")
    return Cut(of=(source.key,), points=tuple(points))


def ratio(above: Column, below: Column) -> Ratio:
    if above.key == below.key:
        raise Refused("Choose two different variables for a ratio.")
    return Ratio(of=(above.key, below.key))


def _require_numbers(parts: Sequence[Column]) -> None:
    for part in parts:
        if not part.has_numbers:
            raise Refused(f"{part.label} is not a number, so it can only be regrouped.")


def _numbers(column: Column) -> Coded[Cell]:
    """Ungrouped, even if the schema gives its variable levels."""
    return overlaid(column.cells, column.quantities.map(lambda quantity: float(quantity.number)))


def _divided(above: Cell, below: Cell) -> Cell:
    if isinstance(above, str):
        return above
    if isinstance(below, str):
        return below
    # Rounded, so that 0.3 over 3 is not just under a cut at 0.1, nor 2.1 over 3 just over 0.7.
    return float(f"{above / below:.12g}") if below else UNGROUPED
