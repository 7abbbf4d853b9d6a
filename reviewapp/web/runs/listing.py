"""The order in which a run's cases are listed, and the way from one to the next."""

from array import array
from collections.abc import Sequence

from django.db.models import Exists, OuterRef

from reviewapp.runs.keeping import kept_of_run
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.results import finished_cases


def listed_cases(run: Run, show: str) -> Sequence[int]:
    """Their primary keys. All must be sorted to find any page, so the order is kept."""
    keys = finished_cases(run, show).order_by("case__identifier").values_list("pk", flat=True)
    return kept_of_run(run, ("cases", show), lambda: array("q", keys))


def neighbours(run_case: RunCase, show: str) -> tuple[int | None, int | None]:
    """The previous and the next, among those that `show` lists if it lists this one."""
    run = run_case.run
    is_small = run.has_fixed_cases or run.is_tryout
    if (show or is_small) and run_case.pk in (listed := listed_cases(run, show)):
        at = listed.index(run_case.pk)
        return listed[at - 1] if at else None, listed[at + 1] if at + 1 < len(listed) else None
    return _neighbour(run_case, "lt", "-identifier"), _neighbour(run_case, "gt", "identifier")


def _neighbour(run_case: RunCase, side: str, order: str) -> int | None:
    """It goes along the study's index of ids, rather than sort the whole run."""
    finished = finished_cases(run_case.run)
    cases = run_case.run.study.cases.filter(
        Exists(finished.filter(case=OuterRef("pk"))),
        **{f"identifier__{side}": run_case.case.identifier},
    )
    case = cases.order_by(order).first()
    return finished.filter(case=case).values_list("pk", flat=True).first() if case else None
