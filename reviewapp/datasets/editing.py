"""A person's change to one value of the dataset, and its undoing."""

import hashlib
from collections.abc import Collection

from django.db import transaction

from extraction.fields import Field
from extraction.schema.lineage import counterparts
from extraction.values import Span
from reviewapp.access.actors import Actor
from reviewapp.access.models import User
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.held import Held
from reviewapp.datasets.models import Edit
from reviewapp.datasets.values import read_dataset
from reviewapp.errors import Refused
from reviewapp.reviews.answers import canonical_answer, storable
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.selection import Selection, selected_reports
from reviewapp.studies.models import Case, Study
from reviewapp.studies.operations import lock


class Stale(Refused):
    """The value is no longer the one that the page showed."""


def stamp_of(field: Field, held: Held | None) -> str:
    """What a page sends back with a change, to say which value its author was looking at."""
    shown = held and (held.content.answer, held.origin, held.giver and held.giver.pk)
    asked = (field.key, field.type, field.unit, field.definition, field.option_values)
    return hashlib.sha256(repr((asked, shown)).encode()).hexdigest()[:16]


@transaction.atomic
def edit_value(
    *,
    actor: Actor,
    case: Case,
    key: str,
    answer: str,
    reason: str,
    stamp: str | None,
    evidence: Span | None = None,
    known_by_landmark: bool | None = None,
) -> Edit:
    """`evidence` names its report by primary key. Without a `stamp`, any value is replaced.

    Giving the value that is already there confirms it, so that no new run changes it.
    """
    dataset, field, held = _as_seen(actor, case, key)
    answer, reason = checked(field, answer, reason)
    report, start, end = _passage(case, evidence)
    edit = Edit(
        study=case.study,
        case=case,
        schema_version=dataset.schema_version,
        key=key,
        answer=answer,
        reason=reason,
        reports=current_reports(case.study, [case.pk]).get(case.pk, []),
        known_by_landmark=known_by_landmark,
        landmark_days=dataset.study.landmark_days,
        report_id=report,
        start=start,
        end=end,
        author=actor if isinstance(actor, User) else None,
    )
    is_stale = stamp is not None and stamp != stamp_of(field, held)
    if is_stale and held and isinstance(held.giver, Edit) and _repeats(edit, held.giver):
        return held.giver  # a replayed request
    if is_stale:
        raise _stale(field, held)
    edit.save()
    record(actor, "value.edit", case.study_id, edit=edit.pk)
    return edit


@transaction.atomic
def undo_edit(*, actor: Actor, case: Case, key: str, stamp: str | None) -> Edit:
    """The value goes back to the edit before, or else to its reference's or its run's."""
    _, field, held = _as_seen(actor, case, key)
    if stamp is not None and stamp != stamp_of(field, held):
        raise _stale(field, held)
    if held is None or not isinstance(held.giver, Edit):
        raise Refused(f"{field.label} has no edit to undo.")
    undoing = Edit.objects.create(
        study=case.study,
        case=case,
        schema_version=held.giver.schema_version,
        key=held.giver.key,
        undoes=held.giver,
        author=actor if isinstance(actor, User) else None,
    )
    record(actor, "value.undo_edit", case.study_id, edit=held.giver.pk)
    return undoing


def history_of(dataset: Dataset, case: Case) -> dict[str, list[Edit]]:
    """By the field's present key: its edits and undoings, newest first."""
    history: dict[str, list[Edit]] = {}
    for edit in case.edits.select_related("schema_version", "author").order_by("-pk"):
        if counterpart := counterparts(edit.schema_version.schema, dataset.schema).get(edit.key):
            history.setdefault(counterpart.field.key, []).append(edit)
    return history


def current_reports(study: Study, cases: Collection[int]) -> dict[int, list[int]]:
    """What an edit records of its case, so that it can be marked once they change."""
    return selected_reports(study, Selection(), cases)


def checked(field: Field, answer: str, reason: str) -> tuple[str, str]:
    """An edit's answer and reason, as they are stored."""
    if not (answer := canonical_answer(field, answer)):
        raise Refused("Give the right value, which may be Not inferred.")
    if not (reason := storable(reason, "A reason")):
        raise Refused("Give a reason for the change.")
    return answer, reason


def _as_seen(actor: Actor, case: Case, key: str) -> tuple[Dataset, Field, Held | None]:
    require_off_panel(actor, Permission.EDIT, case.study)
    lock(case.study, overtakes=False)
    dataset = Dataset.current(case.study)
    if not dataset.study.cases.filter(pk=case.pk).exists():
        raise Refused("This case has been erased.")
    if (field := dataset.schema.by_key.get(key)) is None:
        raise Stale(f"The study's schema has no field {key[:64]}. It may have been renamed.")
    return dataset, field, read_dataset(dataset, cases=[case.pk], fields=[key])[key].get(case.pk)


def _passage(case: Case, evidence: Span | None) -> tuple[int | None, int, int]:
    if evidence is None:
        return None, 0, 0
    report = case.reports.filter(pk=evidence.report).first()
    if report is None or not 0 <= evidence.start < evidence.end <= len(report.text):
        raise Refused("That passage is not in this case's reports. Select it again.")
    return report.pk, evidence.start, evidence.end


def _repeats(edit: Edit, earlier: Edit) -> bool:
    parts = ("author_id", "schema_version_id", "answer", "reason", "report_id", "start", "end")
    return all(
        getattr(edit, part) == getattr(earlier, part) for part in (*parts, "known_by_landmark")
    )


def _stale(field: Field, held: Held | None) -> Stale:
    now = f"“{held.content.shown[:100]}”" if held else "without a value"
    return Stale(
        f"{field.label} has changed since you opened this page, so nothing was saved. It is now "
        f"{now}. Make your change again if it still stands."
    )
