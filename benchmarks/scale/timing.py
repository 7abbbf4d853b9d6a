"""Timing one piece of work, in the site's process."""

import signal
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from django.db import connection
from django.db.backends.signals import connection_created
from django.dispatch import receiver

SPARE_SECONDS = 45  # by the clock, for work that waits for a program whose time is not counted

_sessions: dict[Path, float] = {}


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

    connection.ensure_connection()
    _count_session(connection)
    processor, clock = _processor_seconds(), time.perf_counter()
    try:
        with _at_most(limit), connection.execute_wrapper(counted):
            work()
    except _TooLong:
        was_stopped = True
    clock = time.perf_counter() - clock
    took = limit if was_stopped else _processor_seconds() - processor
    if was_stopped:  # at any point, such as within a transaction
        connection.close()
        connection.connect()
    return Timing(took, clock, queries, was_stopped)


@contextmanager
def noting_failure(name: str, left_out: dict[str, object]) -> Iterator[None]:
    """So that one which fails does not cost the timings of the rest."""
    try:
        yield
    except Exception as error:
        traceback.print_exc()
        left_out[name] = repr(error)


@contextmanager
def _at_most(seconds: float) -> Iterator[None]:
    """A timer on processor time would coarsen that clock, so it looks now and then."""
    until, is_over = _processor_seconds() + seconds, False
    deadline = time.monotonic() + 2 * seconds + SPARE_SECONDS

    def look(*_: object) -> None:
        nonlocal is_over
        if is_over := is_over or _processor_seconds() > until or time.monotonic() > deadline:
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
    for accounts in list(_sessions):
        with suppress(OSError):  # the session has ended
            _sessions[accounts] = int(accounts.read_text().split()[0]) / 1e9
    return time.process_time() + sum(_sessions.values())


@receiver(connection_created)
def _count_session(connection: Any, **_: object) -> None:
    """PostgreSQL's process for it is made to do all its work, and Linux says how much that is."""
    session = connection.connection
    if connection.vendor == "postgresql" and session.info.host in ("127.0.0.1", "localhost"):
        session.execute("SET max_parallel_workers_per_gather = 0")
        _sessions.setdefault(Path(f"/proc/{session.info.backend_pid}/schedstat"), 0)
