"""One Cox model's partial likelihood, with Efron's ties and a baseline hazard for each stratum."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from analytics.estimation.arrays import Floats
from analytics.survival.resamples import Followed, Places, running_total


class Moments(NamedTuple):
    likelihood: float  # log partial
    score: Floats
    information: Floats


class Likelihood:
    """Of the coefficients of `x`, which has a row for each case. Strata are numbered from 0.

    With `case_weights`, each of the events at one time has their mean weight, as in R's `coxph`.
    """

    def __init__(
        self,
        months: ArrayLike,
        events: ArrayLike,
        x: Floats,
        strata: Places,
        case_weights: ArrayLike | None = None,
    ) -> None:
        months, events = np.asarray(months, float), np.asarray(events, bool)
        weights = np.ones(len(x)) if case_weights is None else np.asarray(case_weights, float)
        self._shape, self._strata = x.shape, []
        for stratum in np.unique(strata[events]):  # one without an event says nothing
            own = np.flatnonzero(strata == stratum)
            followed = Followed(months[own], events[own])
            cases = own[followed.order]
            self._strata.append(_Stratum(followed, cases, x[cases], weights[cases]))

    def at(self, coefficients: Floats, weights: tuple[Floats, Floats] | None = None) -> Moments:
        """`weights` are all the event times in order, and a weight for each."""
        parts = []
        for stratum in self._strata:
            of_time = np.ones(len(stratum.followed.times))
            if weights is not None:
                of_time = weights[1][np.searchsorted(weights[0], stratum.followed.times)]
            parts.append(stratum.moments(coefficients, of_time))
        return Moments._make(map(sum, zip(*parts, strict=True)))

    def influence(self, coefficients: Floats) -> Floats:
        """How far each unit of a case's weight moves the coefficients: R's unweighted `dfbeta`."""
        scores = np.zeros(self._shape)
        for stratum in self._strata:
            scores[stratum.cases] = stratum.scores(coefficients)
        return np.asarray(scores @ np.linalg.pinv(self.at(coefficients).information))


class _Stratum:
    """Efron's likelihood has a term for each event. Arrays are in the order of `followed`."""

    def __init__(self, followed: Followed, cases: Places, x: Floats, weights: Floats) -> None:
        self.followed, self.cases, self._x, self._weights = followed, cases, x, weights
        self._time = time = followed.seen[followed.event_places] - 1
        self._tied = np.bincount(time)[time]
        self._share_gone = (np.arange(len(time)) - followed.firsts[time]) / self._tied
        self._term_weights = followed.failing(weights)[time] / self._tied

    def moments(self, coefficients: Floats, of_time: Floats) -> Moments:
        x, events = self._x, self.followed.event_places
        risks, weight = np.exp(x @ coefficients), of_time[self._time] * self._term_weights
        totals, means = self._risk_sets(risks)
        expected = self._weights * risks * self._accrued(weight / totals)
        observed = (of_time[self._time] * self._weights[events]) @ x[events]
        return Moments(
            float(observed @ coefficients - weight @ np.log(totals)),
            observed - expected @ x,
            (x.T * expected) @ x - (means * weight) @ means.T,
        )

    def scores(self, coefficients: Floats) -> Floats:
        """Each case's part in the score, for a weight of 1."""
        x, events = self._x, self.followed.event_places
        risks = np.exp(x @ coefficients)
        totals, means = self._risk_sets(risks)
        steps = self._term_weights / totals
        scores = (risks * (self._accrued(means * steps) - x.T * self._accrued(steps))).T
        scores[events] += x[events] - self._by_time(means / self._tied)[:, self._time].T
        return np.asarray(scores)

    def _risk_sets(self, risks: Floats) -> tuple[Floats, Floats]:
        """Each term's total risk, and its mean of each covariate."""
        values = np.vstack([risks, risks * self._x.T]) * self._weights
        remaining = self.followed.at_risk(values)[:, self._time]
        remaining -= self._share_gone * self.followed.failing(values)[:, self._time]
        return remaining[0], remaining[1:] / remaining[0]

    def _accrued(self, steps: Floats) -> Floats:
        """For each case, the sum over the terms in which it was at risk."""
        followed = self.followed
        sums = running_total(self._by_time(steps))[..., followed.seen]
        sums[..., followed.event_places] -= self._by_time(steps * self._share_gone)[..., self._time]
        return sums

    def _by_time(self, terms: Floats) -> Floats:
        return np.add.reduceat(terms, self.followed.firsts, axis=-1)
