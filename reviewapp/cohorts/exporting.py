"""A cohort as one wide table."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse

from extraction.fields import FieldType
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.events import outcomes_of
from reviewapp.cohorts.models import Outcome
from reviewapp.cohorts.outcomes.mapping import means_death
from reviewapp.cohorts.outcomes.times import time_of
from reviewapp.datasets.held import Values
from reviewapp.datasets.snapshots import in_a_column, with_ids
from reviewapp.datasets.values import read_dataset
from reviewapp.files.wide import heading_of
from reviewapp.files.writing import Cell, Table


def cohort_table(cohort: Cohort) -> Table:
    """Each field with its source, each variable's level, each endpoint, and the covariates."""
    layout = _Layout(cohort)
    return Table(layout.columns(), layout.rows())


class _Layout:
    def __init__(self, cohort: Cohort) -> None:
        self._cohort, sources = cohort, cohort.sources
        self._fields = {field.key: field for field in sources.dataset.fields}
        self._stages = [key for key, field in self._fields.items() if field.type is FieldType.TNM]
        self._grouped = [column for column in cohort.main_columns if column.field and column.levels]
        self._made = list(cohort.made.columns.values())
        self._headings = sources.outcomes.headings if sources.outcomes else []
        self._endpoints = sources.endpoints
        self._mixed = list(filterfalse(means_death, self._endpoints))

    def columns(self) -> list[str]:
        def added(name: str) -> str:
            return f"{name} (added)" if name in self._fields else name

        columns = ["case_id"]
        for key, field in self._fields.items():
            columns += [heading_of(field), added(f"{key}_source")]
        columns += [added(f"{column.key}_group") for column in self._grouped]
        columns += [
            added(f"{name}_{end}") for name in self._endpoints for end in ("months", "event")
        ]
        columns += [
            f"{heading} (outcomes table)" if heading in columns else heading
            for heading in self._headings
        ]
        columns += [f"{key}_{end}" for key in self._stages for end in ("in_full", "part_sources")]
        columns += [added(f"{name}_ended_by") for name in self._mixed]
        return columns + [f"{column.label} (made)" for column in self._made]

    def rows(self) -> Iterator[list[Cell]]:
        sources, grouped = self._cohort.sources, len(self._grouped)
        for ids in with_ids(self._cohort.keys):
            cases = list(ids)
            values = read_dataset(sources.dataset, cases=cases)
            outcomes = outcomes_of(sources.dataset, sources.outcomes, cases)
            by_column = (column.cells_of(cases) for column in [*self._grouped, *self._made])
            for case, *levels in zip(cases, *by_column, strict=True):
                cells = self._cells(case, values, levels[:grouped], outcomes.get(case))
                yield [ids[case], *cells, *levels[grouped:]]

    def _cells(
        self, case: int, values: Values, groups: Sequence[Cell], outcome: Outcome | None
    ) -> Iterator[Cell]:
        for key in self._fields:
            held = values[key].get(case)
            yield from (in_a_column(held.content), held.origin.value) if held else ("", "")
        yield from groups
        for endpoint in self._endpoints:
            time = outcome and outcome.endpoints.get(endpoint)
            yield from (time[0], int(time[1])) if isinstance(time, list) else (None, None)
        covariates = outcome.covariates if outcome else {}
        yield from map(covariates.get, self._headings)
        for key in self._stages:
            held = values[key].get(case)
            yield from (held.content.answer, held.part_origins) if held else ("", "")
        for endpoint in self._mixed:
            ended = outcome and time_of(outcome.endpoints, endpoint)
            yield ended.ended_by if ended else None
