from collections.abc import Iterator

from analytics.figures.survival import kaplan_meier
from reviewapp.analyses.findings import NamedFigure
from reviewapp.analyses.labels import output_names
from reviewapp.analyses.layout import p_equals
from reviewapp.analyses.models import Analysis
from reviewapp.cohorts.outcomes.mapping import MEANINGS


def draw(analysis: Analysis) -> Iterator[NamedFigure]:
    groups = analysis.table("survival-by-group").records
    tests = {(row["endpoint"], row["variable"]): row["p_value"] for row in groups}
    points = analysis.table("curves").frame.astype({"low": float, "high": float})
    plots = points.groupby(["endpoint", "variable"], sort=False)
    names = output_names("curves", [f"{endpoint} {variable}" for endpoint, variable in tests])
    for name, ((endpoint, variable), p) in zip(names, tests.items(), strict=True):
        by_level = plots.get_group((endpoint, variable)).groupby("level", sort=False)
        meaning = MEANINGS.get(endpoint, f"Free of {endpoint}")
        yield NamedFigure(
            name,
            f"{MEANINGS.get(endpoint, endpoint)} by {variable}",
            "Kaplan-Meier estimates with 95% bands. Any ticks mark censoring.",
            kaplan_meier(
                {str(level): curve for level, curve in by_level},
                axis=meaning,
                title=variable,
                note="" if p is None else f"Log-rank {p_equals(p)}",
            ),
        )
