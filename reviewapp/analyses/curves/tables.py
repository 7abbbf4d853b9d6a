from typing import Any

import pandas as pd

from analytics.survival import curves
from reviewapp.analyses.cohort_inputs import Inputs, Steps
from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.layout import estimate
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import CurvesRequest
from reviewapp.errors import Refused

LANDMARKS = (24, 60)  # months
LAYOUT = [
    ("Endpoint", "{endpoint}"),
    ("Group", "{variable}: {level}"),
    ("Cases", "{n:,}"),
    ("Events", "{events:,}"),
    ("Median months", "{median_text:}|{median_limits}"),
    *((f"Event-free at {months} months", estimate(f"at_{months}", ".1%")) for months in LANDMARKS),
    ("Log-rank p", "{p_value:p}"),
]
METHODS = (
    "Curves are Kaplan-Meier estimates with 95% limits on the log-log scale, compared by the "
    "log-rank test. A number with many values was cut into thirds."
)


def compute(analysis: Analysis, progress: Progress) -> Findings:
    request = analysis.request_as(CurvesRequest)
    inputs, endpoints = Inputs(analysis.study, request), request.endpoints
    predictors = inputs.predictors()
    done = Steps(progress, len(endpoints) * len(inputs.columns))
    points, groups = [], []
    for endpoint in endpoints:
        outcome = inputs.cohort.times(endpoint)
        for name, column in predictors.items():
            levels = curves.grouped(column.reindex(outcome.index).dropna())
            known = outcome.loc[levels.index]
            test = {"p_value": curves.log_rank(known, levels)["p_value"]}
            for level, cases in known.groupby(levels, observed=True):
                which: dict[str, Any] = {"endpoint": endpoint, "variable": name, "level": level}
                curve = curves.kaplan_meier(cases)
                points.append(curve.assign(**which)[[*which, *curve]])
                groups.append(which | _summary(curve) | test)
            done(1)
    if not points:
        raise Refused("No case has both an outcome and a value of that variable.")
    tables = [
        NamedTable("survival-by-group", "Survival in each group", pd.DataFrame(groups), LAYOUT),
        NamedTable("curves", "The points of each curve", pd.concat(points)),
    ]
    return inputs.findings(tables, [], METHODS)


def _summary(curve: pd.DataFrame) -> dict[str, object]:
    median = curves.median(curve)
    middle, low, high = (
        "not reached" if pd.isna(months) else f"{months:.1f}" for months in median.values()
    )
    row: dict[str, object] = {"n": curves.at_risk(curve, 0), "events": int(curve["events"].sum())}
    for months in LANDMARKS:
        names = (f"at_{months}{end}" for end in ("", "_low", "_high"))
        row |= dict(zip(names, curves.value_at(curve, months).values(), strict=True))
    limits = "" if low == high == "not reached" else f"{low} to {high}"
    return {**row, **median, "median_text": middle, "median_limits": limits}
