"""Doing a job. It is safe to deliver one twice, and to kill it at any moment."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import OperationalError

from extraction.cancelling import Cancelled
from reviewapp.errors import Refused
from reviewapp.jobs.claims import UNDER_WAY, Claim, free_lapsed
from reviewapp.jobs.kinds import JobKind
from reviewapp.jobs.sending import fill_slots, sweep

INTERNAL_ERROR = "ChartQuorum itself failed on this {}. The worker's log says where."
KEPT_STOPPING = "The worker stopped each time it took up this {}. It may lack the memory."

logger = logging.getLogger(__name__)


def work_on(kind: JobKind[Any], pk: int, on_free_slot: Callable[[], object] = lambda: None) -> None:
    """Do a job that was sent, unless it has been claimed or taken back since."""
    claim = Claim(kind.rows.filter(pk=pk), on_free_slot)
    if claim.take(only_if=kind.owed & UNDER_WAY):
        _attempt(kind, pk, claim)


def work_out_of_turn(kind: JobKind[Any], pk: int) -> None:
    """Do a job now, for someone who is waiting, unless another is doing it. It needs no slot."""
    row = kind.rows.filter(pk=pk)
    free_lapsed(row)
    claim = Claim(row, on_free_slot=lambda: None)
    if claim.take(only_if=kind.owed):
        _attempt(kind, pk, claim)


def work_through(kind: JobKind[Any]) -> None:
    """Do every job that can have a slot, one after another, in this thread."""
    sent: list[int] = []
    sweep(kind, sent.append)
    while sent:
        work_on(kind, sent.pop(0))
        fill_slots(kind, sent.append)


def _attempt(kind: JobKind[Any], pk: int, claim: Claim) -> None:
    job = kind.rows.filter(pk=pk).first()
    if job is None:  # erased or discarded a moment ago
        return
    with suppress(Cancelled), claim.kept_alive(job):
        try:
            if job.attempts > kind.max_attempts:
                raise Refused(KEPT_STOPPING.format(kind.name))
            kind.do(job, claim)
        except (Refused, PermissionDenied) as refusal:
            kind.fail(job, claim, str(refusal))
        except (Cancelled, OperationalError):
            raise  # with the database away, the lease lapses and the job is sent again
        except KeyboardInterrupt:
            with suppress(Cancelled):
                claim.put_back()
                claim.release()
            raise
        except Exception:
            # One strange job must not hold up the rest by being sent again for ever.
            logger.exception("Work on %s %s failed", kind.name, pk)
            if claim.taken_along:
                claim.break_up()  # so that only the one at fault fails
            else:
                kind.fail(job, claim, INTERNAL_ERROR.format(kind.name))
    claim.put_back()
