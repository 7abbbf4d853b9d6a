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
    """Of the coefficients of `x`, which has a row for each case. Strata are numbered from 0."""

    def __init__(self, months: ArrayLike, events: ArrayLike, x: Floats, strata: Places) -> None:
        months, events = np.asarray(months, float), np.asarray(events, bool)
        self._strata = []
        for stratum in np.unique(strata[events]):  # one without an event says nothing
            own = strata == stratum
            followed = Followed(months[own], events[own])
            self._strata.append((followed, x[own][followed.order]))

    def at(self, coefficients: Floats, weights: tuple[Floats, Floats] | None = None) -> Moments:
        """`weights` are all the event times in order, and a weight for each."""
        parts = []
        for followed, x in self._strata:
            of_time = np.ones(len(followed.times))
            if weights is not None:
                of_time = weights[1][np.searchsorted(weights[0], followed.times)]
            parts.append(_moments(followed, x, coefficients, of_time))
        return Moments(*map(sum, zip(*parts, strict=True)))


def _moments(followed: Followed, x: Floats, coefficients: Floats, of_time: Floats) -> Moments:
    events = followed.event_places
    time = followed.seen[events] - 1
    share_gone = (np.arange(len(events)) - followed.firsts[time]) / np.bincount(time)[time]
    risks, weight = np.exp(x @ coefficients), of_time[time]
    values = np.vstack([risks, risks * x.T])
    remaining = followed.at_risk(values)[:, time] - share_gone * followed.failing(values)[:, time]
    totals, means = remaining[0], remaining[1:] / remaining[0]

    hazards = running_total(np.bincount(time, weight / totals).astype(float))[followed.seen]
    hazards[events] -= np.bincount(time, weight * share_gone / totals)[time]
    expected, observed = risks * hazards, weight @ x[events]
    return Moments(
        float(observed @ coefficients - weight @ np.log(totals)),
        observed - expected @ x,
        (x.T * expected) @ x - (means * weight) @ means.T,
    )
