"""A case's time to an endpoint, as it is stored, and what ended it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from reviewapp.cohorts.outcomes.mapping import DEATH, Unit, means_death

EVENT = "event"  # of an endpoint whose file does not say which
_ROUNDING = 2 * Unit.DAYS.months  # as of a time in tenths of a month


class Time(NamedTuple):
    """Stored as a list. Release 0.1.0 stored the first three parts."""

    months: float
    event: bool
    date: str | None = None  # of the event
    # A file of dates gives these two. Death can end a time without being its event.
    ended_by: str | None = None
    start: str | None = None

    @property
    def is_cut_short(self) -> bool:
        """Whether death came first, where it is not part of the endpoint."""
        return self.ended_by == DEATH and not self.event


def time_of(endpoints: Mapping[str, Any], name: str) -> Time | None:
    """None if the case lacks that endpoint, or was set aside for it.

    A file of times does not say what ended each, but the case's OS shows whether death did.
    """
    if not isinstance(stored := endpoints.get(name), list):
        return None
    time = Time(*stored)
    if time.start:
        return time
    if time.event:
        return time._replace(ended_by=DEATH if means_death(name) else EVENT)
    lives = [endpoints[key] for key in endpoints if means_death(key)]
    has_died = any(
        life.event and life.months < time.months + _ROUNDING
        for life in (Time(*stored) for stored in lives if isinstance(stored, list))
    )
    return time._replace(ended_by=DEATH if has_died else None)
