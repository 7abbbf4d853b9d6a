"""The `[cohort]` part of a schema: its variables, and those that the default models use."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import FiniteFloat, model_validator

from extraction.fields import Field, FieldType, Frozen, Key, Words
from extraction.values import NOT_INFERRED

# What a distribution shows besides a variable's own levels.
UNGROUPED, UNREADABLE, FAILED, MISSING = "In no group", "Unreadable", "Failed", "No value"
GAPS = (UNGROUPED, NOT_INFERRED, UNREADABLE, FAILED, MISSING)

_CATEGORIES = {"0", "1", "2", "3", "4", "is", "a", "X"}


class Level(Frozen):
    label: Words
    # Options of a choice, categories of a stage ("4" takes in 4a), or names of `terms`. An answer
    # that holds several things belongs to the first level whose values it holds all of.
    values: tuple[Words, ...] = ()
    # The greatest number in a band. The last band may be left open.
    up_to: FiniteFloat | None = None
    # The coarser level that survival models use in its place. False leaves its cases out of them.
    in_models: Words | Literal[False] | None = None

    @property
    def model_label(self) -> str | None:
        return self.label if self.in_models is None else self.in_models or None


class Variable(Frozen):
    label: Words
    field: Key
    part: Literal["T", "N", "M"] | None = None
    # Other names for it, as people type them and as tables of outcomes head their columns.
    aliases: tuple[Words, ...] = ()
    # A number with none stays a number.
    levels: tuple[Level, ...] = ()
    # The level that models compare the others with. Unset, it is the first.
    reference: Words | None = None
    # Of a text or a list: the phrases that mention each thing that its levels name.
    terms: dict[Key, tuple[Words, ...]] = {}

    @property
    def model_levels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (level.model_label for level in self.levels))))

    @model_validator(mode="after")
    def _levels_are_distinct(self) -> Self:
        labels = [level.label for level in self.levels]
        if len(set(labels)) < len(labels):
            raise ValueError("a level is listed twice")
        for label in {*labels, *self.model_levels}.intersection(GAPS):
            raise ValueError(f"'{label}' is shown for every variable; give the level another label")
        if self.levels and len(self.model_levels) < 2:
            raise ValueError("it needs at least two levels, in models too")
        if self.reference and self.reference not in self.model_levels:
            raise ValueError(f"the reference '{self.reference}' is not one of its levels in models")
        return self

    def check_against(self, field: Field) -> None:
        if field.type in (FieldType.DATE, FieldType.RECORDS):
            what = "a date" if field.type is FieldType.DATE else "records"
            raise ValueError(f"{what} cannot be a variable")
        if (field.type is FieldType.TNM) != bool(self.part):
            raise ValueError("'part' goes with a TNM field, and is T, N or M")
        if field.is_free_text != bool(self.terms):
            raise ValueError("'terms' go with a text or a list")
        if field.type is FieldType.NUMBER:
            self._check_bands()
            return
        if not self.levels or any(level.up_to is not None for level in self.levels):
            raise ValueError(f"a {field.type} needs levels with 'values', and no 'up_to'")
        known = _CATEGORIES if self.part else {*self.terms, *field.option_values}
        values = [value for level in self.levels for value in level.values]
        for value in values:
            if value not in known:
                raise ValueError(f"a level names '{value}', not one of {', '.join(sorted(known))}")
        if field.type in (FieldType.CHOICE, FieldType.TNM) and len(set(values)) < len(values):
            raise ValueError("a value is in two levels")
        if not all(level.values for level in self.levels[:-1]):
            raise ValueError("only the last level may have no values, and so take all the rest")

    def _check_bands(self) -> None:
        limits = [level.up_to for level in self.levels if level.up_to is not None]
        if (
            any(level.values for level in self.levels)
            or any(level.up_to is None for level in self.levels[:-1])
            or limits != sorted(set(limits))
        ):
            raise ValueError("each band but the last needs an 'up_to' above that of the one before")


class CohortSpec(Frozen):
    # The default models. Besides variables, they may name columns of a table of outcomes.
    base: tuple[Words, ...] = ()
    added: tuple[Words, ...] = ()
    variables: dict[Key, Variable] = {}

    def reading(self, field_key: str) -> dict[str, Variable]:
        return {
            key: variable for key, variable in self.variables.items() if variable.field == field_key
        }

    def check_against(self, fields: Mapping[str, Field]) -> None:
        for name in set(self.base) & set(self.added):
            raise ValueError(f"the cohort has '{name}' in both 'base' and 'added'")
        for key, variable in self.variables.items():
            reads = f"variable '{key}' reads field '{variable.field}'"
            if variable.field not in fields:
                raise ValueError(f"{reads}, which is not in the schema")
            try:
                variable.check_against(fields[variable.field])
            except ValueError as error:
                raise ValueError(f"{reads}: {error}") from None
