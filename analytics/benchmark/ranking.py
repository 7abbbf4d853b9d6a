"""Ranking runs that answered the same questions.

A *score table* has a row for each run and item: `run`, `case`, `field`, and the booleans `correct`,
`answered` (it gave a value) and `failed`. Every run has the same items. Where cases were drawn with
unequal chances, `weight` is one over each one's. Rates are then weighted, and counts are not.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special
from statsmodels.stats.multitest import multipletests

from analytics.consensus import ALL_FIELDS, pooled_then_by_field
from analytics.estimation.arrays import Floats
from analytics.estimation.intervals import NO_INTERVAL, Interval, t_quantile, weighted_share
from analytics.estimation.rates import CELLS, rates_of

# Up to this sum of differences, every way of swapping the two runs is counted.
EXACT_UP_TO = 3000
# That takes whole numbers, so the test rounds weights to this many parts of the lightest.
WEIGHT_STEPS = 4


def score_runs(scores: pd.DataFrame, fields: Sequence[str]) -> pd.DataFrame:
    """For each run, best first: all fields together and then each. A failure counts as a miss."""
    scores = _weighted(scores)
    # Rounded, or the order in which weights are added could break a tie.
    ranked = share_by_run(scores, "correct").round(12)
    ranks = ranked.rank(ascending=False, method="min").astype(int).sort_values(kind="stable")
    return pd.DataFrame(
        {"run": run, "field": field} | _row(items, pooled=field == ALL_FIELDS) | {"rank": rank}
        for run, rank in ranks.items()
        for field, items in pooled_then_by_field(scores[scores["run"] == run], fields)
    )


def share_by_run(scores: pd.DataFrame, column: str) -> "pd.Series[float]":
    weights, runs = _weighted(scores)["weight"], scores["run"]
    hits = (weights * scores[column]).groupby(runs, sort=False).sum()
    return hits / weights.groupby(runs, sort=False).sum()


def compare_runs(scores: pd.DataFrame, runs: Sequence[str], fields: Sequence[str]) -> pd.DataFrame:
    """Each pair of runs, on all fields together and then on each.

    Holm's adjustment is over the pairs of one field.
    """
    keys = ["case", "field", "weight"]
    right = _weighted(scores).pivot(index=keys, columns="run", values="correct").astype(int)
    # Runs are named by people, so their names cannot share the columns with `case` and `field`.
    items = pd.DataFrame(right[list(runs)].to_numpy(), index=right.index).reset_index()
    table = pd.DataFrame(
        {"run": runs[one], "other": runs[other], "field": field} | _pair(part, one, other)
        for field, part in pooled_then_by_field(items, fields)
        for one, other in combinations(range(len(runs)), 2)
    )
    holm = table.groupby("field")["p_value"].transform(lambda p: multipletests(p, method="holm")[1])
    return table.assign(p_holm=holm)


def sign_flip_p(differences: NDArray[np.int64]) -> float:
    """The two-sided p of swapping two runs within each case. On one field it is McNemar's exact."""
    sizes = np.abs(differences[differences != 0])
    observed, total = abs(int(differences.sum())), int(sizes.sum())
    if total > EXACT_UP_TO:
        return float(2 * special.ndtr(-observed / np.sqrt((sizes**2).sum())))
    chances = np.ones(1)  # of each sum of the sizes that get a plus
    for size in sizes:
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    return min(1.0, float(chances[np.abs(2 * np.arange(total + 1) - total) >= observed].sum()))


def _weighted(scores: pd.DataFrame) -> pd.DataFrame:
    return scores if "weight" in scores else scores.assign(weight=1.0)


def _row(items: pd.DataFrame, *, pooled: bool) -> dict[str, object]:
    right, answered = items["correct"], items["answered"]
    cells = np.array(list(_cells(right, answered)))
    _, (low, high) = weighted_share(right, items["weight"], items["case"] if pooled else None)
    rates = rates_of(cells @ items["weight"].to_numpy())
    return {
        "n": len(items),
        "correct": int(right.sum()),
        "accuracy": rates.pop("accuracy"),
        "accuracy_low": low,
        "accuracy_high": high,
        "failed": int(items["failed"].sum()),
        **dict(zip(CELLS, map(int, cells.sum(axis=1)), strict=True)),
        **rates,
    }


def _cells(right: "pd.Series[bool]", answered: "pd.Series[bool]") -> Iterator["pd.Series[bool]"]:
    yield from (right & answered, ~right & answered, right & ~answered, ~right & ~answered)


def _pair(items: pd.DataFrame, one: int, other: int) -> dict[str, object]:
    gains = items[one] - items[other]
    by_case = gains.groupby(items["case"]).agg(["sum", "size"])
    weights = items.groupby("case")["weight"].first().to_numpy(float)
    gained, sizes = (by_case[total].to_numpy(np.int64) for total in ("sum", "size"))
    low, high = _interval(weights * gained, weights * sizes)
    whole = np.rint(WEIGHT_STEPS * weights / weights.min()).astype(np.int64)
    return {
        "n": len(items),
        "only_run": int((gains > 0).sum()),
        "only_other": int((gains < 0).sum()),
        "difference": float(gained @ weights / (sizes @ weights)),
        "difference_low": low,
        "difference_high": high,
        "p_value": sign_flip_p(gained * (whole // np.gcd.reduce(whole))),
    }


def _interval(gains: Floats, sizes: Floats) -> Interval:
    """A t interval from the variance between cases. Without any, there is no telling."""
    cases, mean = len(gains), gains.sum() / sizes.sum()
    squares = float((((gains - mean * sizes) / sizes.sum()) ** 2).sum())
    if cases < 2 or np.isclose(squares, 0, atol=1e-18):
        return NO_INTERVAL
    margin = t_quantile(cases - 1) * np.sqrt(squares * cases / (cases - 1))
    return Interval(max(-1.0, float(mean - margin)), min(1.0, float(mean + margin)))
