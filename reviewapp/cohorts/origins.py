"""Where each case's follow-up starts, and whether the study's reports call for a landmark."""

import datetime
from collections.abc import Mapping

from django.db.models import Exists, Max, Min, OuterRef, Q
from django.db.models.functions import Coalesce

from reviewapp.runs.models import RunCase
from reviewapp.studies.landmark import late_reports
from reviewapp.studies.models import Case, Report, Study


def set_start_dates(study: Study, dates: Mapping[str, datetime.date], *, replace: bool) -> None:
    """From a file of outcomes, by case id. `replace` forgets those of the other cases."""
    changed = []
    for case in study.cases.all():
        date = dates.get(case.identifier, None if replace else case.start_date)
        if date != case.start_date:
            changed.append(Case(study=study, identifier=case.identifier, start_date=date))
    Case.objects.bulk_create(
        changed,
        batch_size=2000,
        update_conflicts=True,
        unique_fields=["study", "identifier"],
        update_fields=["start_date"],
    )


def landmark_in_force(study: Study) -> int | None:
    """The study's days, or None if no report was written during follow-up.

    For a case without an origin, the only sign is that its reports lie further apart than that.
    """
    days = Study.objects.values_list("landmark_days", flat=True).get(pk=study.pk)
    dated = Report.objects.filter(case__study=study).exclude(date=None).order_by()
    # One that has been replaced or withdrawn matters while a run's or a panel's values rest on it.
    readings = RunCase.objects.filter(
        Q(is_current=True) | Q(pk__in=study.rounds.values("cases__run_case")),
        case=OuterRef("case"),
        reports=OuterRef("pk"),
    )
    counting = dated.filter(Q(is_current=True) | Exists(readings))
    during = counting.filter(date__gt=Coalesce("case__start_date", "case__index_date"))
    if during.exists() or late_reports(counting, days):
        return days
    spans = (
        dated.filter(case__index_date=None, case__start_date=None, is_current=True)
        .values("case")
        .annotate(first=Min("date"), last=Max("date"))
    )
    return days if any((span["last"] - span["first"]).days > days for span in spans) else None
