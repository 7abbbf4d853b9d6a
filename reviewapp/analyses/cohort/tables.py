from collections.abc import Iterator

import pandas as pd

from analytics.survival.curves import grouped
from reviewapp.analyses.cohort_inputs import Inputs
from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import DescriptionRequest
from reviewapp.cohorts.columns import Column

LAYOUT = [
    ("Variable", "{heading}"),
    ("Level", "{level}"),
    ("Cases", "{count:,}"),
    ("Share", "{share:.1%}"),
]


def compute(analysis: Analysis, progress: Progress) -> Findings:
    inputs = Inputs(analysis.study, analysis.request_as(DescriptionRequest))
    cases = inputs.cohort.cases
    table = pd.DataFrame(
        {"variable": column.label, "level": level, "count": count, "n": len(cases)}
        for column in inputs.columns
        for level, count in _counts(column, cases)
    )
    table["share"] = table["count"] / table["n"]
    table["heading"] = table["variable"].mask(table["variable"].duplicated(), "")
    tables = [NamedTable("distributions", "Characteristics of the cohort", table, LAYOUT)]
    return inputs.findings(tables, [], "Shares are of all its cases.")


def _counts(column: Column, cases: list[int]) -> Iterator[tuple[str, int]]:
    if not column.levels and len(numbers := column.predictor(cases).dropna()):
        bands = grouped(numbers).value_counts(sort=False)
        yield from ((str(band), count) for band, count in bands.items())
    yield from column.counts(cases).items()
