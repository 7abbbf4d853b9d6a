"""How far a run has got, and what is holding it up."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Exists, OuterRef
from django.utils import timezone

from extraction.values import State
from reviewapp.jobs.heartbeats import a_worker_is_running
from reviewapp.runs.capacity import slots_of
from reviewapp.runs.keeping import kept_of_run
from reviewapp.runs.models import Run, RunCase, Value

RECENT_CASES = 30
SLOW_CASE = timedelta(minutes=2)


@dataclass(frozen=True)
class Progress:
    run: Run
    total: int
    finished: int
    failed: int
    under_way_since: datetime | None

    @property
    def left(self) -> int:
        return self.total - self.finished

    @property
    def is_running(self) -> bool:
        return self.left > 0 and self.run.state == Run.State.ACTIVE

    @property
    def is_moving(self) -> bool:
        """A paused run still finishes the cases that were under way."""
        return self.is_running or self.under_way_since is not None

    @property
    def status(self) -> str:
        if not self.left:
            return "finished"
        return "running" if self.is_running else self.run.state

    @property
    def lacks_worker(self) -> bool:
        return self.is_running and not self.under_way_since and not a_worker_is_running()

    @property
    def is_slow(self) -> bool:
        """Long enough on one case that a person would wonder whether it has stopped."""
        return bool(self.under_way_since and timezone.now() - self.under_way_since > SLOW_CASE)

    @property
    def time_left(self) -> timedelta | None:
        """From the time that recent cases took, so that a pause does not count."""
        from reviewapp.runs.batches import batch_size  # the reader loads slowly

        run = self.run
        at_once = batch_size(len(run.field_keys)) if run.source == Run.Source.PATTERNS else 1
        finished = run.cases.filter(status__in=RunCase.FINISHED).order_by("-pk")
        recent = finished.values_list("sent_at", "finished_at")[: max(RECENT_CASES, 4 * at_once)]
        times = [(start, end) for start, end in recent if start and end]
        if not (times and self.is_running):
            return None
        # The cases of one batch begin and end together.
        took = sum((end - start for start, end in set(times)), timedelta())
        return took / len(times) * math.ceil(self.left / max(1, len(slots_of(run))))


def progress_of(run: Run) -> Progress:
    counts = kept_of_run(run, "progress", lambda: _counts(run))
    if counts["total"] == counts["finished"]:
        return Progress(run, **counts, under_way_since=None)
    # Of any run, since only so does the database use its index of the few that are under way.
    under_way = RunCase.objects.filter(lease_until__gt=timezone.now()).values_list("run", "sent_at")
    since = min((sent for of_run, sent in under_way if of_run == run.pk and sent), default=None)
    return Progress(run, **counts, under_way_since=since)


def _counts(run: Run) -> dict[str, int]:
    """Apart, since each can then be counted in an index."""
    has_current = Exists(run.current_cases.filter(case=OuterRef("case")))
    total = run.count_cases() + run.next_tries.exclude(has_current).count()
    owed = run.cases.filter(status__in=RunCase.OWED).count()
    failed = run.failed_cases.count()
    return {"total": total, "finished": max(total - owed, 0), "failed": failed}


def failures_by_cause(run: Run) -> list[tuple[str, int]]:
    """Each cause with the number of cases that it struck, commonest first."""
    return list(
        Value.objects.filter(run_case__in=run.failed_cases, state=State.FAILED)
        .values("detail")
        .annotate(cases=Count("run_case", distinct=True))
        .order_by("-cases")
        .values_list("detail", "cases")
    )
