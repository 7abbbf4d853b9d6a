"""Follow-up from a landmark."""

import pandas as pd

# In months. A time that ends on the landmark must not pass it by a rounding error.
_ROUNDING = 1e-6


def from_landmark(outcome: pd.DataFrame, wait: "pd.Series[float]") -> pd.DataFrame:
    """The cases still at risk after each one's `wait`, with `months` counted from then.

    A case with no wait is kept as it is, even with a time of zero.
    """
    wait = wait.reindex(outcome.index)
    shifted = outcome.assign(months=outcome["months"] - wait)
    return shifted[(shifted["months"] > _ROUNDING) | (wait == 0)]
