"""A cohort's columns: the schema's variables, and the covariates that came with its outcomes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as with_default
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from extraction.fields import Field, FieldType
from extraction.parsing import parse_value
from extraction.schema import Schema
from extraction.schema.cohort import FAILED, GAPS, MISSING, UNGROUPED, UNREADABLE, Level, Variable
from extraction.values import NOT_INFERRED, Content, Quantity, State
from extraction.variables.automatic import variables_of
from extraction.variables.grouping import level_of
from reviewapp.cohorts.outcomes.reading import MOSTLY
from reviewapp.cohorts.renames import variables_headed
from reviewapp.datasets.coded import NOTHING, Cases, Coded, Keys, coded

if TYPE_CHECKING:
    import pandas as pd

Cell = str | float  # a level's label, one of GAPS, or a number
MOST_LEVELS = 20
LONG_NUMBER = 100_000
_IDENTIFYING = re.compile(
    r"\b(?:id|mrn|uid|name|surname|initials|dob|birth|date|phone|address|postcode|zip)\b",
    re.IGNORECASE,
)
_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}")
_GAP_OF = {State.NOT_INFERRED: NOT_INFERRED, State.UNREADABLE: UNREADABLE, State.FAILED: FAILED}


@dataclass(frozen=True)
class Column:
    key: str
    label: str
    cells: Coded[Cell]
    levels: tuple[Level, ...] = ()  # none for a number
    reference: str | None = None
    field: Field | None = None  # if it is extracted
    variable: str = ""  # the key of the schema's variable that it stands for
    # Of an extracted number: the values themselves, before any grouping.
    quantities: Coded[Quantity] = with_default(default_factory=lambda: NOTHING)
    # Of a variable that someone made: what from, and how.
    parts: "tuple[Column, ...]" = ()
    cells_from: "Callable[[Sequence[Column]], Coded[Cell]] | None" = None

    @property
    def fields(self) -> set[str]:
        """The keys of those that it is extracted from, itself or through its parts."""
        own = {self.field.key} if self.field else set()
        return own.union(*(part.fields for part in self.parts))

    @property
    def has_numbers(self) -> bool:
        return not self.levels or (self.field is not None and self.field.type is FieldType.NUMBER)

    @cached_property
    def model_levels(self) -> list[str]:
        """The one that the others are compared with comes first."""
        labels = [self.reference, *(level.model_label for level in self.levels)]
        return list(dict.fromkeys(filter(None, labels)))

    @property
    def name(self) -> str:
        """As the command line takes it."""
        return self.label if self.parts else self.key.removeprefix("column:")

    @cached_property
    def outside_models(self) -> set[Cell]:
        """The levels whose cases every model leaves out. They are known, so never imputed."""
        return {level.label for level in self.levels if level.model_label is None}

    def cell(self, case: int) -> Cell:
        return self.cells.get(case, MISSING)

    def cells_of(self, cases: Cases) -> Iterator[Cell]:
        return self.cells.values_of(cases, MISSING)

    def among(self, cases: Keys, admits: Callable[[Cell], bool]) -> Keys:
        are_admitted = np.array([*map(admits, self.cells.legend), admits(MISSING)])
        return cases.compress(are_admitted[self.cells.codes_of(cases)])

    def tally(self, cases: Cases) -> Counter[Cell]:
        return self.cells.tally(cases, MISSING)

    def counts(self, cases: Cases) -> dict[str, int]:
        return self.by_level(self.tally(cases))

    def by_level(self, counts: Counter[Cell]) -> dict[str, int]:
        """Every level, Not inferred where it can occur, and any other gap that does."""
        always = [NOT_INFERRED] if self.fields else []
        gaps = [gap for gap in GAPS if counts[gap] or gap in always]
        return {label: counts[label] for label in [*(level.label for level in self.levels), *gaps]}

    def predictor(self, cases: list[int]) -> "pd.Series[Any]":
        """As `analytics.survival` takes it, with NaN for what is in no level of a model."""
        import pandas as pd  # it loads slowly, and every command imports this module

        cells = self.cells_of(cases)
        if not self.levels:
            return pd.Series(
                [cell if isinstance(cell, float) else None for cell in cells], cases, float
            )
        in_models: dict[Cell, str | None] = {
            level.label: level.model_label for level in self.levels
        }
        kind = pd.CategoricalDtype(self.model_levels)
        return pd.Series(list(map(in_models.get, cells)), cases, kind)


def extracted_column(
    schema: Schema, key: str, variable: Variable, contents: Coded[Content]
) -> Column:
    field, cells = schema.by_key[variable.field], contents.map(partial(_grouped, variable))
    quantities = contents.only(Quantity) if field.type is FieldType.NUMBER else NOTHING
    return Column(
        key, variable.label, cells, variable.levels, variable.reference, field, key, quantities
    )


def with_values(
    schema: Schema, column: Column, values: Mapping[str, Mapping[int, Content]]
) -> Column:
    """As it would be if its fields, by key, held these."""
    if column.field:
        contents = coded(values[column.field.key], lambda content: content)
        again = extracted_column(schema, column.key, variables_of(schema)[column.key], contents)
        return replace(again, label=column.label)
    if column.cells_from:
        parts = tuple(with_values(schema, part, values) for part in column.parts)
        return replace(column, parts=parts, cells=column.cells_from(parts))
    return column


def covariate_columns(schema: Schema, heading: str, given: Coded[Cell]) -> Iterator[Column]:
    """Text that the schema has a variable for is grouped its way. A number is offered both ways."""
    key = f"column:{heading}"
    known = _as_in_schema(schema, heading, given)
    if not known and _may_identify(heading, given.counts):
        return
    if any(isinstance(cell, float) for cell in given.legend):
        numbers = given.map(lambda cell: cell if isinstance(cell, float) else UNREADABLE)
        yield Column(key, heading, numbers)
        if known:
            yield replace(known, key=f"{key}:grouped", label=f"{heading}, grouped")
    elif known:
        yield known
    else:
        yield from _as_written(key, heading, given)


def _may_identify(heading: str, cells: Counter[Cell]) -> bool:
    """Levels and ranges are printed in reports, so ids, names and dates are never variables."""
    if _IDENTIFYING.search(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", heading)):
        return True
    if texts := [cell for cell in cells if isinstance(cell, str)]:
        is_dated = any(_DATE.search(text) for text in texts)
        return len(texts) == len(cells) and (is_dated or len(texts) == cells.total())
    is_long = all(float(cell) >= LONG_NUMBER and float(cell).is_integer() for cell in cells)
    return is_long and len(cells) > cells.total() / 2


def _grouped(variable: Variable, content: Content) -> Cell:
    if content.state is not State.FOUND:
        return _GAP_OF[content.state]
    if isinstance(content, Quantity) and not variable.levels:
        return float(content.number)
    level = level_of(variable, content)
    return level.label if level else UNGROUPED


def _as_in_schema(schema: Schema, heading: str, given: Coded[Cell]) -> Column | None:
    for key, variable in variables_headed(schema, heading).items():
        field = schema.by_key[variable.field]
        cells = given.map(partial(_read, variable, field))
        counts, labels = cells.counts, {level.label for level in variable.levels}
        if cells and sum(counts[label] for label in labels) >= MOSTLY * len(cells):
            return Column(
                f"column:{heading}", heading, cells, variable.levels, variable.reference, None, key
            )
    return None


def _read(variable: Variable, field: Field, cell: Cell) -> Cell:
    text = f"{cell:.15g}" if isinstance(cell, float) else cell
    if field.type is FieldType.TNM and variable.part and text[:1] in "01234xX":
        text = variable.part + text
    elif isinstance(cell, float) and field.type is not FieldType.NUMBER:
        return UNREADABLE  # a code means what its own table says, which may not be the schema's
    value = parse_value(field, text)
    if value.state is State.NOT_INFERRED:
        return MISSING
    return _grouped(variable, value.content)


def _as_written(key: str, heading: str, given: Coded[Cell]) -> Iterator[Column]:
    """Nothing for a column of notes. The commonest level is the reference."""
    spellings: dict[str, str] = {}
    for text, _ in given.map(str).counts.most_common():
        spellings.setdefault(text.casefold(), f"{text} (as written)" if text in GAPS else text)
    if 2 <= len(spellings) <= MOST_LEVELS:
        cells = given.map(lambda text: spellings[str(text).casefold()])
        levels = tuple(
            Level(label=spelling) for spelling in sorted(spellings.values(), key=str.casefold)
        )
        yield Column(key, heading, cells, levels, cells.counts.most_common(1)[0][0])
