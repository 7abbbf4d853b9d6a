"""Keeping what takes a pass over a whole study, until the study changes.

Every operation is on the audit record, in the transaction that makes its change. The one other
change is that a run reads its cases. So those two say whether a result still holds, in whichever
process the change was made, and no writer has to remember what to forget.
"""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import TypeVar

from django.db import connection
from django.db.models import Count, Max, Q, QuerySet

from reviewapp.audit.models import Event
from reviewapp.audit.wording import ACTIONS
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.shelves import remembered

T = TypeVar("T")

EDITS, DECISIONS = ("value.edit", "value.undo_edit", "edits.import"), ("value.adjudicate",)
# The beginnings and ends of actions that are frequent, and change no case, report, run or source.
# Any other action, such as one that is added later, outdates all that is kept of its study.
_ROUTINE_BEGINNINGS = ("account.", "analysis.", "check", "filter.", "value.", "verdict.")
_ROUTINE_ENDS = (".compare", ".export", ".fetch", ".put_aside", ".read", ".reveal", ".submit")
_LOOKING = [action for action in ACTIONS if action.endswith(_ROUTINE_ENDS)]
_TELLING = [
    action
    for action in ACTIONS
    if not (action.startswith(_ROUTINE_BEGINNINGS) or action.endswith(_ROUTINE_ENDS))
]


def kept(
    study_id: int,
    name: object,
    work: Callable[[], T],
    *,
    runs: Iterable[Run] | None = None,
    also: Collection[str] = (),
) -> T:
    """What `work` gives. The `repr` of `name` must tell it from all else of the study.

    Name the `runs` whose values it reads, and any routine actions that `also` change it.
    """
    if connection.in_atomic_block:  # an operation sees its own writes, which may yet be undone
        return work()
    owed = RunCase.objects.filter(run__in=() if runs is None else runs, status__in=RunCase.OWED)
    state = recorded_changes(study_id, also), runs is None or owed.count()
    return remembered(study_id, name, state, work)


def recorded_changes(study_id: int, also: Collection[str] = ()) -> dict[str, object]:
    """It goes by times too, since a restore takes the record back."""
    return _events(study_id, [*_TELLING, *also]).aggregate(Count("pk"), Max("at"))


def kept_of_run(run: Run, name: object, work: Callable[[], T]) -> T:
    if run.has_fixed_cases:  # such runs are small, and an experiment has hundreds
        return work()
    # With what may have been changed since `run` was fetched.
    return kept(run.study_id, (run.pk, run.rules_id, run.selection, name), work, runs=[run])


def last_change(study_id: int) -> int | None:
    """The study's latest event that is more than someone looking."""
    events = Event.objects.filter(study_id=study_id).exclude(action__in=_LOOKING)
    return events.order_by("-pk").values_list("pk", flat=True).first()


def was_erased_from(study_id: int, *, since: datetime) -> bool:
    """A restore takes things away too."""
    return _events(study_id, ["case.erase"]).filter(at__gte=since).exists()


def _events(study_id: int, actions: Collection[str]) -> QuerySet[Event]:
    return Event.objects.filter(
        Q(study_id=study_id, action__in=actions) | Q(study_id=None, action="backup.restore")
    )
