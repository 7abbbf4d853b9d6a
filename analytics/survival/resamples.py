"""Many resamples of one cohort at once.

A resample is a row of *counts*: how often it holds each case. Arrays have the resamples first and
the cases last, in the order of `Followed`.
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analytics.estimation.arrays import Floats
from analytics.estimation.resampling import times_in

Places = NDArray[np.intp]


class Followed:
    """Cases sorted by time. At one time, events come before censorings."""

    def __init__(self, months: ArrayLike, events: ArrayLike) -> None:
        months, events = np.asarray(months, float), np.asarray(events, bool)
        self.order = np.lexsort((~events, months))
        self.months, self.events = months[self.order], events[self.order]
        self.size = len(self.order)
        self.event_places = np.flatnonzero(self.events)
        # For each time with an event: where it starts among the events, and among all cases.
        self.times, self.firsts = np.unique(self.months[self.events], return_index=True)
        self.starts = self.event_places[self.firsts]
        # For each case, how many of those times it was at risk at.
        self.seen = np.searchsorted(self.times, self.months, side="right")

    def at_risk(self, values: Floats) -> Floats:
        """For each event time, the sum over the cases that reached it."""
        between = np.add.reduceat(values, self.starts, axis=-1)
        return np.asarray(between[..., ::-1].cumsum(axis=-1)[..., ::-1])

    def failing(self, values: Floats) -> Floats:
        """For each event time, the sum over its events."""
        return np.add.reduceat(values.take(self.event_places, axis=-1), self.firsts, axis=-1)

    def hazard(self, counts: Floats, risks: Floats) -> Floats:
        """Breslow's cumulative hazard after 0, 1, 2, ... event times."""
        return running_total(ratio(self.failing(counts), self.at_risk(counts * risks)))

    def counts_of(self, draws: ArrayLike) -> Floats:
        """From rows of positions among the cases as they were given."""
        return np.asarray(times_in(draws, self.size).take(self.order, axis=1))

    @cached_property
    def once(self) -> Floats:
        """The counts of the cohort itself."""
        return np.ones((1, self.size))


def running_total(steps: Floats) -> Floats:
    """The sums of the first 0, 1, 2, ... along the last axis."""
    return np.concatenate([np.zeros((*steps.shape[:-1], 1)), steps.cumsum(axis=-1)], axis=-1)


def ratio(part: Floats, whole: Floats) -> Floats:
    """0 where the whole is, since nobody is left there."""
    return np.divide(part, whole, out=np.zeros(np.broadcast(part, whole).shape), where=whole > 0)
