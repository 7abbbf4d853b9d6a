"""Who has a job. Each change of that is one conditional update, and all of them are here."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from extraction.cancelling import Cancellation, Cancelled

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
    """The right to one job. Each of its updates matches only while it still has that right."""

    def __init__(self, row: QuerySet[Any], on_free_slot: Callable[[], object]) -> None:
        self._row, self._token = row, uuid.uuid4()
        self._on_free_slot = on_free_slot
        self._reported_at = time.monotonic()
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

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Work can outlast any lease short enough to recover quickly from a crash."""
        done = threading.Event()
        threading.Thread(target=self._keep, args=[done], daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _keep(self, done: threading.Event) -> None:
        renew_every = LEASE.total_seconds() / 3
        renewed = time.monotonic()
        held = self._row.filter(claim=self._token)
        # Not `not held.exists()`: this thread cannot see a row that is not committed yet.
        taken_away = self._row.exclude(claim=self._token)
        with closing(connection):
            while not done.wait(min(WATCH_SECONDS, renew_every)):
                try:
                    if taken_away.exists():  # which needs no write lock
                        self.lost.cancel()
                        return
                    if time.monotonic() - renewed >= renew_every:
                        renewed = time.monotonic()
                        held.update(lease_until=_new_lease())
                except DatabaseError:
                    logger.exception("Could not renew a lease on %s", self._row.model.__name__)
                    connection.close()


def _new_lease() -> datetime:
    return timezone.now() + LEASE
