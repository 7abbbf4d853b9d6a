"""Which run's cases get the free slots."""

from collections import Counter
from collections.abc import Iterator, Sequence

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from reviewapp.jobs.kinds import Line
from reviewapp.runs.capacity import BUILT_IN_SLOTS, limits, slots_within
from reviewapp.runs.models import Run, RunCase


def lines_of_runs(in_slots: Sequence[RunCase], only: Run | None) -> Iterator[Line]:
    """A line for each run that is owed a case, try-outs first.

    Language models get one run after another, so that they stay loaded. Runs of `patterns` share
    their slots, so that one with a slow pattern does not hold up the rest.
    """
    upcoming = owed_cases(OuterRef("pk")).filter(lease_until=None).values("pk")[:1]
    runs = Run.objects.alias(upcoming=Subquery(upcoming))
    runs = runs.filter(state=Run.State.ACTIVE, upcoming__isnull=False)
    if only:
        runs = runs.filter(pk=only.pk)
    shares = Counter(case.run_id for case in in_slots if case.slot in BUILT_IN_SLOTS)
    waiting = runs.values_list("pk", "source", "model", "schema_version__number")
    in_turn = sorted(
        (version is not None, shares[run], run, source, model)
        for run, source, model, version in waiting
    )
    by_model = limits({model for *_, source, model in in_turn if source != Run.Source.PATTERNS})
    served: set[str] = set()
    for _, _, run, source, model in in_turn:
        slots = BUILT_IN_SLOTS
        if source != Run.Source.PATTERNS:
            free = {host: n for host, n in by_model[model].items() if n and host not in served}
            served |= free.keys()
            slots = slots_within(free)
        yield Line(cases_in_line(run), slots)


def cases_in_line(run: int) -> QuerySet[RunCase]:
    # The run may be paused or cancelled before a case of it is taken.
    is_active = Exists(Run.objects.filter(pk=run, state=Run.State.ACTIVE))
    return owed_cases(run).filter(is_active)


def owed_cases(run: int | OuterRef) -> QuerySet[RunCase]:
    """The oldest first, in an order that only the index on run and status can give.

    Asked for one status, PostgreSQL may look for the first by passing all that are finished.
    """
    waiting = RunCase.Status.WAITING
    cases = RunCase.objects.filter(run=run, status__range=(waiting, waiting))
    return cases.order_by("status", "pk")
