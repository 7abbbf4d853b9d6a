"""Celery's part: one task, which carries only a job's kind and id, and the sweep that sends it."""

import itertools
import logging
import time
from contextlib import suppress
from functools import partial
from typing import Any

from celery import Celery
from django.db import close_old_connections
from kombu.exceptions import OperationalError

from reviewapp.analyses.work import AnalysisJobs
from reviewapp.cohorts.work import ShelfJobs, owe_stocking
from reviewapp.experiments.repair.work import RepairJobs
from reviewapp.imports.discarding import forget_old_uploads
from reviewapp.imports.work import ImportJobs
from reviewapp.jobs.heartbeats import beat
from reviewapp.jobs.kinds import JobKind
from reviewapp.jobs.sending import fill_slots, sweep
from reviewapp.jobs.turns import at_database
from reviewapp.jobs.working import work_on
from reviewapp.privacy.finishing import finish_when_due
from reviewapp.runs.work import CaseJobs
from reviewapp.studies.long_writes import clear_leftovers

SWEEP_SECONDS = 1
SWEEPS_PER_BEAT = 10
JOB_KINDS: dict[str, JobKind[Any]] = {
    kind.name: kind
    for kind in (CaseJobs(), RepairJobs(), ImportJobs(), AnalysisJobs(), ShelfJobs())
}

app = Celery("chartquorum")
app.config_from_object("django.conf:settings", namespace="CELERY")

logger = logging.getLogger(__name__)


@app.task(name="do_job")  # type: ignore[untyped-decorator]
def do_job(kind_name: str, pk: int) -> None:
    kind = JOB_KINDS[kind_name]

    def send_next() -> None:  # so that a freed slot does not wait for the sweep
        with suppress(OperationalError):  # the broker's, which must not fail a finished job
            fill_slots(kind, partial(do_job.delay, kind_name))

    with at_database():
        work_on(kind, pk, on_free_slot=send_next)
        send_next()


def sweep_for_ever() -> None:
    for count in itertools.count():
        try:
            close_old_connections()
            if count % SWEEPS_PER_BEAT == 0:
                beat()
                forget_old_uploads()
                owe_stocking()
            for name, kind in JOB_KINDS.items():
                sweep(kind, partial(do_job.delay, name))
            if count % SWEEPS_PER_BEAT == 0 and clear_leftovers(seconds=SWEEP_SECONDS):
                finish_when_due()
        except Exception:
            logger.exception("The sweep failed, and will try again")
        time.sleep(SWEEP_SECONDS)
