"""Where each case's follow-up starts, and whether the study's reports call for a landmark."""

import datetime
from collections.abc import Iterator, Mapping

from django.db.models import Exists, Max, Min, OuterRef, Q
from django.db.models.functions import Coalesce

from reviewapp.runs.keeping import kept
from reviewapp.runs.models import RunCase
from reviewapp.studies.landmark import late_reports
from reviewapp.studies.models import Report, Study


def new_start_dates(
    study: Study, dates: Mapping[str, datetime.date], *, replace: bool
) -> Iterator[tuple[str, datetime.date | None]]:
    """Those of a file of outcomes that change a case's. `replace` forgets the other cases'."""
    for case_id, old in study.cases.values_list("identifier", "start_date"):
        if (new := dates.get(case_id, None if replace else old)) != old:
            yield case_id, new


def landmark_in_force(study: Study) -> int | None:
    """The study's days, or None if no report was written during follow-up.

    For a case without an origin, the only sign is that its reports lie further apart than that.
    """
    return kept(study.pk, "landmark", lambda: _landmark(study), runs=study.runs.all())


def _landmark(study: Study) -> int | None:
    days = Study.objects.values_list("landmark_days", flat=True).get(pk=study.pk)
    dated = Report.objects.filter(case__study=study).exclude(date=None).order_by()
    # One that has been replaced or withdrawn matters while a run's or a panel's values rest on it.
    readings = RunCase.objects.filter(
        Q(is_current=True) | Q(pk__in=study.rounds.values("cases__run_case")),
        run__study=study,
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
