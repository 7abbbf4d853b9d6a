"""Reading a cohort's columns from its dataset and its outcomes, a few thousand cases at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import compress
from operator import attrgetter

import numpy as np

from extraction.variables.automatic import variables_of
from reviewapp.bulk import batches
from reviewapp.cohorts.columns import Cell, Column, covariate_columns, extracted_column
from reviewapp.cohorts.filters import Condition
from reviewapp.cohorts.models import OutcomeTable
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.coded import Coded, Keys, coded, joined, keys_of, overlaid
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.values import read_dataset
from reviewapp.steps import in_steps

CASES_AT_ONCE = 4000


def extracted_columns(dataset: Dataset, cases: Iterable[int] | None = None) -> dict[str, Column]:
    """Of all cases, unless some are named. In the schema's order."""
    schema, variables = dataset.schema, variables_of(dataset.schema)
    wanted = {variable.field for variable in variables.values()}
    keys = np.sort(keys_of(dataset.study.cases.all()) if cases is None else list(cases))
    parts = defaultdict(list)
    for start in in_steps("Reading the values", range(0, len(keys), CASES_AT_ONCE)):
        some = keys[start : start + CASES_AT_ONCE].tolist()
        values = read_dataset(dataset, fields=wanted, cases=some)
        contents = {field: coded(held, attrgetter("content")) for field, held in values.items()}
        for key, variable in variables.items():
            if variable.field in contents:
                parts[key].append(extracted_column(schema, key, variable, contents[variable.field]))
    return {key: _whole(parts.pop(key)) for key in variables if key in parts}


def _whole(parts: list[Column]) -> Column:
    cells, quantities = [part.cells for part in parts], [part.quantities for part in parts]
    return replace(parts[0], cells=joined(cells), quantities=joined(quantities))


def with_cases_read_again(
    columns: Mapping[str, Column], dataset: Dataset, cases: Iterable[int]
) -> dict[str, Column]:
    merged = dict(columns)
    for key, new in extracted_columns(dataset, cases).items():
        old = columns.get(key, new)
        quantities = joined([old.quantities.without(new.cells.cases), new.quantities])
        merged[key] = replace(old, cells=overlaid(old.cells, new.cells), quantities=quantities)
    return {key: merged[key] for key in variables_of(dataset.schema) if key in merged}


def mentioning(dataset: Dataset, cases: Keys, condition: Condition) -> Keys:
    """Those whose value of its field has its words."""
    passing: list[int] = []
    for start in range(0, len(cases), CASES_AT_ONCE):
        some = cases[start : start + CASES_AT_ONCE].tolist()
        values = read_dataset(dataset, fields=[condition.on], cases=some)[condition.on]
        admitted = coded(values, lambda held: condition.admits(held.content.answer))
        passing += compress(some, admitted.values_of(some, False))
    return np.array(passing, np.int64)


def imported_columns(sources: Sources) -> Iterator[Column]:
    if table := sources.outcomes:
        headings = [heading for heading in table.headings if heading != table.cause_of_death]
        for heading, given in covariates_of(table, headings).items():
            yield from covariate_columns(sources.schema, heading, given)


def covariates_of(table: OutcomeTable, headings: Collection[str]) -> dict[str, Coded[Cell]]:
    """By heading."""
    parts: dict[str, list[Coded[Cell]]] = {heading: [] for heading in headings}
    rows = table.rows.order_by("case").values_list("case", "covariates")
    for some in batches(rows.iterator(), CASES_AT_ONCE) if headings else ():
        for heading, own in parts.items():
            given = {case: cell for case, cells in some if (cell := cells.get(heading)) is not None}
            # PostgreSQL hands a whole number back as an int.
            own.append(coded(given, lambda cell: cell if isinstance(cell, str) else float(cell)))
    return {heading: joined(own) for heading, own in parts.items()}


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
