"""Timing one piece of work, in the site's process."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from django.db import connection


class Timing(NamedTuple):
    processor: float  # seconds, of this process and of PostgreSQL if that is on this machine
    clock: float
    queries: int
    was_stopped: bool = False
    shows_progress: bool = False


class _TooLong(KeyboardInterrupt):
    """The product does not take that for its own failure, and psycopg cancels its query."""


def timed(work: Callable[[], object], limit: float) -> Timing:
    """It is stopped after `limit` seconds of processor time."""
    queries, was_stopped = 0, False

    def counted(execute: Callable[..., Any], *arguments: Any) -> Any:
        nonlocal queries
        queries += 1
        return execute(*arguments)

    processor, clock = _processor_seconds(), time.perf_counter()
    try:
        with _at_most(limit), connection.execute_wrapper(counted):
            work()
    except _TooLong:
        was_stopped = True
    clock = time.perf_counter() - clock
    took = limit if was_stopped else _processor_seconds() - processor
    return Timing(took, clock, queries, was_stopped)


@contextmanager
def _at_most(seconds: float) -> Iterator[None]:
    """A timer on processor time would coarsen that clock, so it looks now and then."""
    until, is_over = _processor_seconds() + seconds, False

    def look(*_: object) -> None:
        nonlocal is_over
        if is_over := is_over or _processor_seconds() > until:
            raise _TooLong

    signal.signal(signal.SIGALRM, look)
    signal.setitimer(signal.ITIMER_REAL, min(seconds, 1), 0.2)
    try:
        yield
    except Exception:
        if not is_over:  # being stopped within a query breaks whatever cleans up
            raise
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    if is_over:
        raise _TooLong


def _processor_seconds() -> float:
    seconds = time.process_time()
    if connection.vendor == "postgresql":
        connection.ensure_connection()
        with suppress(OSError):
            seconds += int(_accounts_of(connection.connection).read_text().split()[0]) / 1e9
    return seconds


@cache
def _accounts_of(session: Any) -> Path:
    """Linux's, of the server's process for this session, which is made to do all the work."""
    if session.info.host not in ("127.0.0.1", "localhost"):
        raise OSError("The server is on another machine.")
    session.execute("SET max_parallel_workers_per_gather = 0")
    return Path(f"/proc/{session.info.backend_pid}/schedstat")
