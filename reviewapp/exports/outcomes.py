"""A cohort's endpoints and covariates, as columns beside its fields."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from typing import Any

from extraction.fields import FieldType
from reviewapp.cohorts.events import extracted_endpoints, times_to
from reviewapp.cohorts.models import OutcomeTable
from reviewapp.cohorts.outcomes.mapping import means_death
from reviewapp.cohorts.outcomes.times import Time, time_of
from reviewapp.datasets.dataset import Dataset
from reviewapp.files.numbers import plain_number


@dataclass(frozen=True)
class OutcomeColumn:
    name: str
    definition: str
    cells: Mapping[int, str | float]  # by the case's primary key

    @cached_property
    def type(self) -> FieldType:
        has_text = any(isinstance(cell, str) for cell in self.cells.values())
        return FieldType.TEXT if has_text else FieldType.NUMBER

    def text(self, case: int) -> str:
        cell = self.cells.get(case, "")
        return cell if isinstance(cell, str) else plain_number(cell)


def outcome_columns(table: OutcomeTable) -> Iterator[OutcomeColumn]:
    rows = list(table.rows.values_list("case", "endpoints", "covariates"))
    for name in table.endpoints:
        times = {case: time for case, own, _ in rows if isinstance(time := own.get(name), list)}
        yield from _time_columns(name, times)
    for heading in table.headings:
        cells = {case: own[heading] for case, _, own in rows if heading in own}
        yield OutcomeColumn(heading, "From the table of outcomes.", cells)
    for name in filterfalse(means_death, table.endpoints):
        ends = {case: time_of(own, name) for case, own, _ in rows}
        yield _ended_by(name, ends)


def event_columns(dataset: Dataset, table: OutcomeTable | None) -> Iterator[OutcomeColumn]:
    imported = dict(table.rows.values_list("case", "endpoints")) if table else {}
    for name, field in extracted_endpoints(dataset).items():
        told = times_to(dataset, field, imported).items()
        times = {case: time for case, time in told if isinstance(time, list)}
        yield from _time_columns(name, times)
        if table:
            yield _ended_by(name, {case: Time(*time) for case, time in times.items()})


def _ended_by(name: str, ends: Mapping[int, Time | None]) -> OutcomeColumn:
    return OutcomeColumn(
        f"{name}_ended_by",
        f"What came first, if anything did. Death with {name}_event 0 is a competing event.",
        {case: end.ended_by for case, end in ends.items() if end and end.ended_by},
    )


def _time_columns(name: str, times: Mapping[int, list[Any]]) -> Iterator[OutcomeColumn]:
    yield OutcomeColumn(
        f"{name}_months",
        f"Months to the event of {name}, or else to censoring.",
        {case: float(f"{time[0]:.10g}") for case, time in times.items()},
    )
    yield OutcomeColumn(
        f"{name}_event",
        f"1 if the event of {name} happened, and 0 if the case is censored.",
        {case: int(time[1]) for case, time in times.items()},
    )
