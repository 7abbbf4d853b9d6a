from collections.abc import Iterator

import pandas as pd

from analytics.figures.forest import Estimate, forest
from analytics.figures.heat import heat_map
from analytics.figures.lines import lines
from analytics.figures.panels import small_multiples
from reviewapp.analyses.findings import NamedFigure
from reviewapp.analyses.labels import output_names, worded
from reviewapp.analyses.models import Analysis

MOST_CATEGORIES, MOST_MATRICES = 12, 8
AGAINST_TEMPERATURE = {
    "reproducibility": ("Agreement across repeats", {"kappa": "Fleiss' kappa", "f1": "F1"}),
    "robustness": ("Agreement across paraphrases", {"kappa": "Fleiss' kappa", "f1": "F1"}),
    "self-consistency": (
        "Single runs against majorities",
        {"kappa": "Kappa of runs", "kappa_voted": "Kappa of majorities"},
    ),
}


def draw(analysis: Analysis) -> Iterator[NamedFigure]:
    tables = {table.name: table.frame for table in analysis.tables.all()}
    for name, (title, measures) in AGAINST_TEMPERATURE.items():
        if (
            name in tables
            and not (rows := tables[name].dropna(subset=["temperature", "kappa"])).empty
        ):
            known = {
                column: label for column, label in measures.items() if rows[column].notna().any()
            }
            yield NamedFigure(
                name,
                title,
                "Against temperature. A field whose every answer is the same has no kappa.",
                small_multiples(
                    rows,
                    panel="label",
                    series="model",
                    x="temperature",
                    measures=known,
                    across="Temperature",
                ),
            )
    drawers = {
        "pairs": _pairs,
        "model-differences": _differences,
        "sample-size": _sizes,
        "tags": _tags,
        "confusion": _confusion,
    }
    for name, drawer in drawers.items():
        if name in tables:
            yield from drawer(tables[name])


def _pairs(pairs: pd.DataFrame) -> Iterator[NamedFigure]:
    known = pairs.dropna(subset="kappa").astype({"kappa": float})
    for axis, rows in known.groupby("across", sort=False):
        table = rows.pivot_table("kappa", "label", "within", aggfunc="median", sort=False)
        yield NamedFigure(
            f"across-{axis!s}s",
            f"Agreement across {axis!s}s",
            f"Cohen's kappa, as the median over pairs of {axis!s}s.",
            heat_map(table, scale="Cohen's kappa"),
        )


def _differences(table: pd.DataFrame) -> Iterator[NamedFigure]:
    pairs = list(table.dropna(subset="difference").groupby(["one", "other"], sort=False))
    names = output_names("model-differences", [f"{one} {other}" for (one, other), _ in pairs])
    for name, ((one, other), rows) in zip(names, pairs, strict=True):
        estimates = []
        for schema, own in rows.groupby("schema", sort=False):
            for row in own.to_dict("records"):
                is_median = row["field"] == "all"
                label = f"Median field, {schema!s}" if is_median else row["label"]
                limits = (row["difference"], row["difference_low"], row["difference_high"])
                estimates.append(Estimate(label, *limits, strong=is_median))
        yield NamedFigure(
            name,
            f"From {one} to {other}",
            "Right of the line, the variants agree more under the second model. With 95% "
            "intervals.",
            forest(estimates, axis="Difference in Cohen's kappa", line_at=0, number="{:+.2f}"),
        )


def _sizes(table: pd.DataFrame) -> Iterator[NamedFigure]:
    if table["cases"].nunique() > 1 and table["kappa"].notna().any():
        low, high = table[["kappa_low", "kappa_high"]].to_numpy(float).T
        spread = table.assign(range=high - low)
        panels = {
            label: spread.pivot(index="cases", columns="model", values=column)
            for column, label in [("kappa", "Median kappa"), ("range", "Range of 95% of subsets")]
        }
        yield NamedFigure(
            "sample-size",
            "Agreement by number of cases",
            "The pooled median across variants, on random subsets of the cases.",
            lines(panels, across="Cases"),
        )


def _tags(tags: pd.DataFrame) -> Iterator[NamedFigure]:
    for key, rows in tags.groupby("field", sort=False):
        prompts = (
            rows["variant"] + ", " + rows["model"]
            if rows["model"].nunique() > 1
            else rows["variant"]
        )
        table = rows.assign(prompt=prompts).pivot_table(
            "prevalence", "tag", "prompt", fill_value=0, sort=False
        )
        common = table.loc[table.sum(axis=1).nlargest(2 * MOST_CATEGORIES).index]
        yield NamedFigure(
            f"tags-{key!s}",
            f"{rows['label'].iloc[0]}: the commonest tags",
            "The share of cases to which each prompt gave the tag.",
            heat_map(
                worded(common),
                scale="Cases",
                limits=(0, common.max().max()),
                number="{:.0%}",
                dark_is_high=True,
            ),
        )


def _confusion(cells: pd.DataFrame) -> Iterator[NamedFigure]:
    """Of the choices with the most categories in use."""
    matrices = sorted(
        cells.groupby(["field", "across"], sort=False),
        key=lambda group: -group[1]["first"].nunique(),
    )
    for (key, axis), rows in matrices[:MOST_MATRICES]:
        used = pd.concat([rows.groupby(side)["count"].sum() for side in ("first", "second")])
        common = used.groupby(level=0).sum().nlargest(MOST_CATEGORIES).index
        if len(common) > 1 and (rows["first"] != rows["second"]).any():
            table = rows.pivot_table("count", "first", "second", aggfunc="sum")
            table = table.reindex(index=common, columns=common).fillna(0)
            yield NamedFigure(
                f"confusion-{key}-{axis}s",
                f"{rows['label'].iloc[0]} across {axis}s",
                f"Cases, summed over pairs of {axis}s. Off the diagonal, the two differ.",
                heat_map(
                    worded(table),
                    scale="Cases",
                    limits=(0, max(1, table.max().max())),
                    number="{:,.0f}",
                    rows=f"The first {axis}",
                    columns=f"The second {axis}",
                    dark_is_high=True,
                ),
            )
