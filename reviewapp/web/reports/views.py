from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.runs.holdings import count_cases_of
from reviewapp.studies.models import Report, Study
from reviewapp.web.pages import Request, shows, sought_cases, study_page


@study_page(Permission.READ, open_to_panel=True)
def cases(request: Request, study: Study) -> HttpResponse:
    reports = Prefetch("reports", Report.objects.filter(is_current=True).defer("text"))
    context = sought_cases(request, study.cases.prefetch_related(reports), count_cases_of(study))
    context["has_runs"] = study.runs.exists()
    return TemplateResponse(request, "reports/cases.html", context)


@study_page(Permission.READ, open_to_panel=True)
def case(request: Request, study: Study, case_id: int) -> HttpResponse:
    case = get_object_or_404(study.cases, pk=case_id)
    context = {
        "case": case,
        "reports": case.reports.filter(is_current=True),
        "others": case.reports.filter(is_current=False).defer("text").order_by("-pk"),
        "run_cases": case.run_cases.filter(is_current=True, run__study=study)
        .select_related("run")
        .order_by("-pk"),
        "outdated": set(
            case.run_cases.filter(reports__is_current=False).values_list("pk", flat=True)
        ),
    }
    shows(request, study, [case.pk])
    return TemplateResponse(request, "reports/case.html", context)
