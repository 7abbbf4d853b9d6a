"""A cohort's endpoints and covariates, as columns beside its fields."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse
from typing import TYPE_CHECKING

from extraction.fields import FieldType
from reviewapp.bulk import batches
from reviewapp.cohorts.events import extracted_endpoints, outcomes_of
from reviewapp.cohorts.models import Outcome
from reviewapp.cohorts.outcomes.mapping import means_death
from reviewapp.cohorts.outcomes.times import Time, time_of
from reviewapp.cohorts.sources import Sources
from reviewapp.files.numbers import plain_number

if TYPE_CHECKING:
    from reviewapp.datasets.coded import Coded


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


def outcome_columns(sources: Sources) -> list[OutcomeColumn]:
    """Of all cases, so that a column has one type whatever the filter. They are held as codes."""
    from reviewapp.datasets.coded import coded, joined  # numpy loads slowly

    if not (sources.outcomes or sources.endpoints):
        return []
    columns = list(_columns(sources, {}))
    parts: list[list[Coded[str | float]]] = [[] for _ in columns]
    for cases in batches(sources.study.cases.values_list("pk", flat=True).iterator()):
        outcomes = outcomes_of(sources.dataset, sources.outcomes, cases)
        for own, column in zip(parts, _columns(sources, outcomes), strict=True):
            own.append(coded(column.cells, lambda cell: cell))
    return [replace(one, cells=joined(own)) for one, own in zip(columns, parts, strict=True)]


def _columns(sources: Sources, outcomes: Mapping[int, Outcome]) -> Iterator[OutcomeColumn]:
    def times(name: str) -> dict[int, Time]:
        return {
            case: time for case, own in outcomes.items() if (time := time_of(own.endpoints, name))
        }

    if table := sources.outcomes:
        for name in table.endpoints:
            yield from _time_columns(name, times(name))
        rows = [(case, own.covariates) for case, own in outcomes.items()]
        for heading in table.headings:
            cells = {case: own[heading] for case, own in rows if heading in own}
            yield OutcomeColumn(heading, "From the table of outcomes.", cells)
        for name in filterfalse(means_death, table.endpoints):
            yield _ended_by(name, times(name))
    for name in extracted_endpoints(sources.dataset):
        yield from _time_columns(name, times(name))
        if table:
            yield _ended_by(name, times(name))


def _ended_by(name: str, ends: Mapping[int, Time]) -> OutcomeColumn:
    return OutcomeColumn(
        f"{name}_ended_by",
        f"What came first, if anything did. Death with {name}_event 0 is a competing event.",
        {case: end.ended_by for case, end in ends.items() if end.ended_by},
    )


def _time_columns(name: str, times: Mapping[int, Time]) -> Iterator[OutcomeColumn]:
    yield OutcomeColumn(
        f"{name}_months",
        f"Months to the event of {name}, or else to censoring.",
        {case: float(f"{time.months:.10g}") for case, time in times.items()},
    )
    yield OutcomeColumn(
        f"{name}_event",
        f"1 if the event of {name} happened, and 0 if the case is censored.",
        {case: int(time.event) for case, time in times.items()},
    )
