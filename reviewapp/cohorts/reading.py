"""Reading a cohort's columns from its dataset and its outcomes."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from extraction.variables.automatic import variables_of
from reviewapp.cohorts.columns import Cell, Column, covariate_columns, extracted_column
from reviewapp.cohorts.models import OutcomeTable
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.following import rule_keys
from reviewapp.datasets.values import read_dataset
from reviewapp.steps import in_steps


def extracted_columns(dataset: Dataset, cases: Collection[int] | None = None) -> dict[str, Column]:
    """Of all cases, a field at a time, so that little else is in memory. In the schema's order."""
    variables = variables_of(dataset.schema)
    wanted = {variable.field for variable in variables.values()}
    together = wanted & rule_keys(dataset) if cases is None else wanted
    columns = {}
    for keys in in_steps("Reading the values", [*({key} for key in wanted - together), together]):
        values = read_dataset(dataset, fields=keys, cases=cases) if keys else {}
        for key, variable in variables.items():
            if held := values.get(variable.field):
                contents = {case: one.content for case, one in held.items()}
                columns[key] = extracted_column(dataset.schema, key, contents)
    return {key: columns[key] for key in variables if key in columns}


def with_cases_read_again(
    columns: Mapping[str, Column], dataset: Dataset, cases: Collection[int]
) -> dict[str, Column]:
    """A column in which nothing changes is not copied."""
    merged = dict(columns)
    for key, new in extracted_columns(dataset, cases).items():
        old = columns.get(key)
        if old is None:
            merged[key] = new
        elif any(
            (old.cells.get(case), old.quantities.get(case)) != (cell, new.quantities.get(case))
            for case, cell in new.cells.items()
        ):
            others = {case: one for case, one in old.quantities.items() if case not in new.cells}
            merged[key] = replace(
                old, cells={**old.cells, **new.cells}, quantities={**others, **new.quantities}
            )
    return {key: merged[key] for key in variables_of(dataset.schema) if key in merged}


def imported_columns(sources: Sources) -> Iterator[Column]:
    if table := sources.outcomes:
        headings = [heading for heading in table.headings if heading != table.cause_of_death]
        for heading, given in covariates_of(table, headings).items():
            yield from covariate_columns(sources.schema, heading, given)


def covariates_of(table: OutcomeTable, headings: Collection[str]) -> dict[str, dict[int, Cell]]:
    """By heading and case."""
    rows = list(table.rows.values_list("case", "covariates")) if headings else []
    # PostgreSQL hands a whole number back as an int.
    return {
        heading: {
            case: value if isinstance(value, str) else float(value)
            for case, covariates in rows
            if (value := covariates.get(heading)) is not None
        }
        for heading in headings
    }


def labelled_apart(
    extracted: Collection[Column], imported: Collection[Column]
) -> dict[str, Column]:
    """By key. An imported column keeps its heading."""
    labels: dict[str, str] = {}  # the keys, by label
    for column in [*imported, *extracted]:
        label = column.label
        while label.casefold() in map(str.casefold, labels):
            label += " (extracted)" if column.field else " (again)"
        labels[label] = column.key
    label_of = {key: label for label, key in labels.items()}
    return {
        column.key: replace(column, label=label_of[column.key])
        for column in [*extracted, *imported]
    }
