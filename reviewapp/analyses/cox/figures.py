from collections.abc import Iterator

from reviewapp.analyses.findings import NamedFigure
from reviewapp.analyses.flow_figures import flow_figures
from reviewapp.analyses.hazard_ratios import ratio_forest
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import CoxRequest
from reviewapp.cohorts.outcomes.mapping import MEANINGS


def draw(analysis: Analysis) -> Iterator[NamedFigure]:
    (endpoint,) = analysis.request_as(CoxRequest).endpoints
    counts = "{events:,} events in {n:,} cases".format_map(analysis.table("cox").records[0])
    for table in analysis.tables.filter(name="hazard-ratios"):
        yield NamedFigure(
            "forest",
            MEANINGS.get(endpoint, endpoint),
            f"Adjusted hazard ratios with 95% intervals, from {counts}. Right of the line, risk is "
            "higher.",
            ratio_forest(table.records, axis=f"Adjusted hazard ratio for {endpoint}"),
        )
    yield from flow_figures(analysis)
