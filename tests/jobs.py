"""Playing the broker, the worker and the clock, one step at a time."""

from datetime import timedelta
from unittest.mock import patch

from django.utils import timezone

from reviewapp.cohorts.work import owe_stocking
from reviewapp.jobs import sending, working
from reviewapp.jobs.claims import UNDER_WAY
from reviewapp.tasks import JOB_KINDS


def sweep(kind="case"):
    """The ids that it sends."""
    sending.sweep(JOB_KINDS[kind], (sent := []).append)
    return sent


def work_on(pk, kind="case"):
    working.work_on(JOB_KINDS[kind], pk)


def let_leases_lapse():
    for kind in JOB_KINDS.values():
        kind.rows.filter(UNDER_WAY).update(lease_until=timezone.now() - timedelta(seconds=1))


def stock_shelves():
    """As a worker would, if every study were large and none had been stocked a moment ago."""
    with patch.multiple("reviewapp.cohorts.work", FEWEST_CASES=0, REST=timedelta()):
        owe_stocking()
    working.work_through(JOB_KINDS["shelf"])
