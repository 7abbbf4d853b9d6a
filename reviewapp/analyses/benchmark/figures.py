from collections.abc import Iterator

from analytics.figures.forest import Estimate, forest
from analytics.figures.heat import heat_map
from analytics.figures.lines import lines
from reviewapp.analyses.findings import NamedFigure
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import BenchmarkRequest


def draw(analysis: Analysis) -> Iterator[NamedFigure]:
    ranking = analysis.table("ranking").records
    names = {row["run"]: row["run"] + " (favoured)" * row["favoured"] for row in ranking}
    estimates = [
        Estimate(names[row["run"]], row["accuracy"], row["accuracy_low"], row["accuracy_high"])
        for row in ranking
    ]
    yield NamedFigure(
        "ranking",
        "Accuracy against the reference",
        f"Each run on the same {ranking[0]['n']:,} values, with its 95% interval. Intervals that "
        "overlap can still hide a difference; the paired tests decide that.",
        forest(estimates, axis="Accuracy", limits=(0, 1), number="{:.1%}"),
    )

    scored = analysis.table("benchmark").frame.dropna(subset=["accuracy"])
    labels = dict(zip(scored["field"], scored["label"], strict=True))
    table = scored.pivot(index="field", columns="run", values="accuracy")
    table = table.loc[list(labels), list(names)].rename(index=labels, columns=names)
    yield NamedFigure(
        "fields",
        "Accuracy by field",
        "The share of each field's values that match the reference. A failure is a miss.",
        heat_map(table, scale="Accuracy", number="{:.0%}"),
    )

    for sweep in analysis.tables.filter(name="sweep"):
        panels = {
            name: sweep.frame.pivot(index="threshold", columns="run", values=name.lower())
            for name in ("F1", "Accuracy")
        }
        threshold = analysis.request_as(BenchmarkRequest).scoring.threshold
        yield NamedFigure(
            "sweep",
            "Scores at each threshold",
            "The dashed line is the threshold in use.",
            lines(panels, across="Cosine threshold", mark=threshold),
        )
