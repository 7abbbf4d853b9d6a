from array import array
from collections.abc import Iterable
from typing import Protocol

from django.db import transaction
from django.db.models import Model

from reviewapp.audit.models import Event, Subject
from reviewapp.bulk import insert

SUBJECTS_AT_ONCE = 2000
Detail = dict[str, str | int]


class Named(Protocol):
    def get_username(self) -> str: ...


def record(actor: Named, action: str, study_id: int | None = None, **detail: str | int) -> Event:
    """Call inside the operation's transaction. Detail is ids and counts: never text or verdicts.

    Each action has its words in wording.py.
    """
    event = _event(actor, action, study_id, detail)
    event.save()
    return event


def record_each(actor: Named, action: str, study_id: int, details: Iterable[Detail]) -> None:
    Event.objects.bulk_create(_event(actor, action, study_id, detail) for detail in details)


def record_reading(
    actor: Named, action: str, study_id: int, cases: Iterable[int], **detail: str | int
) -> None:
    """Call before any of the cases' text or values is sent. They go by primary key.

    A whole study's come as an array without repeats, which is not copied.
    """
    seen = cases if isinstance(cases, array) else sorted(set(cases))
    with transaction.atomic():
        event = record(actor, action, study_id, cases=len(seen), **detail)
        _name_subjects(event, seen[:SUBJECTS_AT_ONCE])
    # Nothing is sent until all are stored, so the rest need not keep other writers waiting.
    for start in range(SUBJECTS_AT_ONCE, len(seen), SUBJECTS_AT_ONCE):
        _name_subjects(event, seen[start : start + SUBJECTS_AT_ONCE])


def _event(actor: Named, action: str, study_id: int | None, detail: Detail) -> Event:
    return Event(
        actor=actor.get_username(),
        account_id=actor.pk if isinstance(actor, Model) else None,
        action=action,
        study_id=study_id,
        detail=detail,
    )


@transaction.atomic(savepoint=False)
def _name_subjects(event: Event, cases: Iterable[int]) -> None:
    insert(Subject, ((event.pk, int(case)) for case in cases))
