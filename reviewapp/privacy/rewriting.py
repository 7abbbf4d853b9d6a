"""Rewriting SQLite's file after an erasure.

SQLite zeroes a deleted row, but not the copies that it left when it moved the row before. Only
VACUUM removes those, and it shuts out every writer. So a large file waits for a quiet moment.
"""

import sqlite3
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import OperationalError, connection
from django.utils import timezone

from reviewapp import data_directory
from reviewapp.access.actors import SYSTEM, Actor
from reviewapp.audit.models import Event
from reviewapp.files.limits import MEGABYTE

QUICK_BYTES = 20 * MEGABYTE
QUIET = timedelta(minutes=5)
STILL_OWED = (
    "People are at work, so the database's file will be rewritten once nobody has been for five "
    "minutes. Until then its unused space may hold pieces of the case."
)


def rewrite_file(actor: Actor, *, may_wait: bool = True) -> None:
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with data_directory.locked("rewrite"):
        _marker().touch()
        if may_wait and _file().stat().st_size > QUICK_BYTES and _are_others_at_work(actor):
            _try_to_empty_journal()
            return
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the journal holds the old pages
            is_busy, _, _ = cursor.fetchone()
        if is_busy:
            raise OperationalError("another program is still reading it")
        _marker().unlink()


def is_rewrite_owed() -> bool:
    return _marker().exists()


def rewrite_if_owed() -> None:
    """For the sweep. A try that fails, or finds people at work, is not repeated at once."""
    if is_rewrite_owed() and time.time() - _marker().stat().st_mtime > QUIET.total_seconds() / 5:
        rewrite_file(SYSTEM)


def _are_others_at_work(actor: Actor) -> bool:
    latest = Event.objects.order_by("-pk").values_list("at", "actor", "account_id")[:1000]
    since = timezone.now() - QUIET
    return any(
        account and at > since and name != actor.get_username() for at, name, account in latest
    )


def _try_to_empty_journal() -> None:
    """That shuts writers out for as long as it waits for readers, so it waits only a moment."""
    with (
        connection.wrap_database_errors,
        closing(sqlite3.connect(_file(), timeout=0.05)) as database,
    ):
        for _ in range(10):
            database.execute("PRAGMA wal_checkpoint(PASSIVE)")
            is_busy, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not is_busy:
                return
            time.sleep(0.2)


def _file() -> Path:
    return Path(connection.settings_dict["NAME"])


def _marker() -> Path:
    return Path(settings.DATA_DIR, "rewrite-owed")
