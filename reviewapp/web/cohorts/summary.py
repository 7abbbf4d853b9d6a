"""One case on one printed page."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse

from extraction.lineage import counterparts
from reviewapp.access.roles import Permission
from reviewapp.cohorts.values import load_values
from reviewapp.runs.values import results_of
from reviewapp.studies.models import Study
from reviewapp.web.cohorts.choosing import sources_of
from reviewapp.web.pages import Request, shows, study_page


@study_page(Permission.READ)
def summary(request: Request, study: Study, case_id: int) -> HttpResponse:
    case, sources = get_object_or_404(study.cases, pk=case_id), sources_of(request, study)
    best, run = load_values(sources, [case.pk]), sources.run
    read = list(results_of(run, run.current_cases.filter(case=case))) if run else []
    renamed = counterparts(run.schema_version.schema, sources.schema) if run else {}
    results = {
        renamed[result.field.key].field.key: result
        for _, of_case in read
        for result in of_case
        if result.field.key in renamed
    }
    lines = [
        {
            "field": field,
            "held": held,
            "result": results.get(field.key),
        }
        for field in sources.schema.fields
        if (held := best[field.key].get(case.pk))
    ]
    context = {
        "case": case,
        "run": run,
        "run_case": read[0][0] if read else None,
        "reports": case.reports.filter(is_current=True).defer("text"),
        "lines": lines,
    }
    shows(request, study, [case_id])
    return TemplateResponse(request, "cohorts/summary.html", context)
