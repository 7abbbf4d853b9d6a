"""The landmark: the day up to which a case's reports may tell a survival model anything."""

import datetime

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.studies.models import Report, Study
from reviewapp.studies.operations import lock
from reviewapp.studies.permissions import require

LONGEST_DAYS = 3650


@transaction.atomic
def set_landmark(*, actor: Actor, study: Study, days: int) -> None:
    require(actor, Permission.MANAGE, study)
    if not 0 <= days <= LONGEST_DAYS:
        raise Refused(f"Give a landmark from 0 to {LONGEST_DAYS:,} days.")
    lock(study)
    if Study.objects.filter(pk=study.pk).exclude(landmark_days=days).update(landmark_days=days):
        record(actor, "study.set_landmark", study.pk, days=days)
    study.landmark_days = days


def origin_of(case: str) -> Coalesce:
    """`Case.origin` in a query, given the path to the case."""
    return Coalesce(f"{case}__index_date", f"{case}__start_date")


def is_late(date: datetime.date | None, origin: datetime.date | None, days: int) -> bool:
    """An undated report counts as before the landmark."""
    return date is not None and origin is not None and (date - origin).days > days


def late_reports(reports: QuerySet[Report], days: int) -> dict[int, int]:
    """Those that are dated after the landmark, each with its case, as primary keys."""
    after_origin = reports.filter(date__gt=origin_of("case")).order_by()
    return {
        report: case
        for report, case, date, origin in after_origin.values_list(
            "pk", "case", "date", origin_of("case")
        )
        if is_late(date, origin, days)
    }


def found_to_be_late(study: Study, days: int) -> dict[int, int]:
    """Replaced versions that seemed in time, until a correction dated their report later."""
    corrected = Report.objects.filter(lineage=OuterRef("lineage"), is_current=True)
    replaced = Report.objects.filter(case__study=study, is_current=False).order_by()
    rows = replaced.values_list(
        "pk", "case", "date", Subquery(corrected.values("date")[:1]), origin_of("case")
    )
    return {
        report: case
        for report, case, was, now, origin in rows
        if is_late(now, origin, days) and not is_late(was, origin, days)
    }
