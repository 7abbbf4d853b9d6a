"""Hazard ratios as tables and figures word them."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from analytics.figures.forest import Estimate, forest
from reviewapp.analyses.layout import estimate

RATIO = ("Hazard ratio", estimate("hr", ".2f"))


def with_contrasts(ratios: pd.DataFrame) -> pd.DataFrame:
    terms = ratios.reindex(columns=["variable", "level", "against", "per"])
    rows = terms.fillna({"level": "", "against": "", "per": 1}).itertuples(index=False)
    return ratios.assign(contrast=[_contrast(*row) for row in rows])


def ratio_forest(rows: Sequence[dict[str, Any]], *, axis: str) -> Figure:
    if rows and (hazard := rows[0].get("hazard")):
        axis = f"{axis} ({hazard})"
    return forest(list(_estimates(rows)), axis=axis, line_at=1, log=True)


def _estimates(rows: Sequence[dict[str, Any]]) -> Iterator[Estimate]:
    heading = None
    for row in rows:
        label = f"{row['variable']}, per unit" if row["per"] == 1 else row["contrast"]
        if row["level"]:
            if row["variable"] != heading:
                yield Estimate(heading := row["variable"], strong=True)
            label = f"{row['level']} vs {row['against']}" if row["against"] else row["level"]
        unfitted = "no estimate" if row["hr"] is None else ""
        named = label if row["level"] or not unfitted else row["variable"]
        yield Estimate(
            named, row["hr"], row["hr_low"], row["hr_high"], unfitted, is_named=not row["level"]
        )


def _contrast(variable: str, level: str, against: str, per: float) -> str:
    if level:
        return f"{variable}: {level} vs {against}" if against else f"{variable}: {level}"
    return variable if per == 1 else f"{variable}, per {per:g}"
