"""Stocking a large study's shelf with what its cohort's pages need, once it has changed."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from functools import partial
from typing import TypeVar

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.wording import provenance
from reviewapp.jobs.claims import Claim
from reviewapp.jobs.kinds import JobKind
from reviewapp.runs.keeping import DECISIONS, EDITS, recorded_changes
from reviewapp.runs.models import Run, Shelf, Shelved
from reviewapp.runs.queue import owed_cases
from reviewapp.runs.shelves import stamp_of, stocking
from reviewapp.steps import Steps, watching
from reviewapp.studies.models import Shadow, Study
from reviewapp.studies.operations import lock

T = TypeVar("T")

FEWEST_CASES = 2000  # a smaller study is read in a moment
REST = timedelta(minutes=1)  # so that a stream of edits does not keep a worker busy


class ShelfJobs(JobKind[Shelf]):
    name = "shelf"
    rows = Shelf.objects.select_related("study")
    owed = Q(is_owed=True)
    if_failed = {"is_owed": False}  # pages then read the study themselves

    def do(self, job: Shelf, claim: Claim) -> None:
        try:
            with stocking(partial(_store, job, claim)), watching(_UntilWritten(job.study)):
                _ask_what_the_pages_ask(Sources.current(job.study))
        except _Interrupted:
            claim.release(is_owed=False, problem="", stamp="")  # so it is owed again afterwards
        else:
            claim.release(is_owed=False, problem="")


class _Interrupted(Exception):
    pass


class _UntilWritten(Steps):
    """A long write will outdate what is being read, and reviewers need the processor meanwhile."""

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._writes = _long_writes().filter(study=study)

    def through(self, doing: str, things: Iterable[T], total: int) -> Iterator[T]:
        for thing in things:
            if self._writes.exists():
                raise _Interrupted
            yield thing


def owe_stocking() -> None:
    """Of each large study that has changed, unless a run or a long write is changing it."""
    busy = Shelf.objects.filter(Q(is_owed=True) | Q(owed_at__gt=timezone.now() - REST))
    stamps = dict(Shelf.objects.values_list("study", "stamp"))
    at_rest = Study.objects.exclude(pk__in=busy.values("study")).exclude(shadows__in=_long_writes())
    for study in at_rest:
        if not study.cases.all()[FEWEST_CASES:].exists() or _is_being_read(study):
            continue
        stamp = stamp_of(recorded_changes(study.pk, also=(*EDITS, *DECISIONS)))
        if stamp != stamps.get(study.pk):
            with transaction.atomic():
                lock(study, overtakes=False)  # so that no job begins during an erasure
                owed = {"stamp": stamp, "is_owed": True, "owed_at": timezone.now()}
                Shelf.objects.update_or_create(study=study, defaults=owed)


def _long_writes() -> QuerySet[Shadow]:
    return Shadow.objects.filter(written_at__gt=timezone.now() - REST)


def _is_being_read(study: Study) -> bool:
    adopted = study.runs.filter(
        state=Run.State.ACTIVE, adoptions__isnull=False, adoptions__undone_at=None
    )
    return any(owed_cases(run).first() for run in adopted.values_list("pk", flat=True))


def _ask_what_the_pages_ask(sources: Sources) -> None:
    from reviewapp.cohorts.cohort import Cohort  # pandas loads slowly
    from reviewapp.cohorts.editions import mixed_editions
    from reviewapp.cohorts.landmark import standing_at_landmark
    from reviewapp.cohorts.usual_models import UsualModels

    cohort = Cohort(SYSTEM, sources)
    _ = cohort.tallies, provenance(sources.dataset), list(mixed_editions(cohort)), sources.pinned
    if sources.endpoints:
        _ = UsualModels(cohort), standing_at_landmark(sources.dataset)


@transaction.atomic
def _store(shelf: Shelf, claim: Claim, result: Shelved) -> None:
    """An erasure takes the shelf away, and the claim with it, so nothing read before is stored."""
    lock(shelf.study, overtakes=False)
    claim.update(is_owed=True)
    result.shelf = shelf
    result.save()
