"""A cohort's sources as they stood at one time, by primary key."""

from typing import Self

from pydantic import Field

from extraction.fields import Frozen
from reviewapp.runs.models import Run
from reviewapp.runs.values import pin_values


class RunPin(Frozen):
    id: int
    rules: int | None
    # Of its finished readings of a case: how many, and the newest.
    cases: int
    last: int | None

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls.model_validate(pin_values(run))


class RunSharePin(RunPin):
    fields: tuple[str, ...]


class ReferenceSharePin(Frozen):
    id: int
    fields: tuple[str, ...]
    rules_follow: bool


class DatasetPin(Frozen):
    schema_version: int = Field(alias="schema")
    runs: tuple[RunSharePin, ...]
    references: tuple[ReferenceSharePin, ...]
    last_edit: int
    is_of_chosen_run: bool


class SourcesPin(Frozen):
    dataset: DatasetPin
    outcomes: int | None
    filter: int | None
    cases: int
    # A hash of the cases' index and start dates, and of the reports found to be late since.
    index_dates: str
    landmark: int | None = None  # in days, if any report calls for one
    made: tuple[int, ...] = ()
