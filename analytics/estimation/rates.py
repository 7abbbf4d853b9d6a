"""Precision, recall and their kin, with intervals for a weighted, stratified sample of cases.

*Cells* are the weighted totals of tp, fp, tn and fn, along the last axis of an array.
"""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analytics.estimation.arrays import Floats
from analytics.estimation.intervals import (
    NO_INTERVAL,
    Interval,
    effective_size,
    pooled_interval,
    wilson,
)
from analytics.estimation.resampling import times_drawn

CELLS = ("tp", "fp", "tn", "fn")
RESAMPLES, BATCH = 2000, 250

# Each of these is the share of tp among the cells, counted so many times each.
_COUNTED = {
    "precision": np.array([1, 1, 0, 0]),
    "recall": np.array([1, 0, 0, 1]),
    # Strictly, a wrong value also misses the right one.
    "strict_recall": np.array([1, 1, 0, 1]),
    "strict_f1": np.array([2, 2, 0, 1]),
}


def rates_of(cells: Floats) -> dict[str, float]:
    """NaN where a rate has nothing to be a share of."""
    tp, fp, tn, fn = map(float, cells)
    return {
        "accuracy": _ratio(tp + tn, tp + tn + fp + fn),
        "precision": _ratio(tp, tp + fp),
        "recall": _ratio(tp, tp + fn),
        "f1": _ratio(2 * tp, 2 * tp + fp + fn),
        "fnr": _ratio(fn, tp + fn),
    } | {name: _share(cells, _COUNTED[name]) for name in ("strict_recall", "strict_f1")}


def resample_cases(totals: Floats, strata: "pd.Series[str]", *, seed: int) -> Floats:
    """Sums of `totals`, which has a row for each case, over cases drawn again within each stratum.

    Rao and Wu (1988), Journal of the American Statistical Association 83:231: of a stratum's n
    cases n - 1 are drawn, so that small strata do not understate the variance. A case that is alone
    in its stratum would never vary, so it joins the largest.
    """
    stratum = pd.factorize(strata, use_na_sentinel=False)[0]
    sizes = np.bincount(stratum, minlength=1)
    stratum = np.where(sizes[stratum] > 1, stratum, sizes.argmax())
    rng = np.random.default_rng(seed)
    sums = np.zeros((RESAMPLES, *totals.shape[1:]))
    for label in np.unique(stratum):
        members = totals[stratum == label]
        size = len(members)
        drawn = max(size - 1, 1)
        for batch in np.split(sums, RESAMPLES // BATCH):
            times = times_drawn(rng, size, draws=drawn, resamples=BATCH)
            batch += np.tensordot(times * size / drawn, members, 1)
    return sums


def rate_intervals(
    cells: Floats, cases: NDArray[np.intp], resampled: Floats
) -> dict[str, Interval]:
    """For every rate but accuracy. `cells` has a row for each item, and `cases[i]` owns item `i`.

    Wilson's interval, at the sample size that the resamples' variance implies (Korn and Graubard,
    1998, Survey Methodology 24:193). Their percentiles would not do: errors are rare, and a sample
    without one would give an interval of no width. Several items of a case get `pooled_interval`.
    """
    found = {
        name: _interval(cells, cases, resampled, counted) for name, counted in _COUNTED.items()
    }
    return {
        "precision": found["precision"],
        "recall": found["recall"],
        # F1 is a rising function of strict recall.
        "f1": Interval(*(2 * limit / (1 + limit) for limit in found["strict_recall"])),
        "fnr": Interval(1 - found["recall"].high, 1 - found["recall"].low),
        "strict_recall": found["strict_recall"],
        "strict_f1": found["strict_f1"],
    }


def _interval(
    cells: Floats, cases: NDArray[np.intp], resampled: Floats, counted: NDArray[np.int64]
) -> Interval:
    share = _share(cells.sum(axis=0), counted)
    if math.isnan(share):
        return NO_INTERVAL
    weights = cells @ counted
    if np.count_nonzero(weights) > len(np.unique(cases[weights > 0])):
        return pooled_interval(cells[:, 0] * counted[0], weights, cases)
    size = effective_size(weights)
    if share in (0, 1):
        return wilson(share, size)

    resampled = resampled[resampled @ counted > 0]
    variance = float((resampled[:, 0] * counted[0] / (resampled @ counted)).var())
    return wilson(share, size / max(1, variance * size / (share * (1 - share))))


def _share(cells: Floats, counted: NDArray[np.int64]) -> float:
    return _ratio(float(cells[0] * counted[0]), float(cells @ counted))


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
