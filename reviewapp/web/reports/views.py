from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.runs.keeping import kept
from reviewapp.studies.models import Report, Study
from reviewapp.web.pages import Request, first_matches, page_by_keys, shows, study_page


@study_page(Permission.READ, open_to_panel=True)
def cases(request: Request, study: Study) -> HttpResponse:
    # Posted, since a case id is often a record number and addresses end up in logs.
    sought = request.POST.get("find", "").replace("\0", "").strip()
    reports = Prefetch("reports", Report.objects.filter(is_current=True).defer("text"))
    listed = study.cases.order_by("identifier").prefetch_related(reports)
    if sought:
        page = first_matches(request, listed.filter(identifier__icontains=sought))
    else:
        ids = listed.values_list("identifier", flat=True)  # which are in an index
        count = kept(study.pk, "cases", listed.count)
        page = page_by_keys(request, listed, ids, count, key="identifier")
    context = {"page": page, "sought": sought, "has_runs": study.runs.exists()}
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
