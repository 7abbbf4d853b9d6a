"""Finishing an erasure, by clearing the space in which the database kept the rows.

SQLite zeroes a deleted row, but not the copies that it left when it moved the row before. Only
rewriting the file removes those, and it shuts out every writer. So a large file waits for a quiet
moment and gives way to whoever comes, though not past a deadline. What is owed is stored with the
erasure, so no crash forgets it.
"""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from django.db import OperationalError, connection, transaction
from django.db.models import Min, QuerySet
from django.utils import timezone

from reviewapp import data_directory
from reviewapp.access.actors import SYSTEM, Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.audit.models import Event
from reviewapp.bulk import batches
from reviewapp.errors import Refused
from reviewapp.files.limits import MEGABYTE
from reviewapp.privacy.rewriting import GaveWay, rewrite_giving_way, try_to_empty_journal
from reviewapp.studies.long_writes import clear_leftovers
from reviewapp.studies.models import Erasure, Study
from reviewapp.studies.permissions import require

QUICK_BYTES = 20 * MEGABYTE
QUIET = timedelta(minutes=5)
LONGEST_WAIT = timedelta(hours=24)  # so that a night comes first
BETWEEN_TRIES = timedelta(hours=1)  # since one that fails can hold others up too
PATIENT_TRIES = 240  # about a minute

logger = logging.getLogger(__name__)


def unfinished() -> QuerySet[Erasure]:
    return Erasure.objects.filter(finished_at=None)


def deadline() -> datetime | None:
    """When the worker stops waiting for a quiet moment. None if every erasure is finished."""
    first: datetime | None = unfinished().aggregate(first=Min("made_at"))["first"]
    return first and first + LONGEST_WAIT


def has_failed() -> bool:
    return unfinished().exclude(failed_at=None).exists()


def holds_others_up() -> bool:
    return connection.vendor == "sqlite"


def finish_now(*, actor: Actor, study: Study) -> None:
    """Those of other studies too, since they share the database."""
    require(actor, Permission.MANAGE, study)
    _finish(actor, gives_way=False)


def finish_unless_busy(actor: Actor) -> None:
    """For whoever has just erased a case."""
    if not _finish_if_quiet(actor):
        with suppress(OperationalError):  # finishing does both again
            clear_leftovers()
            try_to_empty_journal(_file())


def finish_when_due() -> None:
    """For the sweep."""
    has_just_failed = unfinished().filter(failed_at__gt=timezone.now() - BETWEEN_TRIES)
    if unfinished().exists() and not has_just_failed.exists():
        try:
            _finish_if_quiet(SYSTEM)
        except Refused as failure:  # its cause is the database's own, and quotes no row
            logger.error("%s", failure)


def _finish_if_quiet(actor: Actor) -> bool:
    is_long = holds_others_up() and _file().stat().st_size > QUICK_BYTES
    is_early = (due := deadline()) is not None and timezone.now() < due
    gives_way = is_long and is_early
    if gives_way and _are_others_at_work(actor):
        return False
    try:
        _finish(actor, gives_way=gives_way)
    except GaveWay:
        return False
    return True


def _are_others_at_work(actor: Actor) -> bool:
    latest = Event.objects.order_by("-pk").values_list("at", "actor", "account_id")[:1000]
    since = timezone.now() - QUIET
    return any(
        account and at > since and name != actor.get_username() for at, name, account in latest
    )


def _finish(actor: Actor, *, gives_way: bool) -> None:
    with data_directory.locked("rewrite"):
        # Read first: one that is made meanwhile can come too late for this pass.
        owed = dict(unfinished().values_list("pk", "study"))
        if not owed:
            return
        try:
            clear_leftovers()  # of the long writes that they overtook
            if connection.in_atomic_block:  # neither database can vacuum there
                return
            _vacuum(gives_way=gives_way)
        except (OperationalError, OSError) as error:
            with suppress(OperationalError):
                unfinished().update(failed_at=timezone.now())
            raise Refused(
                "The case's data is deleted, but the erasure is not finished, and pieces may "
                f"remain in the database's unused space: {error}. It is tried again every hour."
            ) from None
        with transaction.atomic():
            for marks in batches(owed):
                Erasure.objects.filter(pk__in=marks).update(finished_at=timezone.now())
            for study_id in set(filter(None, owed.values())):
                record(actor, "erasure.finish", study_id)


def _vacuum(*, gives_way: bool) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # ANALYZE too, since the planner's statistics hold samples of each column's values.
            tables = map(connection.ops.quote_name, connection.introspection.table_names())
            cursor.execute(f"VACUUM (ANALYZE) {', '.join(tables)}")
            return
        if gives_way:
            rewrite_giving_way(_file())
        else:
            cursor.execute("VACUUM")
    if not try_to_empty_journal(_file(), tries=PATIENT_TRIES):  # it holds the old pages
        raise OperationalError("another program is still reading it")


def _file() -> Path:
    return Path(connection.settings_dict["NAME"])
