"""Correcting stored reports. None changes: a correction is a new row, and runs keep the old one."""

import datetime
from uuid import uuid4

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record_reading
from reviewapp.errors import Refused
from reviewapp.files.content import tidy
from reviewapp.files.report_kinds import canonical_kind
from reviewapp.files.rows import RowProblem, given
from reviewapp.studies.cases import check_identifier, ensure_cases
from reviewapp.studies.models import KIND_LENGTH, Report
from reviewapp.studies.operations import lock
from reviewapp.studies.permissions import require


@transaction.atomic
def withdraw_report(*, actor: Actor, report: Report) -> None:
    """No later run reads it, and no import brings it back."""
    _take(actor, report)
    _retire(report, is_withdrawn=True)
    _record(actor, "report.withdraw", report)


@transaction.atomic
def restore_report(*, actor: Actor, report: Report, beside: bool = False) -> None:
    """It takes the place of its current version, which also undoes a move.

    With `beside` it was another report all along, and both count.
    """
    _take(actor, report, is_current=False)
    head = versions_of(report).filter(is_current=True).first()
    if beside and head and head.digest == report.digest:
        raise Refused(f"Report {head.pk} has the same text, so the two cannot both count.")
    _avoid_twin(report, report.case_id, report.kind, report.date)
    # A text that another case has now was never this one's, so the two part for good.
    last = head or versions_of(report)[0]
    is_theirs = last.case_id != report.case_id and last.digest != report.digest
    if is_theirs or (beside and head):
        versions_of(report).filter(digest=report.digest).update(lineage=uuid4())
    elif head:
        _retire(head, is_withdrawn=head.case_id != report.case_id)
    Report.objects.filter(pk=report.pk).update(is_current=True, withdrawn_at=None)
    report.refresh_from_db()
    _record(actor, "report.restore", report, head)


@transaction.atomic
def move_report(*, actor: Actor, report: Report, case_id: str, may_create: bool = False) -> Report:
    """`may_create` admits an id that the study does not have, which is otherwise a likely slip."""
    _take(actor, report)
    study, case_id = report.case.study, tidy(case_id)
    try:
        check_identifier(case_id)
    except RowProblem as problem:
        raise Refused(f"It cannot be moved there: {problem}.") from None
    if case_id == report.case.identifier:
        raise Refused("The report is in that case already.")
    if not (may_create or study.cases.filter(identifier=case_id).exists()):
        raise Refused("The study has no case with that id. Check it, or say that it is a new case.")
    moved = _succeed(report, ensure_cases(study, [case_id])[case_id], report.kind, report.date)
    _record(actor, "report.move", report, moved)
    return moved


@transaction.atomic
def describe_report(
    *, actor: Actor, report: Report, kind: str, date: datetime.date | None
) -> Report:
    """Give it another kind or date."""
    _take(actor, report)
    kind = canonical_kind(given(tidy(kind)))
    if len(kind) > KIND_LENGTH:
        raise Refused(f"A kind has at most {KIND_LENGTH} characters.")
    if (kind, date) == (report.kind, report.date):
        return report
    described = _succeed(report, report.case_id, kind, date)
    _record(actor, "report.describe", report)
    return described


def versions_of(report: Report) -> QuerySet[Report]:
    """Itself included, in whichever case. The newest comes first."""
    return Report.objects.filter(lineage=report.lineage).order_by("-pk")


def _take(actor: Actor, report: Report, *, is_current: bool = True) -> None:
    study = report.case.study
    require(actor, Permission.MANAGE, study)
    lock(study)
    if not Report.objects.filter(pk=report.pk, is_current=is_current).exists():
        state = "has been withdrawn or replaced" if is_current else "counts already"
        raise Refused(f"Report {report.pk} {state}. Look at its case again.")
    report.refresh_from_db(fields=["lineage"])


def _succeed(report: Report, case_pk: int, kind: str, date: datetime.date | None) -> Report:
    _avoid_twin(report, case_pk, kind, date)
    _retire(report, is_withdrawn=case_pk != report.case_id)
    return Report.objects.create(
        **{
            name: getattr(report, name) for name in ("label", "text", "digest", "is_ocr", "lineage")
        },
        case_id=case_pk,
        kind=kind,
        date=date,
        version=versions_of(report).aggregate(last=Max("version"))["last"] + 1,
    )


def _avoid_twin(report: Report, case_pk: int, kind: str, date: datetime.date | None) -> None:
    same = Report.objects.filter(
        case=case_pk,
        is_current=True,
        digest=report.digest,
        label=report.label,
        kind=kind,
        date=date,
    )
    if twin := same.exclude(lineage=report.lineage).first():
        if twin.case_id == report.case_id:
            raise Refused(f"It would be the same as report {twin.pk}. Withdraw one of the two.")
        # A corrected file has put it there already. The link is what lets an erasure find both.
        versions_of(twin).filter(digest=twin.digest).update(lineage=report.lineage)
        _retire(twin, is_withdrawn=False)


def _retire(report: Report, *, is_withdrawn: bool) -> None:
    report.is_current, report.withdrawn_at = False, timezone.now() if is_withdrawn else None
    report.save(update_fields=["is_current", "withdrawn_at"])


def _record(actor: Actor, action: str, report: Report, other: Report | None = None) -> None:
    cases = [report.case_id, *([other.case_id] if other else [])]
    record_reading(actor, action, report.case.study_id, cases, report=report.pk)
