"""A cohort as one wide table."""

from collections.abc import Iterator
from itertools import filterfalse

from extraction.fields import FieldType
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.outcomes.mapping import means_death
from reviewapp.cohorts.outcomes.times import time_of
from reviewapp.datasets.snapshots import in_a_column
from reviewapp.files.wide import heading_of
from reviewapp.files.writing import Cell, Table


def cohort_table(cohort: Cohort) -> Table:
    """Each field with its source, each variable's level, each endpoint, and the covariates."""
    sources = cohort.sources
    best = {
        field.key: values for field in cohort.schema.fields if (values := cohort.values[field.key])
    }
    grouped = [column for column in cohort.main_columns if column.field and column.levels]
    stages = [key for key in best if cohort.schema.by_key[key].type is FieldType.TNM]
    headings = sources.outcomes.headings if sources.outcomes else []
    mixed = list(filterfalse(means_death, sources.endpoints))

    def cells(case: int) -> Iterator[Cell]:
        yield cohort.ids[case]
        for values in best.values():
            held = values.get(case)
            yield from (in_a_column(held.content), held.origin.value) if held else ("", "")
        yield from (column.cell(case) for column in grouped)
        outcome = cohort.outcomes.get(case)
        for endpoint in sources.endpoints:
            time = outcome and outcome.endpoints.get(endpoint)
            yield from (time[0], int(time[1])) if isinstance(time, list) else (None, None)
        yield from (outcome.covariates.get(heading) if outcome else None for heading in headings)
        for key in stages:
            held = best[key].get(case)
            yield from (held.content.answer, held.part_origins) if held else ("", "")
        for endpoint in mixed:
            ended = outcome and time_of(outcome.endpoints, endpoint)
            yield ended.ended_by if ended else None
        yield from (column.cell(case) for column in cohort.made.columns.values())

    def added(name: str) -> str:
        return f"{name} (added)" if name in best else name

    columns = ["case_id"]
    for key in best:
        columns += [heading_of(cohort.schema.by_key[key]), added(f"{key}_source")]
    columns += [added(f"{column.key}_group") for column in grouped]
    columns += [added(f"{name}_{end}") for name in sources.endpoints for end in ("months", "event")]
    columns += [
        f"{heading} (outcomes table)" if heading in columns else heading for heading in headings
    ]
    columns += [f"{key}_{end}" for key in stages for end in ("in_full", "part_sources")]
    columns += [added(f"{name}_ended_by") for name in mixed]
    columns += [f"{column.label} (made)" for column in cohort.made.columns.values()]
    return Table(columns, (list(cells(case)) for case in cohort.cases))
