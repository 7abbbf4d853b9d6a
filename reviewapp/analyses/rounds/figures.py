import math
from collections import Counter
from collections.abc import Iterator

from analytics.consensus import ALL_FIELDS
from analytics.figures.forest import Estimate, forest
from analytics.figures.radar import FEWEST_SPOKES, radar
from analytics.figures.sankey import sankey
from analytics.figures.style import COLOURS
from reviewapp.analyses.findings import NamedFigure
from reviewapp.analyses.models import Analysis, StoredTable
from reviewapp.analyses.rounds.wording import PATTERNS, cause_in_words

NAMED_FIELDS = 14


def draw(analysis: Analysis) -> Iterator[NamedFigure]:
    yield from _agreement(analysis.table("agreement"))
    for table in analysis.tables.filter(name="reviewers"):
        yield from _reviewers(table)
    yield from _disagreement(analysis.table("disagreement"))


def _agreement(table: StoredTable) -> Iterator[NamedFigure]:
    rows = [row for row in table.records if row["ac1"] is not None]
    if not rows:
        return
    estimates = [
        Estimate(
            row["label"],
            row["ac1"],
            row["ci_low"],
            row["ci_high"],
            text="1.00 (unanimous)" * (row["percent_agreement"] == 1),
            strong=row["field"] == ALL_FIELDS,
        )
        for row in sorted(rows, key=lambda row: (row["field"] != ALL_FIELDS, row["ac1"]))
    ]
    yield NamedFigure(
        "agreement",
        "Agreement between the reviewers",
        "Gwet's AC1 with its interval, lowest first. 1 is full agreement and 0 is chance.",
        forest(estimates, axis="Gwet's AC1"),
    )


def _reviewers(table: StoredTable) -> Iterator[NamedFigure]:
    rows = table.frame.loc[lambda frame: frame["field"] != ALL_FIELDS]
    labels = dict(zip(rows["field"], rows["label"], strict=True))
    if len(labels) < FEWEST_SPOKES or rows["reviewer"].nunique() < 2:
        return
    for rate, name, better in [("f1", "F1", "outer"), ("fnr", "False negative rate", "inner")]:
        shares = rows.pivot(index="field", columns="reviewer", values=rate).astype(float)
        shares = shares.reindex(list(labels)).rename(index=labels, columns=str.capitalize)
        known = shares.stack().to_numpy()
        if not len(known):
            continue
        low, high = math.floor(known.min() * 5) / 5, math.ceil(known.max() * 5) / 5
        yield NamedFigure(
            f"reviewers-{rate}",
            f"{name} with each reviewer as the truth",
            f"The {better} ring is best. Where the lines part, the reviewers judge differently.",
            radar(shares, limits=(min(low, 0.8), 1) if rate == "f1" else (0, max(high, 0.2))),
        )


def _disagreement(table: StoredTable) -> Iterator[NamedFigure]:
    rows = table.records
    if not rows:
        return
    causes, fields = Counter[str](), Counter[str]()
    for row in rows:
        causes[cause_in_words(row["cause"])] += row["count"]
        fields[row["label"]] += row["count"]
    named = [label for label, _ in fields.most_common(NAMED_FIELDS)]
    others = "All other fields"
    counts = Counter[tuple[str, ...]]()
    for row in rows:
        field = row["label"] if row["label"] in named else others
        counts[PATTERNS[row["pattern"]], cause_in_words(row["cause"]), field] += row["count"]
    patterns = list(PATTERNS.values())[2:]  # the first two have no Disagree
    stages = {
        "The panel": patterns,
        "Cause": [cause for cause, _ in causes.most_common()],
        "Field": [*named, others],
    }
    yield NamedFigure(
        "disagreement",
        "Disagreement, from pattern to cause to field",
        f"The {fields.total():,} values that at least one reviewer disagreed with. A value's cause "
        "is the one that its reviewers gave most often.",
        sankey(counts, stages, dict(zip(patterns, COLOURS, strict=False))),
    )
