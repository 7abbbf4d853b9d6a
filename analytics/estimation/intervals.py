"""95% intervals for a proportion, from a sample that may be weighted and clustered."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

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


def weighted_share(
    hits: "pd.Series[bool]", weights: "pd.Series[float]", cases: "pd.Series[str] | None" = None
) -> tuple[float, Interval]:
    """The share of `hits` with Wilson's interval. Give `cases` if one can have several items."""
    if hits.empty:
        return math.nan, NO_INTERVAL
    share = float(np.average(hits, weights=weights))
    size = effective_size(weights) if cases is None else clustered_size(hits, weights, cases)
    return share, wilson(share, size)
