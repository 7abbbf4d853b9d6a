"""How far apart groups lie, for a table of their characteristics."""

import math
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd


def standardised_difference(values: "pd.Series[Any]", groups: "pd.Series[Any]") -> float:
    """In standard deviations, averaged over each pair of groups. Missing values are left out.

    Categories get Yang and Dalton's (2012) distance between shares. It is infinite for groups that
    have no value in common, and NaN unless two groups have two values each.
    """
    known = values.dropna()
    if known.empty:
        return math.nan
    is_number = not isinstance(values.dtype, pd.CategoricalDtype)
    columns = known.to_frame() if is_number else pd.get_dummies(known)
    moments = [
        (own.mean().to_numpy(), np.atleast_2d(np.cov(own, rowvar=False, ddof=int(is_number))))
        for _, own in columns.astype(float).groupby(groups.reindex(known.index), observed=True)
        if len(own) > 1
    ]
    distances = [
        _distance(mean - other_mean, (spread + other_spread) / 2)
        for (mean, spread), (other_mean, other_spread) in combinations(moments, 2)
    ]
    return float(np.mean(distances)) if distances else math.nan


def _distance(difference: Any, spread: Any) -> float:
    scaled = np.linalg.pinv(spread, rcond=1e-10, hermitian=True) @ difference
    if not np.allclose(spread @ scaled, difference):
        return math.inf
    return math.sqrt(max(0, difference @ scaled))
