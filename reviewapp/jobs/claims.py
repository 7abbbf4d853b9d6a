"""Who has a job. Each change of that is one conditional update, and all of them are here."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from extraction.cancelling import Cancellation, Cancelled
from reviewapp.jobs.models import Job

LEASE = timedelta(seconds=30)
WATCH_SECONDS = 1
PROGRESS_SECONDS = 0.5

UNDER_WAY = Q(lease_until__isnull=False)
_UNHELD = {"slot": "", "lease_until": None, "claim": None}

logger = logging.getLogger(__name__)


class ClaimLost(Cancelled):
    """The work was cancelled, or its lease lapsed and the job is another task's now."""


def reserve(row: QuerySet[Any], slot: str) -> bool:
    """Give a waiting job the slot, unless another worker has just taken either."""
    waiting = row.exclude(UNDER_WAY)
    with suppress(IntegrityError), transaction.atomic():
        return bool(waiting.update(slot=slot, sent_at=timezone.now(), lease_until=_new_lease()))
    return False


def take_back(jobs: QuerySet[Any]) -> None:
    """Whoever is doing one of these stops, and stores nothing. It does not count as an attempt."""
    jobs.filter(UNDER_WAY).update(attempts=0, **_UNHELD)


def free_lapsed(jobs: QuerySet[Any]) -> None:
    lapsed = jobs.filter(lease_until__lt=timezone.now())
    if lapsed.exists():  # an idle sweep takes no write lock
        lapsed.update(**_UNHELD)


class Claim:
    """The right to one job. Each of its updates matches only while it still has that right.

    It may take others along. Those hold no slot, and their leases are not renewed.
    """

    def __init__(self, row: QuerySet[Any], on_free_slot: Callable[[], object]) -> None:
        self._row, self._token = row, uuid.uuid4()
        self._on_free_slot = on_free_slot
        self._reported_at = time.monotonic()
        self.taken_along: list[int] = []
        # While the claim is kept alive, this ends a wait that has become pointless.
        self.lost = Cancellation()

    def take(self, only_if: Q) -> bool:
        free = self._row.filter(only_if, claim=None)
        return bool(
            free.update(claim=self._token, lease_until=_new_lease(), attempts=F("attempts") + 1)
        )

    def update(self, **changes: Any) -> None:
        if not self._row.filter(claim=self._token).update(**changes):
            raise ClaimLost

    def report(self, **progress: Any) -> None:
        """An update for a progress bar, which is skipped if there was one a moment ago."""
        if time.monotonic() - self._reported_at >= PROGRESS_SECONDS:
            self.update(**progress)
            self._reported_at = time.monotonic()

    def vacate_slot(self) -> None:
        """Let the next job start while this one finishes."""
        self.update(slot="")
        self._on_free_slot()

    def postpone(self) -> None:
        """Leave the job to wait out its lease, in its slot. It does not count as an attempt."""
        self.update(attempts=0)

    def release(self, **changes: Any) -> None:
        """Call it in the transaction that stores the result, which a lost claim then undoes."""
        self.update(attempts=0, **_UNHELD, **changes)

    @transaction.atomic
    def take_along(self, jobs: QuerySet[Any], most: int) -> list[int]:
        """The first of them that are waiting. One that has been tried before goes alone."""
        now = timezone.now()
        self.update(sent_at=now)
        self.taken_along = _change_unless_busy(
            jobs.exclude(UNDER_WAY).filter(attempts=0)[:most],
            claim=self._token,
            sent_at=now,
            lease_until=_new_lease(),
            attempts=1,
        )
        return self.taken_along

    def release_along(self, pks: Collection[int], **changes: Any) -> list[int]:
        """It gives those that it still had. Call it in one transaction with `release`."""
        return _change_unless_busy(self._held(pks), attempts=0, **_UNHELD, **changes)

    def put_back(self) -> None:
        """Free whatever was taken along and not finished. It does not count as an attempt."""
        if self._held(self.taken_along).exists():
            with transaction.atomic():
                self.release_along(self.taken_along)

    @transaction.atomic
    def break_up(self) -> None:
        """Free all of its jobs, to be tried one by one."""
        self.update(**_UNHELD)
        _change_unless_busy(self._held(self.taken_along), **_UNHELD)

    def _held(self, pks: Collection[int]) -> QuerySet[Any]:
        jobs: QuerySet[Any] = self._row.model._default_manager.filter(pk__in=pks, claim=self._token)
        return jobs

    @contextmanager
    def kept_alive(self, job: Job) -> Iterator[None]:
        """Work can outlast any lease short enough to recover quickly from a crash."""
        _keeper.add(self._token, _Kept(type(job), job.pk, self.lost))
        try:
            yield
        finally:
            _keeper.remove(self._token)


class _Kept(NamedTuple):
    table: type[Job]
    pk: int
    lost: Cancellation


class _Keeper:
    """One thread, and so one connection, for all of a process's claims. It ends with the last."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._claims: dict[uuid.UUID, _Kept] = {}
        self._all_done = threading.Event()

    def add(self, token: uuid.UUID, kept: _Kept) -> None:
        with self._lock:
            if not self._claims:
                self._all_done = threading.Event()
                threading.Thread(target=self._keep, args=[self._all_done], daemon=True).start()
            self._claims[token] = kept

    def remove(self, token: uuid.UUID) -> None:
        with self._lock:
            del self._claims[token]
            if not self._claims:
                self._all_done.set()

    def _keep(self, all_done: threading.Event) -> None:
        renew_every = LEASE.total_seconds() / 3
        renewed = time.monotonic()
        with closing(connection):
            while not all_done.wait(min(WATCH_SECONDS, renew_every)):
                with self._lock:
                    claims = dict(self._claims)
                is_due = time.monotonic() - renewed >= renew_every
                try:
                    for table in {kept.table for kept in claims.values()}:
                        own = {token: kept for token, kept in claims.items() if kept.table is table}
                        _look_after(table, own, renew=is_due)
                except DatabaseError:
                    logger.exception("Could not renew the leases")
                    connection.close()
                else:
                    renewed = time.monotonic() if is_due else renewed


_keeper = _Keeper()


def _look_after(table: type[Job], claims: dict[uuid.UUID, _Kept], *, renew: bool) -> None:
    rows = table._default_manager.filter(pk__in=[kept.pk for kept in claims.values()])
    holders = dict(rows.values_list("pk", "claim"))  # which needs no write lock
    for token, kept in claims.items():
        # A row that is not there may only be uncommitted, which this thread cannot see.
        if holders.get(kept.pk, token) != token:
            kept.lost.cancel()
    if renew:
        rows.filter(claim__in=claims).update(lease_until=_new_lease())


def _change_unless_busy(jobs: QuerySet[Any], **changes: Any) -> list[int]:
    """It waits for no row, since whoever cancels or erases them may take them in another order."""
    pks = list(jobs.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True))
    jobs.model._default_manager.filter(pk__in=pks).update(**changes)
    return pks


def _new_lease() -> datetime:
    return timezone.now() + LEASE
