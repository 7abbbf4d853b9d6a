"""SQLite has one write lock, and no queue for it: a writer that finds it taken sleeps and retries.

One that writes batch after batch would take it again before any sleeper woke. So writers mark a
file while they wait, and a long write looks at that between its batches. The worker marks a file
of its own, since nobody is watching its writes.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files import locks
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper

BUSY = (
    "The database was busy with someone else's large change, so that step was not saved. "
    "Try it again in a minute."
)
LONGEST_SLEEP = 0.1  # SQLite's, between two tries
ROOMY_KB = 64_000
_WRITES = ("BEGIN", "INSERT", "UPDATE", "DELETE")
_SOMEONE, _WORKER = "writers.lock", "worker-writes.lock"
_own_room = _SOMEONE


def write_as_worker() -> None:
    global _own_room
    _own_room = _WORKER


def announce_writes(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """For each new connection."""
    if connection.vendor == "sqlite" and _announced not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _announced)


def give_way() -> None:
    """Let those who are waiting for the lock have it first."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    until = time.monotonic() + LONGEST_SLEEP
    while (is_someone_waiting() or _is_occupied(_WORKER)) and time.monotonic() < until:
        time.sleep(0.002)


def is_someone_waiting() -> bool:
    return _is_occupied(_SOMEONE)


@contextmanager
def roomy_cache() -> Iterator[None]:
    """For a large transaction. In SQLite's usual 2 MB, it writes an index's pages over and over."""
    if connection.vendor != "sqlite":
        yield
        return
    connection.ensure_connection()
    pragma = connection.connection.execute
    (usual,) = pragma("PRAGMA cache_size").fetchone()
    pragma(f"PRAGMA cache_size = -{ROOMY_KB}")
    try:
        yield
    finally:
        pragma(f"PRAGMA cache_size = {usual}")


def gave_up_waiting(error: BaseException | None) -> bool:
    """Whether that is what lies behind an error."""
    while error and not getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
        error = error.__cause__ or error.__context__
    return error is not None


def _announced(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
    if context["connection"].in_atomic_block or not sql.startswith(_WRITES):
        return execute(sql, params, many, context)
    with _waiting_room(_own_room) as room:
        locks.lock(room, locks.LOCK_SH)
        return execute(sql, params, many, context)


def _is_occupied(name: str) -> bool:
    with _waiting_room(name) as room:
        return not locks.lock(room, locks.LOCK_EX | locks.LOCK_NB)


def _waiting_room(name: str) -> IO[bytes]:
    return Path(settings.DATA_DIR, name).open("a+b", buffering=0)
