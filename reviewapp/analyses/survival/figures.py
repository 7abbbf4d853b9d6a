from collections.abc import Iterator

from analytics.figures.survival import calibration
from analytics.survival.performance import HORIZON
from reviewapp.analyses.findings import NamedFigure
from reviewapp.analyses.flow_figures import flow_figures
from reviewapp.analyses.hazard_ratios import ratio_forest
from reviewapp.analyses.labels import output_names
from reviewapp.analyses.models import Analysis
from reviewapp.cohorts.outcomes.mapping import MEANINGS

APPARENT = "The models were fitted to these same cases, which flatters them."
CORRECTED = "The observed risks are corrected for optimism, so they are what new cases should show."


def draw(analysis: Analysis) -> Iterator[NamedFigure]:
    summaries = analysis.table("survival").by_key
    for table in analysis.tables.filter(name="hazard-ratios"):
        for name, endpoint in zip(output_names("forest", list(summaries)), summaries, strict=True):
            if rows := [row for row in table.records if row["endpoint"] == endpoint]:
                yield NamedFigure(
                    name,
                    f"{MEANINGS.get(endpoint, endpoint)}: the enhanced model",
                    "Adjusted hazard ratios with 95% intervals, from {events:,} events in {n:,} "
                    "cases.".format_map(summaries[endpoint]),
                    ratio_forest(rows, axis=f"Adjusted hazard ratio for {endpoint}"),
                )
    for table in analysis.tables.filter(name="calibration"):
        by_endpoint = dict(list(table.frame.groupby("endpoint", sort=False)))
        names = output_names("calibration", list(map(str, by_endpoint)))
        for name, (key, groups) in zip(names, by_endpoint.items(), strict=True):
            models = {str(model): rows for model, rows in groups.groupby("model", sort=False)}
            yield NamedFigure(
                name,
                f"Calibration for {key!s}",
                "Cases are grouped by predicted risk. On the dashed line, predictions come true. "
                + (APPARENT if analysis.as_published else CORRECTED),
                calibration(models, risk=f"{HORIZON}-month risk"),
            )
    yield from flow_figures(analysis)
