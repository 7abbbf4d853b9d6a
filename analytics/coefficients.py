"""Chance-corrected agreement between raters.

`counts[i, k]` is the number of raters who put item `i` in category `k`. There is a column for every
category that was allowed, used or not, and every item has at least one rating. Items rated once
inform the categories' shares but not the observed agreement, as in Gwet's Handbook of Inter-Rater
Reliability (4th edition, 2014). What the ratings leave undefined is NaN.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from analytics.estimation.arrays import Floats
from analytics.estimation.intervals import NO_INTERVAL, TAIL, Interval, t_quantile
from analytics.estimation.resampling import times_drawn

Counts = NDArray[np.int64]

RESAMPLES = 10_000
# Resamples are drawn in batches so that memory stays small for a large round.
BATCH = 100
# A spread below this is rounding error.
NEGLIGIBLE = 1e-12


class Estimate(NamedTuple):
    value: float
    se: float
    interval: Interval
    p_value: float


def observed_agreement(counts: Counts) -> float:
    """The share of pairs of raters who agree, averaged over the items that have a pair."""
    paired = _has_pair(counts)
    return float(_agreeing_pairs(counts)[paired].mean()) if paired.any() else math.nan


def category_shares(counts: Counts) -> Floats:
    """How often each category was chosen, with every item counting equally."""
    if not len(counts):
        return np.full(counts.shape[1], np.nan)
    return np.asarray(_shares(counts).mean(axis=0))


def fleiss_kappa(counts: Counts) -> float:
    """Fleiss (1971), Psychological Bulletin 76:378. Undefined if only one category was used."""
    return float(fleiss_of(fleiss_terms(counts).sum(axis=0)))


def fleiss_terms(counts: Counts) -> Floats:
    """A row for each item. A coefficient depends only on their sums, so resampling is a product."""
    return np.column_stack([_agreeing_pairs(counts), _has_pair(counts), _shares(counts)])


def fleiss_of(sums: Floats) -> Floats:
    """From sums of `fleiss_terms`, along the last axis."""
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = sums[..., 2:] / sums[..., 2:].sum(axis=-1, keepdims=True)
        return _beyond_chance(sums[..., 0] / sums[..., 1], (shares**2).sum(axis=-1))


def cohen_terms(one: ArrayLike, other: ArrayLike, categories: int) -> Floats:
    """As `fleiss_terms`, from two raters' categories. A negative one is missing."""
    first, second = np.asarray(one)[:, None], np.asarray(other)[:, None]
    codes = np.arange(categories)
    both_rated = (first >= 0) & (second >= 0)
    terms = np.hstack([first == second, both_rated, first == codes, second == codes])
    return (terms & both_rated).astype(float)


def cohen_of(sums: Floats) -> Floats:
    """Cohen (1960), Educational and Psychological Measurement 20:37, from sums of its terms."""
    first, second = np.split(sums[..., 2:], 2, axis=-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        chance = (first * second).sum(axis=-1) / sums[..., 1] ** 2
        return _beyond_chance(sums[..., 0] / sums[..., 1], chance)


def gwet_ac1(counts: Counts) -> Estimate:
    """AC1 with its standard error, t interval and two-sided p, for independent items.

    Gwet (2008), British Journal of Mathematical and Statistical Psychology 61:29.
    """
    items, categories = counts.shape
    shares = category_shares(counts)
    chance = float(_gwet_chance(shares))
    ac1 = (observed_agreement(counts) - chance) / (1 - chance)
    if items < 2 or math.isnan(ac1):
        return Estimate(ac1, math.nan, NO_INTERVAL, math.nan)

    paired = _has_pair(counts)
    item_agreement = (_agreeing_pairs(counts) - chance * paired) / paired.mean()
    item_chance = _shares(counts) @ (1 - shares) / (categories - 1)
    linearised = (item_agreement - 2 * (1 - ac1) * (item_chance - chance)) / (1 - chance)
    se = float(linearised.std(ddof=1)) / math.sqrt(items)
    if se < NEGLIGIBLE:
        return Estimate(ac1, 0.0, Interval(ac1, ac1), math.nan)

    margin = t_quantile(items - 1) * se
    p_value = 2 * float(special.stdtr(items - 1, -abs(ac1) / se))
    return Estimate(ac1, se, Interval(max(ac1 - margin, -1.0), min(ac1 + margin, 1.0)), p_value)


def resampled_ac1_intervals(
    parts: Sequence[tuple[Counts, ArrayLike]], *, seed: int
) -> list[Interval]:
    """Percentile intervals of AC1 when whole cases are resampled. A part is some items' counts, and
    the case that owns each item.

    The cluster bootstrap of Field and Welsh (2007), Journal of the Royal Statistical Society B
    69:369. A part's interval does not depend on the others. Drawing takes nearly all the time, so
    parts with equally many cases share it.
    """
    totals = [_by_case(fleiss_terms(counts), cases) for counts, cases in parts]
    intervals = [NO_INTERVAL] * len(parts)
    for cases in set(map(len, totals)) - {0, 1}:
        alike = [place for place, own in enumerate(totals) if len(own) == cases]
        side_by_side = np.hstack([totals[place] for place in alike])
        rng = np.random.default_rng(seed)
        sums = np.vstack(
            [
                times_drawn(rng, cases, draws=cases, resamples=BATCH) @ side_by_side
                for _ in range(RESAMPLES // BATCH)
            ]
        )
        for place, own in zip(alike, np.hsplit(sums, len(alike)), strict=True):
            intervals[place] = _percentiles_of_ac1(own)
    return intervals


def _by_case(terms: Floats, cases: ArrayLike) -> Floats:
    case_of_item, _ = pd.factorize(np.asarray(cases), sort=True)
    return np.column_stack([np.bincount(case_of_item, term) for term in terms.T])


def _percentiles_of_ac1(sums: Floats) -> Interval:
    """From each resample's sums of `fleiss_terms`."""
    sums = sums[sums[:, 1] > 0]
    if not len(sums):
        return NO_INTERVAL
    agreeing, paired, shares = sums[:, 0], sums[:, 1], sums[:, 2:]
    chance = _gwet_chance(shares / shares.sum(axis=1, keepdims=True))
    low, high = np.quantile((agreeing / paired - chance) / (1 - chance), [TAIL, 1 - TAIL])
    return Interval(float(low), float(high))


def _beyond_chance(observed: Floats, chance: Floats) -> Floats:
    return np.where(chance < 1 - NEGLIGIBLE, (observed - chance) / (1 - chance), np.nan)


def _has_pair(counts: Counts) -> NDArray[np.bool_]:
    return np.asarray(counts.sum(axis=1) >= 2)


def _agreeing_pairs(counts: Counts) -> Floats:
    """For each item, the share of its pairs of raters who agree; 0 where it has no pair."""
    raters = counts.sum(axis=1)
    return np.asarray((counts * (counts - 1)).sum(axis=1) / np.maximum(raters * (raters - 1), 1))


def _shares(counts: Counts) -> Floats:
    return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))


def _gwet_chance(shares: Floats) -> Floats:
    return np.asarray((shares * (1 - shares)).sum(axis=-1) / (shares.shape[-1] - 1))
