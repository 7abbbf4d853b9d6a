"""Turns at the database, so that hundreds of waiting threads need only a few connections."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

MOST_AT_ONCE = 12


class _Thread(threading.local):
    has_turn = False


_turns = threading.Semaphore(MOST_AT_ONCE)
_this_thread = _Thread()


@contextmanager
def at_database() -> Iterator[None]:
    with _holding_turn(True):
        yield


@contextmanager
def away_from_database() -> Iterator[None]:
    with _holding_turn(False):
        yield


@contextmanager
def _holding_turn(wanted: bool) -> Iterator[None]:
    had = _this_thread.has_turn
    _hold(wanted)
    try:
        yield
    finally:
        _hold(had)


def _hold(wanted: bool) -> None:
    if wanted == _this_thread.has_turn:
        return
    if wanted:
        _turns.acquire()
    else:
        _turns.release()
        # PostgreSQL allows 100 by default. SQLite's cost nothing to keep.
        if connection.vendor != "sqlite" and not connection.in_atomic_block:
            connection.close()
    _this_thread.has_turn = wanted
