"""Stopping a regex that runs away.

`re` holds the interpreter's lock while it matches, and only a signal, which only a main thread
receives, can stop it. So other threads hand their reading to processes.py. The `regex` package has
time-outs of its own, but takes 1.7 times as long over the built-in patterns.
"""

import signal
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import NoReturn, TypeVar

from extraction.values import Report

T = TypeVar("T")

# Sound patterns need a few milliseconds for a field, and under 3 seconds for a hostile megabyte.
LEAST_SECONDS = 2.0
_CHARACTERS_PER_SECOND = 100_000


class TooSlow(Exception):
    """The message says why, for the author of the pattern."""


def seconds_for(reports: Sequence[Report]) -> float:
    return LEAST_SECONDS + sum(len(report.text) for report in reports) // _CHARACTERS_PER_SECOND


def within(seconds: float, read: Callable[[], T], *, blaming: str) -> T:
    """Counts processor time, so that a busy machine fails nothing."""
    if sys.platform == "win32":  # which has no such timer
        return read()
    _listen()
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            return read()
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except TooSlow:
        raise TooSlow(
            f"{blaming} took too long on this case and was stopped. Look for a repeat inside "
            r"another, such as (?:\w+ ?)+, and give repeats a limit, such as {0,40}."
        ) from None


@cache  # setting a handler costs as much as reading a simple field
def _listen() -> None:
    def stop(*_: object) -> NoReturn:
        raise TooSlow

    signal.signal(signal.SIGVTALRM, stop)
