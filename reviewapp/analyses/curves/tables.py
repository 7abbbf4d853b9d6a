from typing import Any

import pandas as pd

from analytics.survival import curves
from analytics.survival.incidence import aalen_johansen, gray_test
from reviewapp.analyses.cohort_inputs import Inputs, Steps
from reviewapp.analyses.curves import first_events
from reviewapp.analyses.curves.first_events import HORIZONS, INCIDENCES, incidences
from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.layout import estimate
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import CurvesRequest
from reviewapp.errors import Refused

GROUP = [("Endpoint", "{endpoint}"), ("Group", "{variable}: {level}"), ("Cases", "{n:,}")]
EVENT_FREE = [
    ("Median months", "{median_text:}|{median_limits}"),
    *((f"Event-free at {months} months", estimate(f"at_{months}", ".1%")) for months in HORIZONS),
]
COLUMNS = [
    *("endpoint", "variable", "level", "n", "events"),
    *(f"at_{months}{end}" for months in HORIZONS for end in ("", "_low", "_high")),
    *("median", "median_low", "median_high", "median_text", "median_limits", "p_value", "test"),
]
KAPLAN_MEIER = (
    "Survival curves are Kaplan-Meier estimates with 95% limits on the log-log scale, compared by "
    "the log-rank test."
)
AALEN_JOHANSEN = (
    "Where death competes with the event, curves are Aalen-Johansen estimates of cumulative "
    "incidence with 95% limits on the log-log scale, compared by Gray's test."
)
THIRDS = "A number with many values was cut into thirds."


def compute(analysis: Analysis, progress: Progress) -> Findings:
    request = analysis.request_as(CurvesRequest)
    inputs, endpoints = Inputs(analysis.study, request), request.endpoints
    predictors = inputs.predictors()
    done = Steps(progress, len(endpoints) * len(inputs.columns))
    competes = {endpoint: inputs.cohort.is_cause_specific(endpoint) for endpoint in endpoints}
    points, groups = [], []
    for endpoint in endpoints:
        outcome = inputs.cohort.first_events(endpoint)
        test, compare, estimator, summary = (
            ("Gray's test", gray_test, aalen_johansen, _incidence)
            if competes[endpoint]
            else ("Log-rank", curves.log_rank, curves.kaplan_meier, _event_free)
        )
        for name, column in predictors.items():
            levels = curves.grouped(column.reindex(outcome.index).dropna())
            known = outcome.loc[levels.index]
            tested = {"p_value": compare(known, levels)["p_value"], "test": test}
            for level, cases in known.groupby(levels, observed=True):
                which: dict[str, Any] = {"endpoint": endpoint, "variable": name, "level": level}
                curve = estimator(cases)
                points.append(curve.assign(**which)[[*which, *curve]])
                counts = {"n": len(cases), "events": int(cases["event"].sum())}
                groups.append(which | counts | summary(curve) | tested)
            done(1)
    if not points:
        raise Refused("No case has both an outcome and a value of that variable.")
    tables = [
        _by_group(pd.DataFrame(groups)),
        *first_events.tables(inputs.cohort, endpoints),
        NamedTable("curves", "The points of each curve", pd.concat(points)),
    ]
    methods = {AALEN_JOHANSEN if competes[name] else KAPLAN_MEIER: None for name in endpoints}
    return inputs.findings(tables, [], " ".join([*methods, THIRDS]))


def _by_group(groups: pd.DataFrame) -> NamedTable:
    has_deaths = "competing" in groups
    title = "Survival in each group" if "median" in groups else "Incidence in each group"
    layout = [
        *GROUP,
        ("Events", "{events:,}" + "|{competing:,.0f} died first" * has_deaths),
        *EVENT_FREE * ("median" in groups),
        *INCIDENCES * has_deaths,
        ("p", "{p_value:p}|{test}"),
    ]
    groups = groups.reindex(columns=list(dict.fromkeys([*COLUMNS, *groups.columns])))
    return NamedTable("survival-by-group", title, groups, layout)


def _incidence(curve: pd.DataFrame) -> dict[str, object]:
    return {"competing": int(curve["competing"].sum()), **incidences(curve)}


def _event_free(curve: pd.DataFrame) -> dict[str, object]:
    median = curves.median(curve)
    middle, low, high = (
        "not reached" if pd.isna(months) else f"{months:.1f}" for months in median.values()
    )
    row: dict[str, object] = {}
    for months in HORIZONS:
        names = (f"at_{months}{end}" for end in ("", "_low", "_high"))
        row |= dict(zip(names, curves.value_at(curve, months).values(), strict=True))
    limits = "" if low == high == "not reached" else f"{low} to {high}"
    return {**row, **median, "median_text": middle, "median_limits": limits}
