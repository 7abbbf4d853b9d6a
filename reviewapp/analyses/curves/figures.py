from collections.abc import Iterator

from analytics.figures.survival import step_curves
from reviewapp.analyses.findings import NamedFigure
from reviewapp.analyses.labels import output_names
from reviewapp.analyses.layout import p_equals
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import CurvesRequest
from reviewapp.cohorts.outcomes.mapping import MEANINGS, event_of

KAPLAN_MEIER = "Kaplan-Meier estimates with 95% bands. Any ticks mark censoring."
AALEN_JOHANSEN = (
    "The share who have had the event, given that some die first (Aalen-Johansen), with 95% bands. "
    "Any ticks mark censoring."
)


def draw(analysis: Analysis) -> Iterator[NamedFigure]:
    days = analysis.request_as(CurvesRequest).sources.landmark
    time = "Months" if days is None else f"Months since the landmark (day {days})"
    groups = analysis.table("survival-by-group").records
    tests = {(row["endpoint"], row["variable"]): row for row in groups}
    points = analysis.table("curves").frame.astype({"low": float, "high": float})
    plots = points.groupby(["endpoint", "variable"], sort=False)
    names = output_names("curves", [f"{endpoint} {variable}" for endpoint, variable in tests])
    for name, ((endpoint, variable), row) in zip(names, tests.items(), strict=True):
        by_level = plots.get_group((endpoint, variable)).groupby("level", sort=False)
        if rises := row.get("competing") is not None:
            title = axis = f"Cumulative incidence of {event_of(endpoint)}"
        else:
            title = MEANINGS.get(endpoint, endpoint)
            axis = MEANINGS.get(endpoint, f"Free of {endpoint}")
        p = row["p_value"]
        yield NamedFigure(
            name,
            f"{title} by {variable}",
            AALEN_JOHANSEN if rises else KAPLAN_MEIER,
            step_curves(
                {str(level): curve for level, curve in by_level},
                column="incidence" if rises else "survival",
                axis=axis,
                time=time,
                title=variable,
                note="" if p is None else f"{row.get('test', 'Log-rank')} {p_equals(p)}",
            ),
        )
