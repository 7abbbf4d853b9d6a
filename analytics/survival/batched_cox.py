"""Cox's model with Efron's ties, fitted to many resamples at once by Newton's method.

A case that was drawn m times is m tied events, which a case weight is not.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analytics.estimation.arrays import Floats
from analytics.survival.resamples import Followed, running_total

MOST_STEPS = 25
# In standard deviations. The error that such a step leaves is about its square.
LAST_STEP = 1e-4
LONGEST_STEP = 1.0
LEAST_INFORMATION = 1e-6


class Design:
    """The covariates, standardised and in the order of the cases."""

    def __init__(self, followed: Followed, covariates: Floats) -> None:
        self.followed = followed
        self.scale: Floats = covariates.std(axis=0)
        self.x = ((covariates - covariates.mean(axis=0)) / self.scale)[followed.order]
        self.width = self.x.shape[1]
        self.products = (self.x[:, :, None] * self.x[:, None, :]).reshape(followed.size, -1)
        # Cases that are alike get the very same risk, so that rounding never breaks their tie.
        self.patterns, pattern_of = np.unique(self.x, axis=0, return_inverse=True)
        self.pattern_of = pattern_of.ravel()

    def risks(self, coefficients: Floats) -> Floats:
        return np.asarray(np.exp(coefficients @ self.patterns.T).take(self.pattern_of, axis=1))

    def baseline(self, coefficients: Floats, counts: Floats) -> Floats:
        """Breslow's cumulative hazard after 0, 1, 2, ... event times."""
        return self.followed.hazard(counts, self.risks(coefficients))

    def risk_sums(self, risks: Floats) -> tuple[Floats, Floats]:
        """The sums of risk, then of risk times each covariate: at risk, and failing.

        Their axes are those 1 + `width` sums, the resamples and the event times.
        """
        sums = (self._summing @ risks.T).reshape(2, 1 + self.width, -1, len(risks))
        leaving, failing = np.ascontiguousarray(sums.swapaxes(2, 3))
        np.cumsum(leaving[..., ::-1], axis=-1, out=leaving[..., ::-1])
        return leaving, failing

    @cached_property
    def _summing(self) -> sparse.csr_matrix:
        """Sums the cases by their last event time, and then the events alone, in one product."""
        followed, times = self.followed, len(self.followed.times)
        values = np.vstack([np.ones(followed.size), self.x.T])
        values = np.vstack([values, values * followed.events]) * (followed.seen > 0)
        kinds, cases = values.nonzero()
        places = kinds * times + followed.seen[cases] - 1, cases
        return sparse.csr_matrix(
            (values[kinds, cases], places), (len(values) * times, followed.size)
        )


class Fits(NamedTuple):
    coefficients: Floats  # of the standardised covariates
    likelihoods: Floats  # log partial, less any penalty
    converged: NDArray[np.bool_]


class _Terms(NamedTuple):
    """Efron's likelihood has a term for each event. Resamples with fewer are padded."""

    time: NDArray[np.intp]
    share_gone: Floats  # of the events at that time
    is_real: Floats


def fit_resamples(design: Design, counts: Floats, start: Floats, penalizer: float = 0) -> Fits:
    """`penalizer` is lifelines': a ridge on coefficients that each resample standardises anew."""
    terms, sizes = _terms(design.followed, counts), counts.sum(axis=1, keepdims=True)
    squares = counts @ design.x**2 - (counts @ design.x) ** 2 / sizes
    ridge = penalizer * sizes * squares / (sizes - 1)
    coefficients = np.broadcast_to(start, ridge.shape).copy()
    likelihoods, converged = np.full(len(counts), np.nan), np.zeros(len(counts), bool)
    going, identity = np.arange(len(counts)), np.eye(design.width)
    for _ in range(MOST_STEPS):
        now, pull = coefficients[going], ridge[going]
        own = _Terms(*(part[going] for part in terms))
        with np.errstate(all="ignore"):  # a resample that runs off to infinity is dropped below
            likelihood, score, information = _moments(design, counts[going], own, now)
        score, information = score - pull * now, information + pull[:, :, None] * identity
        sound = np.isfinite(information).all(axis=(1, 2)) & np.isfinite(likelihood)
        sound[sound] = np.linalg.eigvalsh(information[sound])[:, 0] > LEAST_INFORMATION
        going, now, pull, score = going[sound], now[sound], pull[sound], score[sound]
        step = np.linalg.solve(information[sound], score[:, :, None])[:, :, 0]
        length = np.abs(step).max(axis=1)
        coefficients[going] += step / np.maximum(1, length / LONGEST_STEP)[:, None]
        gain = (score * step - pull * now**2).sum(axis=1) / 2
        likelihoods[going] = likelihood[sound] + gain
        converged[going[length < LAST_STEP]] = True
        going = going[length >= LAST_STEP]
        if not len(going):
            break
    return Fits(coefficients, likelihoods, converged)


def _terms(followed: Followed, counts: Floats) -> _Terms:
    failing = followed.failing(counts).astype(np.intp)
    totals, flat = failing.sum(axis=1), failing.ravel()
    is_real = np.arange(max(1, totals.max())) < totals[:, None]
    cells = np.repeat(np.arange(flat.size), flat)
    time, share_gone = np.zeros(is_real.shape, np.intp), np.zeros(is_real.shape)
    time[is_real] = cells % failing.shape[1]
    share_gone[is_real] = (np.arange(len(cells)) - (flat.cumsum() - flat)[cells]) / flat[cells]
    return _Terms(time, share_gone, is_real.astype(float))


def _moments(
    design: Design, counts: Floats, terms: _Terms, coefficients: Floats
) -> tuple[Floats, Floats, Floats]:
    """The log partial likelihood, its gradient and its information."""
    followed, x, events = design.followed, design.x, design.followed.event_places
    resamples, times = len(counts), len(followed.times)
    cells = terms.time + times * np.arange(resamples)[:, None]

    def by_time(values: Floats) -> Floats:
        sums = np.bincount(cells.ravel(), values.ravel(), resamples * times)
        return np.asarray(sums.reshape(resamples, times), float)

    risks = counts * np.exp(coefficients @ x.T)
    at_risk, failing = (
        sums.reshape(len(sums), -1).take(cells, axis=1) for sums in design.risk_sums(risks)
    )
    failing *= terms.share_gone
    remaining = np.subtract(at_risk, failing, out=at_risk)
    totals = np.where(terms.is_real, remaining[0], 1.0)
    own_time = followed.seen[events] - 1
    observed = counts.take(events, axis=1) @ x[events]

    # Summing each case's hazard first spares a matrix for each risk set.
    hazards = running_total(by_time(terms.is_real / totals)).take(followed.seen, axis=1)
    hazards[:, events] -= by_time(terms.share_gone / totals).take(own_time, axis=1)
    expected = risks * hazards
    means = (remaining[1:] / totals).swapaxes(0, 1)
    information = (expected @ design.products).reshape(resamples, design.width, design.width)
    information -= (means * terms.is_real[:, None]) @ means.swapaxes(1, 2)
    likelihood = (observed * coefficients).sum(axis=1) - np.log(totals).sum(axis=1)
    return likelihood, observed - expected @ x, information
