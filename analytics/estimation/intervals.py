"""95% intervals for a proportion, from a sample that may be weighted and clustered."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from analytics.estimation.arrays import Floats

TAIL = 0.025
Z = float(special.ndtri(1 - TAIL))


class Interval(NamedTuple):
    low: float
    high: float


NO_INTERVAL = Interval(math.nan, math.nan)


def t_quantile(degrees_of_freedom: int) -> float:
    return float(special.stdtrit(degrees_of_freedom, 1 - TAIL))


def wilson(proportion: float, size: float) -> Interval:
    """Wilson (1927), Journal of the American Statistical Association 22:209.

    statsmodels has this too, but is slow for a web process to import.
    """
    spread = Z**2 / size
    centre = (proportion + spread / 2) / (1 + spread)
    margin = math.sqrt(spread * proportion * (1 - proportion) + spread**2 / 4) / (1 + spread)
    return Interval(
        centre - margin if proportion > 0 else 0.0, centre + margin if proportion < 1 else 1.0
    )


def effective_size(weights: "pd.Series[float] | NDArray[np.float64]") -> float:
    """The size of an unweighted sample that is as precise. Kish (1965), Survey Sampling."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def clustered_size(
    hits: "pd.Series[bool]", weights: "pd.Series[float]", cases: "pd.Series[str]"
) -> float:
    """The number of independent items that would estimate the share of `hits` as precisely.

    Korn and Graubard (1998), Survey Methodology 24:193: p(1 - p) over the variance between cases,
    reduced for that variance's degrees of freedom. Clustering is never taken to add precision.
    With one case, or no hit or no miss, nothing shows how far the items of a case go together, so
    each case counts once.
    """
    case_weights = weights.groupby(cases, observed=True).sum()
    count = len(case_weights)
    if count == 1 or hits.nunique() == 1:
        return effective_size(case_weights)

    share = float(np.average(hits, weights=weights))
    residuals = (weights * (hits - share)).groupby(cases, observed=True).sum() / weights.sum()
    variance = float((residuals**2).sum()) * count / (count - 1)
    independent_variance = share * (1 - share) / effective_size(weights)
    size = share * (1 - share) / max(variance, independent_variance)
    return size * (Z / t_quantile(count - 1)) ** 2


def pooled_interval(hits: Floats, weights: Floats, cases: NDArray[np.intp]) -> Interval:
    """For a share of items of which a case has several. `hits` is the part of each weight that hit.

    A small sample often holds none of the few cases that are wrong throughout, and its own spread
    cannot show them. So the lower limit is that of the sample with one more case, all misses, and
    the upper with one of all hits. With an item for each case, this is Clopper and Pearson's.
    """
    case_weights = np.bincount(cases, weights).astype(float)
    case_hits, count = np.bincount(cases, hits), effective_size(case_weights)
    share = float(case_hits.sum() / case_weights.sum())
    unseen = case_weights.sum() / count

    def limit(extreme: int, tail: float) -> float:
        """Of the beta with the mean and variance of the Bayesian bootstrap over those cases."""
        totals, parts = np.append(case_weights, unseen), np.append(case_hits, extreme * unseen)
        mean = parts.sum() / totals.sum()
        variance = ((parts - mean * totals) ** 2).sum() / totals.sum() ** 2
        size = mean * (1 - mean) / variance * (count + 2) / (count + 1) - 1
        # Clustering is never taken to add precision.
        size = np.clip(size, 1, effective_size(weights) + 1)
        return float(special.betaincinv(mean * size, (1 - mean) * size, tail))

    return Interval(
        min(share, limit(0, TAIL)) if share > 0 else 0.0,
        max(share, limit(1, 1 - TAIL)) if share < 1 else 1.0,
    )


def weighted_share(
    hits: "pd.Series[bool]", weights: "pd.Series[float]", cases: "pd.Series[str] | None" = None
) -> tuple[float, Interval]:
    """The share of `hits` and its interval. Give `cases` if one can have several items."""
    if hits.empty:
        return math.nan, NO_INTERVAL
    share = float(np.average(hits, weights=weights))
    if cases is None or cases.is_unique:
        return share, wilson(share, effective_size(weights))
    whole = weights.to_numpy(float)
    return share, pooled_interval(whole * hits.to_numpy(bool), whole, pd.factorize(cases)[0])
