"""Whether SQLite's file is damaged. Knowing means reading all of it, so the answer is kept."""

import sqlite3
import threading
import time
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone
from pydantic import BaseModel, ValidationError

from reviewapp.errors import Refused
from reviewapp.files.saving import save
from reviewapp.write_lock import BUSY, gave_up_waiting

PAGE_WAITS_SECONDS = 2.0
LARGE_BYTES = 50_000_000  # a page does not wait for the check of a larger file
SLOW_CHECK_LASTS = timedelta(hours=1)
DAMAGED = "Its file is damaged. Restore the latest backup with 'chartquorum restore'."

_checking = threading.Lock()


class Check(BaseModel):
    is_damaged: bool
    at: datetime
    seconds: float = 0


def check() -> Check:
    started, last = time.monotonic(), last_check()
    # A query can trip on an index that disagrees with its table, which only the slower one sees.
    pragma = "integrity_check" if last and last.is_damaged else "quick_check"
    try:
        # A connection of its own, since an older one has sound pages in its cache.
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=20)) as database:
            is_damaged = database.execute(f"PRAGMA {pragma}(1)").fetchone() != ("ok",)
    except sqlite3.DatabaseError as error:
        if not (is_damaged := is_damage(error)):
            raise
    return _keep(
        Check(is_damaged=is_damaged, at=timezone.now(), seconds=time.monotonic() - started)
    )


def check_briefly() -> Check | None:
    """The latest answer. A check that outlasts a page's patience goes on in the background."""
    last = last_check()
    is_slow = last is not None and last.seconds > PAGE_WAITS_SECONDS
    if last and is_slow and timezone.now() - last.at < SLOW_CHECK_LASTS:
        return last
    if _checking.acquire(blocking=False):
        (thread := threading.Thread(target=_check_and_release, daemon=True)).start()
        thread.join(0 if is_slow or _is_large() else PAGE_WAITS_SECONDS)
    return last_check()


def last_check() -> Check | None:
    try:
        return Check.model_validate_json(_file().read_bytes())
    except (OSError, ValidationError):
        return None


def is_known_damaged() -> bool:
    return connection.vendor == "sqlite" and bool((last := last_check()) and last.is_damaged)


def note_if_damage(error: BaseException | None) -> None:
    if is_damage(error):
        _keep(Check(is_damaged=True, at=timezone.now()))


def forget() -> None:
    _file().unlink(missing_ok=True)


def is_damage(error: BaseException | None) -> bool:
    return sqlite_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def sqlite_code(error: BaseException | None) -> int:
    """Its primary result code, whether or not Django has wrapped it, and 0 for any other error."""
    while error and not isinstance(error, sqlite3.Error):
        error = error.__cause__
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def in_words(error: Exception) -> str:
    if is_damage(error):
        return f"The database cannot be used. {DAMAGED}"
    if gave_up_waiting(error):
        return BUSY
    if sqlite_code(error) == sqlite3.SQLITE_FULL:
        folder = Path(connection.settings_dict["NAME"]).parent
        return f"The disk of {folder}, or that of temporary files, is full. Free some space."
    return f"The database cannot be used: {error}"


def _is_large() -> bool:
    file = Path(connection.settings_dict["NAME"])
    return file.exists() and file.stat().st_size > LARGE_BYTES


def _check_and_release() -> None:
    try:
        check()
    finally:
        _checking.release()


def _keep(found: Check) -> Check:
    with suppress(Refused):  # a full disk must not hide the answer
        save(_file(), found.model_dump_json().encode())
    return found


def _file() -> Path:
    return Path(settings.DATA_DIR, "last_check.json")
