"""One case on one printed page."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.datasets.lines import lines_of
from reviewapp.studies.models import Study
from reviewapp.web.cohorts.choosing import sources_of
from reviewapp.web.pages import Request, shows, study_page


@study_page(Permission.READ)
def summary(request: Request, study: Study, case_id: int) -> HttpResponse:
    case, sources = get_object_or_404(study.cases, pk=case_id), sources_of(request, study)
    lines = [line for line in lines_of(sources.dataset, case) if line.held]
    context = {
        "case": case,
        "chosen_run": sources.dataset.chosen_run,
        "reports": case.reports.filter(is_current=True).defer("text"),
        "lines": lines,
        "has_changed": any(line.is_of_earlier_reports for line in lines),
    }
    shows(request, study, [case_id])
    return TemplateResponse(request, "cohorts/summary.html", context)
