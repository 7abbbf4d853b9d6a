from collections.abc import Iterator

from reviewapp.analyses.findings import NamedFigure
from reviewapp.analyses.hazard_ratios import ratio_forest
from reviewapp.analyses.labels import output_names
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import UnivariateRequest
from reviewapp.cohorts.outcomes.mapping import MEANINGS


def draw(analysis: Analysis) -> Iterator[NamedFigure]:
    endpoints, rows = (
        analysis.request_as(UnivariateRequest).endpoints,
        analysis.table("univariate").records,
    )
    for name, endpoint in zip(output_names("forest", endpoints), endpoints, strict=True):
        own = [row for row in rows if row["endpoint"] == endpoint]
        if any(row["hr"] for row in own):
            yield NamedFigure(
                name,
                f"{MEANINGS.get(endpoint, endpoint)}: each variable on its own",
                "Unadjusted hazard ratios with 95% intervals. Right of the line, risk is higher.",
                ratio_forest(own, axis=f"Hazard ratio for {endpoint}"),
            )
