"""Giving waiting jobs their slots."""

import random
import threading
from collections.abc import Callable
from typing import Any

from reviewapp.jobs.claims import UNDER_WAY, free_lapsed, reserve
from reviewapp.jobs.kinds import JobKind

Send = Callable[[int], object]
TRIES = 3

# Tasks that end together would otherwise all reach for the same job, and leave slots idle.
_filling = threading.RLock()


def sweep(kind: JobKind[Any], send: Send) -> None:
    """Free the jobs whose leases have lapsed, and fill the free slots."""
    free_lapsed(kind.rows)
    fill_slots(kind, send)


def fill_slots(kind: JobKind[Any], send: Send) -> None:
    with _filling:
        for _ in range(TRIES):
            if _fill_once(kind, send):
                break


def _fill_once(kind: JobKind[Any], send: Send) -> bool:
    """False if another was quicker to take a job or a slot, so that one may still be idle."""
    in_slots = list(kind.rows.select_related(None).exclude(slot="").order_by())
    taken, had_its_way = {job.slot for job in in_slots}, True
    for jobs, slots in kind.lines(in_slots):
        free = [slot for slot in slots if slot not in taken]
        # In a fixed order, a case could go back to the same dead server for ever.
        random.shuffle(free)
        upcoming = jobs.exclude(UNDER_WAY).values_list("pk", flat=True)[: len(free)]
        for slot, pk in zip(free, upcoming, strict=False):
            taken.add(slot)
            if reserve(jobs.filter(pk=pk), slot):
                send(pk)
            else:
                had_its_way = False
    return had_its_way
