"""Keeping other changes off one study, without SQLite's write lock, which all studies share.

It is a lock on a file, so it ends with the process that holds it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from django.conf import settings
from django.core.files import locks

from reviewapp.errors import Refused
from reviewapp.studies.models import Study

_own: ContextVar[int | None] = ContextVar("reserved study", default=None)


class Reserved(Refused):
    def __init__(self) -> None:
        super().__init__(
            "A large change to this study is under way, so this one was not saved. "
            "Try it again in a minute."
        )


@contextmanager
def reserved(study: Study) -> Iterator[None]:
    with _file(study).open("ab") as file:
        locks.lock(file, locks.LOCK_EX)
        token = _own.set(study.pk)
        try:
            yield
        finally:
            _own.reset(token)


def wait_until_free(study: Study) -> None:
    """Not in a transaction, whose lock the other would be waiting for."""
    _is_free(study, locks.LOCK_SH)


def refuse_if_reserved(study: Study) -> None:
    if not _is_free(study, locks.LOCK_SH | locks.LOCK_NB):
        raise Reserved


def _is_free(study: Study, flags: int) -> bool:
    if _own.get() == study.pk or not _file(study).exists():
        return True
    with _file(study).open("ab") as file:
        return locks.lock(file, flags)


def _file(study: Study) -> Path:
    return Path(settings.DATA_DIR, f"study-{study.pk}.lock")
