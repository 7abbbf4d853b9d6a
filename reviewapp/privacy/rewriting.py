"""Rewriting SQLite's file as VACUUM does, but in steps, so that it can stop for someone's save.

VACUUM makes a clean copy and loads it back, and cannot be interrupted while it loads. Here the
loading is one transaction too, so stopping at any moment leaves the database as it was.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.db import connection

from reviewapp.files.limits import MEGABYTE
from reviewapp.write_lock import give_way, is_someone_waiting

INSTRUCTIONS_AT_ONCE = 10_000
PAGES_AT_ONCE = 200
BYTES_FREED_AT_ONCE = 50 * MEGABYTE


class GaveWay(Exception):
    """Someone wanted to write, so nothing was rewritten."""


def rewrite_giving_way(file: Path) -> None:
    with (
        connection.wrap_database_errors,
        _blank_beside(file) as copy,
        closing(sqlite3.connect(file, timeout=0)) as writer,
        closing(sqlite3.connect(file)) as reader,
    ):
        try:
            writer.execute("BEGIN IMMEDIATE")  # or any heartbeat would put the copy out of date
            copied = _version(reader)
            _copy(reader, copy, unlock=writer.rollback)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_INTERRUPT")):
                raise GaveWay from None
            raise
        _load(copy, writer, _journal(file), is_current=lambda: _version(reader) == copied)


def try_to_empty_journal(file: Path, *, tries: int = 10) -> bool:
    """That shuts writers out for as long as it waits for readers, so each try waits only a moment.

    A try also fails at once while someone else's save is copying the journal into the file.
    """
    with connection.wrap_database_errors, closing(sqlite3.connect(file, timeout=0.05)) as database:
        for _ in range(tries):
            database.execute("PRAGMA wal_checkpoint(PASSIVE)")
            _shrink_journal(database, _journal(file).stat().st_size)
            is_busy, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not is_busy:
                return True
            time.sleep(0.2)
    return False


def _shrink_journal(database: sqlite3.Connection, size: int) -> None:
    """In steps, since the system takes about a second to free each gigabyte."""
    for limit in range(size - BYTES_FREED_AT_ONCE, 0, -BYTES_FREED_AT_ONCE):
        give_way()
        database.execute(f"PRAGMA journal_size_limit = {limit}")
        database.execute("PRAGMA wal_checkpoint(PASSIVE)")
        with suppress(sqlite3.OperationalError):  # the next step takes both
            database.execute("PRAGMA user_version = 0")  # the limit acts at the next write


def _copy(reader: sqlite3.Connection, copy: Path, unlock: Callable[[], None]) -> None:
    def should_stop() -> bool:
        if is_wanted := is_someone_waiting():
            unlock()  # first, since SQLite takes a while to discard a large copy
        return is_wanted

    reader.execute("PRAGMA synchronous = OFF")  # a crash only wastes the copy
    reader.set_progress_handler(should_stop, INSTRUCTIONS_AT_ONCE)
    reader.execute("VACUUM INTO ?", [str(copy)])


def _load(
    copy: Path, writer: sqlite3.Connection, journal: Path, is_current: Callable[[], bool]
) -> None:
    def after_step(status: int, remaining: int, total: int) -> None:
        if status == sqlite3.SQLITE_DONE:
            return
        has_missed_a_write = total - remaining == step and not is_current()
        if status != sqlite3.SQLITE_OK or has_missed_a_write or is_someone_waiting():
            raise GaveWay
        with journal.open("r+b") as written:  # or the next commit would wait for all of it
            os.fsync(written.fileno())

    with closing(sqlite3.connect(copy)) as clean:
        (pages,) = clean.execute("PRAGMA page_count").fetchone()
        step = min(PAGES_AT_ONCE, pages - 1)  # the first takes the lock, and must not also commit
        writer.rollback()  # SQLite loads only outside a transaction, so a write can slip in here
        clean.backup(writer, pages=step, progress=after_step, sleep=0)


def _journal(file: Path) -> Path:
    return Path(f"{file}-wal")


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA data_version").fetchone()[0])


@contextmanager
def _blank_beside(file: Path) -> Iterator[Path]:
    """Always of one name, so that the next try removes what a killed one left."""
    blank = Path(f"{file}-rewritten")
    blank.unlink(missing_ok=True)
    blank.touch(mode=0o600)
    try:
        yield blank
    finally:
        blank.unlink()
