"""Cox's model with case weights, and each case's influence on it, as R's `coxph` has them.

Ties are Efron's: each of the events at one time is a term, with their mean weight.
"""

from typing import NamedTuple

import numpy as np

from analytics.estimation.arrays import Floats
from analytics.survival.batched_cox import (
    LAST_STEP,
    LEAST_INFORMATION,
    LONGEST_STEP,
    MOST_STEPS,
    Design,
)
from analytics.survival.resamples import running_total


class _Moments(NamedTuple):
    residuals: Floats  # each case's score, for a weight of 1
    information: Floats


class WeightedCox:
    """Weights and influences are in the design's order, and coefficients on its scale."""

    def __init__(self, design: Design, weights: Floats | None = None) -> None:
        self.design, followed = design, design.followed
        self.weights = np.ones(followed.size) if weights is None else weights
        self._time = followed.seen[followed.event_places] - 1
        self._tied = np.bincount(self._time)[self._time]
        self._gone = (np.arange(len(self._time)) - followed.firsts[self._time]) / self._tied

    def fit(self) -> Floats | None:
        """The coefficients, unless one has no limit."""
        coefficients = np.zeros(self.design.width)
        for _ in range(MOST_STEPS):
            residuals, information = self._moments(coefficients)
            if np.linalg.eigvalsh(information)[0] < LEAST_INFORMATION:
                break
            step = np.linalg.solve(information, self.weights @ residuals)
            length = np.abs(step).max()
            coefficients += step / max(1, length / LONGEST_STEP)
            if length < LAST_STEP:
                return coefficients
        return None

    def influence(self, coefficients: Floats) -> Floats:
        """How far each unit of a case's weight moves the coefficients: R's unweighted `dfbeta`."""
        residuals, information = self._moments(coefficients)
        return np.asarray(residuals @ np.linalg.pinv(information, hermitian=True))

    def _moments(self, coefficients: Floats) -> _Moments:
        followed, x, time = self.design.followed, self.design.x, self._time
        events, risks = followed.event_places, np.exp(x @ coefficients)
        weighted = np.vstack([np.ones(followed.size), x.T]) * self.weights * risks
        left = followed.at_risk(weighted)[:, time]
        left -= self._gone * followed.failing(weighted)[:, time]
        means = left / left[0]  # a row of ones, and then each covariate's mean in each term
        term_weights = followed.failing(self.weights)[time] / self._tied

        def by_time(terms: Floats) -> Floats:
            return np.add.reduceat(terms, followed.firsts, axis=1)

        steps = means * term_weights / left[0]
        hazards = running_total(by_time(steps))[:, followed.seen]
        hazards[:, events] -= by_time(steps * self._gone)[:, time]
        residuals = -(risks * (x.T * hazards[0] - hazards[1:])).T
        residuals[events] += x[events] - by_time(means[1:] / self._tied)[:, time].T
        information = (x.T * self.weights * risks * hazards[0]) @ x
        return _Moments(residuals, information - (means[1:] * term_weights) @ means[1:].T)
