"""The record of what is owed. A broker may lose a task or deliver it twice; the rows decide.

waiting -> sent (it holds a slot) -> working (it holds a claim) -> done or failed. A sent or working
row has a lease, and goes back to waiting when that lapses.
"""

import random
import socket
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from reviewapp.leases import LEASE, Claim, new_lease
from reviewapp.runs.models import Heartbeat, Run, RunCase
from reviewapp.runs.servers import slots_for

Status = RunCase.Status
Send = Callable[[int], object]

# Tasks that end together would otherwise all reach for the same row, and leave slots idle.
_dispatching = threading.RLock()


def sweep(send: Send, only: Run | None = None) -> None:
    """Take back lapsed rows, and fill the free slots."""
    lapsed = RunCase.objects.exclude(slot="").filter(lease_until__lt=timezone.now())
    if lapsed.exists():  # an idle sweep takes no write lock
        take_back(lapsed)
    dispatch(send, only)


def take_back(rows: QuerySet[RunCase]) -> None:
    rows.exclude(slot="").update(status=Status.WAITING, slot="", claim=None, lease_until=None)


def dispatch(send: Send, only: Run | None = None) -> None:
    """Fill the free slots, for try-outs first.

    Language models get one run after another, so that they stay loaded. Runs of `patterns` share
    their slots, so that one with a slow pattern does not hold up the rest.
    """
    active = Run.objects.filter(state=Run.State.ACTIVE)
    waiting = RunCase.objects.filter(status=Status.WAITING)
    runs = active.filter(Exists(waiting.filter(run=OuterRef("pk"))))
    with _dispatching:
        holders = dict(RunCase.objects.exclude(slot="").values_list("slot", "run"))
        shares = Counter(holders.get(slot) for slot in slots_for(Run.Source.PATTERNS))
        in_turn = sorted(
            (version is not None, shares[run], run, source)
            for run, source, version in (runs.filter(pk=only.pk) if only else runs).values_list(
                "pk", "source", "schema_version__number"
            )
        )
        taken = set(holders)
        for _, _, run, source in in_turn:
            free = [slot for slot in slots_for(source) if slot not in taken]
            # In a fixed order, a case could go back to the same dead server for ever.
            random.shuffle(free)
            upcoming = waiting.filter(run=run).order_by("pk").values_list("pk", flat=True)
            for slot, pk in zip(free, upcoming[: len(free)], strict=False):
                taken.add(slot)
                # The run may have been cancelled since it was listed.
                if _reserve(waiting.filter(Exists(active.filter(pk=run)), pk=pk), slot):
                    send(pk)


def _reserve(row: QuerySet[RunCase], slot: str) -> bool:
    now = timezone.now()
    # Another worker may have taken the row (no match) or the slot (the constraint) meanwhile.
    with suppress(IntegrityError), transaction.atomic():
        return bool(row.update(status=Status.SENT, slot=slot, sent_at=now, lease_until=new_lease()))
    return False


def claim_case(pk: int) -> Claim | None:
    claim = Claim(RunCase.objects.filter(pk=pk))
    return claim if claim.take(only_if={"status": Status.SENT}, status=Status.WORKING) else None


def vacate_slot(claim: Claim) -> None:
    """Let the next case have the server. Sweeps find leases by their slot, so one stands in."""
    claim.update(slot=f"storing#{claim.token}")


def finish(claim: Claim, status: Status) -> None:
    claim.release(status=status, slot="", finished_at=timezone.now())


def give_back(claim: Claim) -> None:
    claim.release(status=Status.WAITING, slot="")


def beat() -> None:
    Heartbeat.objects.update_or_create(
        worker=socket.gethostname(), defaults={"seen_at": timezone.now()}
    )


def a_worker_is_running() -> bool:
    return Heartbeat.objects.filter(seen_at__gt=timezone.now() - LEASE).exists()
