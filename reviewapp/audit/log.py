from collections.abc import Iterable
from typing import Protocol

from django.db import transaction
from django.db.models import Model

from reviewapp.audit.models import Event, Subject

SUBJECTS_AT_ONCE = 400


class Named(Protocol):
    def get_username(self) -> str: ...


def record(actor: Named, action: str, study_id: int | None = None, **detail: str | int) -> Event:
    """Call inside the operation's transaction. Detail is ids and counts: never text or verdicts.

    Each action has its words in wording.py.
    """
    event = Event(
        actor=actor.get_username(),
        account_id=actor.pk if isinstance(actor, Model) else None,
        action=action,
        study_id=study_id,
        detail=detail,
    )
    event.save()
    return event


def record_reading(
    actor: Named, action: str, study_id: int, cases: Iterable[int], **detail: str | int
) -> None:
    """Call before any of the cases' text or values is sent. They go by primary key."""
    seen = sorted(set(cases))
    with transaction.atomic():
        event = record(actor, action, study_id, cases=len(seen), **detail)
        _name_subjects(event, seen[:SUBJECTS_AT_ONCE])
    # Nothing is sent until all are stored, so the rest need not keep other writers waiting.
    for start in range(SUBJECTS_AT_ONCE, len(seen), SUBJECTS_AT_ONCE):
        _name_subjects(event, seen[start : start + SUBJECTS_AT_ONCE])


def _name_subjects(event: Event, cases: Iterable[int]) -> None:
    Subject.objects.bulk_create([Subject(event=event, case_id=case) for case in cases])
