from collections.abc import Iterator

from analytics.figures.bars import bar_panels
from extraction.schema.cohort import GAPS
from reviewapp.analyses.findings import NamedFigure
from reviewapp.analyses.models import Analysis


def draw(analysis: Analysis) -> Iterator[NamedFigure]:
    rows = analysis.table("distributions").records
    panels: dict[str, dict[str, int]] = {}
    for row in rows:
        panels.setdefault(row["variable"], {})[row["level"]] = row["count"]
    yield NamedFigure(
        "distributions",
        "Distribution of each variable",
        f"Numbers of cases, of {rows[0]['n']:,}. Grey bars are those without a usable value.",
        bar_panels(panels, faint=GAPS),
    )
