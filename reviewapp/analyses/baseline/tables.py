import math
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from analytics.survival.balance import standardised_difference
from analytics.survival.curves import follow_up, grouped
from reviewapp.analyses.cohort_inputs import Inputs
from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.layout import NO_NUMBER
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import BaselineRequest
from reviewapp.analyses.survival.flow import flow_to_times
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.columns import Column
from reviewapp.cohorts.outcomes.mapping import means_death
from reviewapp.errors import Refused

ALL, MEDIAN, MISSING = "All cases", "Median (quartiles)", "Missing"
NUMBERS = ["variable", "level", "group", "count", "n", "share", "median", "q1", "q3", "smd"]
METHODS = (
    "Numbers are given as medians with quartiles, and categories as counts with shares of the "
    "cases that have a value."
)
OF_DIFFERENCES = (
    "Standardised differences are between means, or by Yang and Dalton's method between shares, "
    "and were averaged over pairs of groups."
)
OF_FOLLOW_UP = "Follow-up was estimated by the reverse Kaplan-Meier method."

Row = dict[str, Any]
Groups = dict[str, list[int]]


def compute(analysis: Analysis, progress: Progress) -> Findings:
    request = analysis.request_as(BaselineRequest)
    inputs = Inputs(analysis.study, request)
    cohort, endpoint = inputs.cohort, next(iter(request.endpoints), "")
    cases = list(cohort.times(endpoint).index) if endpoint else cohort.cases
    if not cases:
        raise Refused(f"No case of this cohort is at risk for {endpoint}.")
    by = cohort.columns[request.by] if request.by else None
    levels = _levels(by, cases) if by else pd.Series(None, cases, object)
    groups = {ALL: cases} | (_groups(by, levels) if by else {})

    rows = [
        {"variable": "Cases", "level": "", "group": name, "count": len(own)}
        for name, own in groups.items()
    ]
    for column in inputs.columns:
        if column != by:
            rows += _described(column.label, _values(column, cases), levels, groups)
    followed = list(_followed(cohort, endpoint, groups))
    numbers = pd.DataFrame([*rows, *followed]).reindex(columns=NUMBERS)
    tables = [
        _as_printed(numbers, list(groups), has_groups=bool(by)),
        NamedTable("baseline-numbers", "Its numbers, unrounded", numbers),
        NamedTable(
            "flow", "Who was left out, and why", pd.DataFrame(flow_to_times(inputs, endpoint))
        ),
    ]
    methods = [METHODS, *[OF_DIFFERENCES] * bool(by), *[OF_FOLLOW_UP] * bool(followed)]
    return inputs.findings(tables, [], " ".join(methods))


def _values(column: Column, cases: list[int]) -> "pd.Series[Any]":
    """With the levels that the schema shows, of which models may join some."""
    if not column.levels:
        return column.predictor(cases)
    labels = [level.label for level in column.levels]
    cells = [cell if cell in labels else None for cell in column.cells_of(cases)]
    used = set(cells)
    return pd.Series(cells, cases, pd.CategoricalDtype([name for name in labels if name in used]))


def _levels(by: Column, cases: list[int]) -> "pd.Series[Any]":
    known = _values(by, cases).dropna()
    if known.empty:
        raise Refused(f"None of these cases has a value of {by.label}, so it makes no groups.")
    return grouped(known).reindex(cases)


def _groups(by: Column, levels: "pd.Series[Any]") -> Groups:
    """By heading. Those without a level come last, and are in no comparison."""
    members = {str(level): own.index for level, own in levels.groupby(levels, observed=True)}
    groups = {f"{by.label} = {level}": list(own) for level, own in members.items()}
    if lacking := list(levels.index[levels.isna()]):
        groups[f"{by.label} missing"] = lacking
    return groups


def _described(
    variable: str, values: "pd.Series[Any]", levels: "pd.Series[Any]", groups: Groups
) -> Iterator[Row]:
    smd = standardised_difference(values, levels)
    for name, cases in groups.items():
        known, row = values.loc[cases].dropna(), {"variable": variable, "group": name, "smd": smd}
        if isinstance(known.dtype, pd.CategoricalDtype):
            for level, count in known.value_counts(sort=False).items():
                yield row | _share(str(level), count, len(known))
        else:
            quartiles = zip(["q1", "median", "q3"], known.quantile([0.25, 0.5, 0.75]), strict=True)
            yield row | {"level": MEDIAN, "n": len(known), **dict(quartiles)}
        if values.hasnans:
            level = f"({MISSING})" if MISSING in set(values.dropna()) else MISSING
            yield row | {"level": level, "count": len(cases) - len(known)}


def _followed(cohort: Cohort, endpoint: str, groups: Groups) -> Iterator[Row]:
    """Without an endpoint, for overall survival or else the first that there is."""
    known = cohort.sources.endpoints
    endpoint = endpoint or next(iter([*filter(means_death, known), *known]), "")
    if (outcome := cohort.first_events(endpoint)).empty:
        return
    for name, cases in groups.items():
        own = outcome[outcome.index.isin(cases)]
        row: Row = {"variable": f"Follow-up for {endpoint}", "group": name}
        yield row | {"level": f"Months, {MEDIAN.lower()}", "n": len(own), **follow_up(own)}
        yield row | _share("Events", own["event"].sum(), len(own))
        if cohort.is_cause_specific(endpoint):
            yield row | _share("Deaths without the event", own["competing"].sum(), len(own))
        if len(outcome) < len(groups[ALL]):
            yield row | {"level": MISSING, "count": len(cases) - len(own)}


def _share(level: str, count: int, n: int) -> Row:
    return {"level": level, "count": count, "n": n, "share": count / n if n else math.nan}


def _as_printed(numbers: pd.DataFrame, groups: list[str], *, has_groups: bool) -> NamedTable:
    columns: dict[str, str] = {}
    for group in groups:
        name = re.sub(r"[{}\[\]|:!]", " ", group)  # a layout would read these as its own
        while name in columns.values():
            name += " "
        columns[group] = name
    rows: dict[tuple[str, str], Row] = {}
    named = set()
    for number in numbers.to_dict("records"):
        variable, level = number["variable"], number["level"]
        if (variable, level) not in rows:
            is_first = variable not in named
            rows[variable, level] = {"variable": variable * is_first, "level": level}
            if has_groups:
                rows[variable, level]["smd"] = _difference(number["smd"]) * is_first
            named.add(variable)
        rows[variable, level][columns[number["group"]]] = _cell(number)
    differences = [("Standardised difference", "smd")] * has_groups
    shown = [("Variable", "variable"), ("Level", "level"), *columns.items(), *differences]
    table = pd.DataFrame(rows.values())[[name for _, name in shown]]
    layout = [(heading, f"{{{name}}}") for heading, name in shown]
    return NamedTable("baseline", "Characteristics of the cases", table, layout)


def _cell(number: dict[Any, Any]) -> str:
    if pd.notna(number["count"]):
        share = f" ({number['share']:.1%})" * pd.notna(number["share"])
        return f"{number['count']:,.0f}{share}"
    if not number["n"]:
        return NO_NUMBER
    median, q1, q3 = (_rounded(number[name]) for name in ("median", "q1", "q3"))
    return median if pd.isna(number["median"]) else f"{median} ({q1} to {q3})"


def _rounded(number: float) -> str:
    if math.isnan(number):
        return "not reached"
    return f"{number:.3g}" if abs(number) < 10 else f"{number:,.1f}".removesuffix(".0")


def _difference(smd: float) -> str:
    return "" if math.isnan(smd) else "no overlap" if math.isinf(smd) else f"{smd:.2f}"
