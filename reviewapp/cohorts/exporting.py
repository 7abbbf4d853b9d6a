"""A cohort as one wide table."""

from collections.abc import Iterator

from reviewapp.cohorts.cohort import Cohort
from reviewapp.files.writing import Cell, Table


def cohort_table(cohort: Cohort) -> Table:
    """Each field with its source, each variable's level, each endpoint, and the covariates."""
    sources = cohort.sources
    best = {
        field.key: values
        for field in cohort.schema.fields
        if (values := cohort.values.best[field.key])
    }
    grouped = [each for each in cohort.main_columns if each.field and each.levels]
    headings = sources.outcomes.headings if sources.outcomes else []

    def cells(case: int) -> Iterator[Cell]:
        yield cohort.ids[case]
        for values in best.values():
            held = values.get(case)
            yield from (held.bound + held.answer, held.origin.value) if held else ("", "")
        yield from (column.cell(case) for column in grouped)
        outcome = cohort.outcomes.get(case)
        for endpoint in sources.endpoints:
            time = outcome and outcome.endpoints.get(endpoint)
            yield from (time[0], int(time[1])) if isinstance(time, list) else (None, None)
        yield from (outcome.covariates.get(heading) if outcome else None for heading in headings)

    columns = ["case_id", *(f"{key}{end}" for key in best for end in ("", "_source"))]
    columns += [f"{each.key}_group" for each in grouped]
    columns += [f"{name}_{end}" for name in sources.endpoints for end in ("months", "event")]
    columns += [f"{each} (outcomes table)" if each in columns else each for each in headings]
    return Table(columns, (list(cells(case)) for case in cohort.cases))
