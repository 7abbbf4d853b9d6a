import json

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse

from extraction.servers.calls import Cause
from extraction.values import Candidate
from reviewapp.access.roles import Permission
from reviewapp.exports.contents import of_run
from reviewapp.runs.calls import calls_of
from reviewapp.runs.candidates import candidates_of
from reviewapp.runs.models import RunCase
from reviewapp.runs.values import results_of
from reviewapp.studies.models import Study
from reviewapp.web.pages import Request, download_contents, shows, study_page
from reviewapp.web.reading import PARAMETER, pane_of_reading
from reviewapp.web.runs.listing import neighbours
from reviewapp.web.waiting import may_take_long


@study_page(Permission.READ)
def run_case(request: Request, study: Study, run_id: int, run_case_id: int) -> HttpResponse:
    run_case = _find(study, run_id, run_case_id)
    run = run_case.run
    ((_, results),) = results_of(run, run.cases.filter(pk=run_case.pk))
    spans = {result.field.key: result.final.evidence for result in results}
    dated = {one.field: one.final.content for one in results if one.field.key in run.dated_keys}
    pane = pane_of_reading(run_case, [result.field for result in results], spans, dated)
    shows(request, study, [run_case.case_id])
    if PARAMETER in request.GET:
        return pane.reply(request)
    # A dated field's answers differ as a matter of course, and have their timeline.
    candidates = candidates_of(run_case) | {key: [] for key in run.dated_keys}
    origins = dict(run_case.values.values_list("field", "reused_from__name"))
    show = request.GET.get("show", "")
    previous, following = neighbours(run_case, show)
    context = {
        "run": run,
        "run_case": run_case,
        "results": [
            (result, _rivals(candidates[result.field.key]), origins.get(result.field.key))
            for result in results
        ],
        **pane.context(),
        "flagged": [result.field for result in results if result.flags],
        "show": show,
        "previous": previous,
        "next": following,
    }
    return TemplateResponse(request, "runs/case.html", context)


@study_page(Permission.READ)
def calls(request: Request, study: Study, run_id: int, run_case_id: int) -> HttpResponse:
    run_case = _find(study, run_id, run_case_id)
    shown = []
    for call in calls_of(run_case.run, run_case.case_id):
        body = dict(call.request)
        shown.append(
            {
                "call": call,
                "failure": call.failure and Cause(call.failure).message,
                "sent": body.pop("messages"),
                "settings": json.dumps(body, indent=2, ensure_ascii=False),
            }
        )
    origins = RunCase.objects.filter(
        run__in=run_case.values.values("reused_from"), case=run_case.case_id, is_current=True
    )
    context = {
        "run": run_case.run,
        "run_case": run_case,
        "calls": shown,
        "origins": origins.select_related("run").order_by("run"),
    }
    shows(request, study, [run_case.case_id])
    return TemplateResponse(request, "runs/calls.html", context)


@study_page(Permission.READ)
@may_take_long(file=True)
def download_values(request: Request, study: Study, run_id: int) -> HttpResponseBase:
    run = get_object_or_404(study.runs, pk=run_id)
    contents = of_run(actor=request.user, run=run, show=request.GET.get("show", ""))
    return download_contents(request, contents, study, run, "values")


def _rivals(candidates: list[Candidate]) -> list[Candidate]:
    """What each report gave, where they differ."""
    answers = [candidate for candidate in candidates if candidate.value.text]
    return answers if len({answer.value.content for answer in answers}) > 1 else []


def _find(study: Study, run_id: int, run_case_id: int) -> RunCase:
    run_cases = RunCase.objects.filter(run__study=study, run=run_id).select_related("run", "case")
    return get_object_or_404(run_cases, pk=run_case_id)
