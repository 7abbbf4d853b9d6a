"""A task's right to the row that records its work, in the columns `claim` and `lease_until`."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import DatabaseError, OperationalError, connection
from django.db.models import QuerySet
from django.utils import timezone

from extraction.cancelling import Cancellation, Cancelled
from reviewapp.errors import Refused

LEASE = timedelta(seconds=30)
MAX_ATTEMPTS = 3
WATCH_SECONDS = 1

logger = logging.getLogger(__name__)


class ClaimLost(Cancelled):
    """The work was cancelled, or its lease lapsed and the row is another task's now."""


def new_lease() -> datetime:
    return timezone.now() + LEASE


def send_next(owed: QuerySet[Any], send: Callable[[int], object]) -> None:
    """For work that fills a core, and so is done one at a time."""
    if owed.filter(lease_until__gte=timezone.now()).exists():
        return
    if upcoming := owed.values_list("pk", "lease_until").first():
        pk, lapsed = upcoming
        if owed.filter(pk=pk, lease_until=lapsed).update(claim=None, lease_until=new_lease()):
            send(pk)


def check_attempts(attempts: int, what: str) -> None:
    if attempts > MAX_ATTEMPTS:
        raise Refused(
            f"The worker stopped each time it took up this {what}. It may lack the memory."
        )


class Claim:
    """Each of its updates matches only while it still has the right to the row."""

    def __init__(self, row: QuerySet[Any]) -> None:
        self.row, self.token = row, uuid.uuid4()
        # While the claim is kept alive, this ends a wait that has become pointless.
        self.lost = Cancellation()

    def take(self, *, only_if: dict[str, Any], **changes: Any) -> bool:
        free = self.row.filter(claim=None, **only_if)
        return bool(free.update(claim=self.token, lease_until=new_lease(), **changes))

    def update(self, **changes: Any) -> None:
        if not self.row.filter(claim=self.token).update(**changes):
            raise ClaimLost

    def release(self, **changes: Any) -> None:
        self.update(claim=None, lease_until=None, **changes)

    @contextmanager
    def working(self, what: str, **if_failed: Any) -> Iterator[None]:
        """A failure goes into the row's `problem`. If the database is away, the lease lapses."""
        with suppress(Cancelled), self.kept_alive():
            try:
                yield
            except (Refused, PermissionDenied) as refusal:
                self.release(problem=str(refusal), **if_failed)
            except (Cancelled, OperationalError):
                raise
            except Exception:
                logger.exception("Work on a row of %s failed", self.row.model.__name__)
                problem = f"ChartQuorum itself failed on this {what}. The worker's log says where."
                self.release(problem=problem, **if_failed)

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
        taken_away = self.row.exclude(claim=self.token)
        with closing(connection):
            while not done.wait(min(WATCH_SECONDS, renew_every)):
                try:
                    if taken_away.exists():  # which needs no write lock
                        self.lost.cancel()
                        return
                    if time.monotonic() - renewed >= renew_every:
                        renewed = time.monotonic()
                        self.row.filter(claim=self.token).update(lease_until=new_lease())
                except DatabaseError:
                    logger.exception("Could not renew a lease on %s", self.row.model.__name__)
                    connection.close()
