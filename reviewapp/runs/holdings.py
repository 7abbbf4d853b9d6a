"""What a study has for runs to read. Each takes a pass over the study, so it is kept."""

from reviewapp.runs.keeping import kept
from reviewapp.studies.models import Report, Study


def count_cases_of(study: Study) -> int:
    return kept(study.pk, "cases", study.cases.count)


def report_kinds_of(study: Study) -> list[str]:
    reports = Report.objects.filter(case__study=study, is_current=True)
    kinds = reports.order_by().values_list("kind", flat=True).distinct()
    return kept(study.pk, "kinds", lambda: sorted(kinds))
