"""The chance that a value is wrong: a logistic model that starts from given weights and learns.

Each weight has a normal prior, so with nothing checked the risks are the starting ones, and a few
checks move them only a little. The posterior is Laplace's approximation, found by Newton's method.
A row of a design stands for all the values that look alike.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
_DRAWS = 1000
_MOST_STEPS = 100
_SETTLED = 1e-8


class Forecast(NamedTuple):
    """A count of errors, with its 95% interval."""

    expected: float
    low: int
    high: int


@dataclass(frozen=True)
class RiskModel:
    weights: Array
    covariance: Array

    def risks(self, design: Array) -> Array:
        return _chance(design @ self.weights)

    def forecast(self, design: Array, counts: NDArray[np.int64]) -> Forecast:
        """The interval allows for doubt about the weights as well as for chance."""
        generator = np.random.default_rng(0)
        drawn = generator.multivariate_normal(
            self.weights, self.covariance, _DRAWS, method="cholesky"
        )
        errors = generator.binomial(counts, _chance(drawn @ design.T)).sum(axis=1)
        low, high = np.quantile(errors, [0.025, 0.975], method="nearest")
        return Forecast(float(self.risks(design) @ counts), int(low), int(high))


def fit(design: Array, wrong: Array, checked: Array, *, start: Array, spread: Array) -> RiskModel:
    """`wrong` of each row's `checked` values were wrong. `spread` is each prior's deviation."""
    precision = spread**-2.0

    def loss(weights: Array) -> float:
        odds = design @ weights
        misfit = checked @ np.logaddexp(0, odds) - wrong @ odds
        return float(misfit + precision @ (weights - start) ** 2 / 2)

    weights = start
    for _ in range(_MOST_STEPS):
        risks = _chance(design @ weights)
        slope = design.T @ (checked * risks - wrong) + precision * (weights - start)
        curvature = (design.T * (checked * risks * (1 - risks))) @ design + np.diag(precision)
        step = np.linalg.solve(curvature, slope)
        # A whole step overshoots where the checks are far from what the start expects.
        while np.abs(step).max() > _SETTLED and loss(weights - step) > loss(weights):
            step /= 2
        if np.abs(step).max() <= _SETTLED:
            break
        weights = weights - step
    return RiskModel(weights, np.linalg.inv(curvature).astype(np.float64))


def _chance(odds: Array) -> Array:
    """From log odds, without overflow."""
    return np.asarray(np.exp(-np.logaddexp(0, -odds)))
