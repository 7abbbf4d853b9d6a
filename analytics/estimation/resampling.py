"""Drawing cases again, with replacement."""

import numpy as np
from numpy.typing import ArrayLike

from analytics.estimation.arrays import Floats


def times_drawn(rng: np.random.Generator, cases: int, *, draws: int, resamples: int) -> Floats:
    """A row for each resample, saying how often it holds each case.

    `rng.multinomial` gives the same distribution, at several times the cost.
    """
    return times_in(rng.integers(cases, size=(resamples, draws)), cases)


def times_in(draws: ArrayLike, cases: int) -> Floats:
    """How often each case is in each row of positions."""
    resamples = len(places := np.asarray(draws))
    cells = places + cases * np.arange(resamples)[:, None]
    counts = np.bincount(cells.ravel(), minlength=resamples * cases)
    return counts.reshape(resamples, cases).astype(float)
