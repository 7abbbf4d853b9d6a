"""Which run's cases get the free slots."""

from collections import Counter
from collections.abc import Iterator, Sequence

from django.db.models import Exists, OuterRef

from reviewapp.jobs.kinds import Line
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.servers import slots_for


def lines_of_runs(in_slots: Sequence[RunCase], only: Run | None) -> Iterator[Line]:
    """A line for each run that is owed a case, try-outs first.

    Language models get one run after another, so that they stay loaded. Runs of `patterns` share
    their slots, so that one with a slow pattern does not hold up the rest.
    """
    active = Run.objects.filter(state=Run.State.ACTIVE)
    owed = RunCase.objects.filter(status=RunCase.Status.WAITING)
    runs = active.filter(Exists(owed.filter(run=OuterRef("pk"), lease_until=None)))
    if only:
        runs = runs.filter(pk=only.pk)
    shared_slots = slots_for(Run.Source.PATTERNS)
    shares = Counter(case.run_id for case in in_slots if case.slot in shared_slots)
    in_turn = sorted(
        (version is not None, shares[run], run, source)
        for run, source, version in runs.values_list("pk", "source", "schema_version__number")
    )
    for _, _, run, source in in_turn:
        # The run may be paused or cancelled before a case of it is given a slot.
        cases = owed.filter(Exists(active.filter(pk=run)), run=run)
        yield Line(cases.order_by("pk"), slots_for(source))
