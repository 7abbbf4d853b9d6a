from copy import copy
from dataclasses import replace
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django_htmx.http import HttpResponseClientRefresh

from extraction.llm.plan import Plan
from reviewapp.access.roles import Permission
from reviewapp.errors import Refused
from reviewapp.runs import operations
from reviewapp.runs.changed import changed_cases
from reviewapp.runs.forecast import FEW_CASES, Forecast, forecast
from reviewapp.runs.keeping import kept_of_run
from reviewapp.runs.models import Run
from reviewapp.runs.planning import prepare_run
from reviewapp.runs.progress import failures_by_cause, progress_of
from reviewapp.runs.results import with_counts
from reviewapp.runs.reuse import Reusing
from reviewapp.runs.selection import Selection, cases_to_add, count_late_reports
from reviewapp.runs.servers import offered_models
from reviewapp.runs.tokens import tokens_of, tokens_so_far
from reviewapp.runs.values import reused_values
from reviewapp.studies.models import Study
from reviewapp.web.pages import (
    Buttons,
    Request,
    do_as_pressed,
    page_by_keys,
    page_of,
    post_only,
    posted,
    refusals_on,
    study_page,
)
from reviewapp.web.runs.forms import RunForm
from reviewapp.web.runs.listing import listed_cases
from reviewapp.web.waiting import may_take_long

STEERING: Buttons = {
    "pause": (operations.pause_run, "Paused. Cases under way will still finish."),
    "resume": (operations.resume_run, "Resumed."),
    "cancel": (operations.cancel_run, "Cancelled. The finished cases are kept."),
    "retry": (operations.retry_failed, "The failed cases are being read again."),
    "extend": (operations.add_new_cases, "The other cases are being read."),
    "renew": (operations.read_changed_cases, "The changed cases are being read again."),
}
STEERING_WHILE_PAUSED: Buttons = {
    **STEERING,
    "retry": (operations.retry_failed, "The failed cases will be read again once you resume."),
    "extend": (operations.add_new_cases, "The other cases will be read once you resume."),
    "renew": (operations.read_changed_cases, "The changed cases will be read once you resume."),
}


@study_page(Permission.READ)
def runs(request: Request, study: Study) -> HttpResponse:
    page = page_of(request, study.runs.filter(cell=None))
    context = {
        "page": page,
        "runs": [progress_of(run) for run in page],
        "has_cases": study.cases.exists(),
    }
    return TemplateResponse(request, "runs/runs.html", context)


@study_page(Permission.MANAGE)
@may_take_long("Starting the run")
def new_run(request: Request, study: Study) -> HttpResponse:
    models, problem = offered_models()
    form = RunForm(posted(request), study=study, models=models, fields=request.GET.getlist("field"))
    if form.is_valid():
        with refusals_on(form):
            asked = form.arguments()
            if "timing" in request.POST:
                asked["limit"] = FEW_CASES
            run = operations.start_run(actor=request.user, study=study, **asked)
            return redirect("run", study.pk, run.pk)
    context = {"form": form, "models": models, "problem": problem}
    return TemplateResponse(request, "runs/new.html", context)


@post_only
@study_page(Permission.MANAGE)
@may_take_long(part=True)
def forecast_of_new_run(request: Request, study: Study) -> HttpResponse:
    """It stores nothing. The model is looked up in any case, so the servers are not listed."""
    form = RunForm(request.POST, study=study, models=request.POST.getlist("model"))
    form.fields["name"].required = False
    context: dict[str, Any] = {"form": form, "few_cases": FEW_CASES}
    if form.is_valid():
        asked = form.arguments()
        try:
            run = prepare_run(
                study.schema_version,
                asked["model"],
                asked["fields"],
                asked["options"],
                reusing=asked["reusing"],
            )
            selection = asked["selection"].for_fields(run.schema, run.field_keys)
            run.selection = selection.model_dump(mode="json")
            cases = operations.reports_to_read(study, selection, None, asked["limit"])
            context["forecast"] = forecast(run, cases)
            context["if_same_model"] = _if_same_model(run, cases, asked["reusing"])
        except Refused as refusal:
            context["refusal"] = refusal
    return TemplateResponse(request, "runs/forecast.html", context)


@post_only
@study_page(Permission.MANAGE)
@may_take_long(part=True)
def forecast_of_other_cases(request: Request, study: Study, run_id: int) -> HttpResponse:
    run = get_object_or_404(study.runs, pk=run_id)
    context = {"forecast": forecast(run, cases_to_add(run))}
    return TemplateResponse(request, "runs/forecast.html", context)


@study_page(Permission.READ)
@may_take_long()
def run(request: Request, study: Study, run_id: int) -> HttpResponse:
    run = get_object_or_404(study.runs, pk=run_id)
    show = request.GET.get("show", "")
    page = page_by_keys(request, run.cases.all(), listed_cases(run, show))
    context = (
        _progress(run)
        | _steering(run)
        | {
            "plan": run.plan and Plan.model_validate(run.plan),
            "selection": Selection.model_validate(run.selection),
            "late_reports": count_late_reports(run),
            "reused": kept_of_run(run, "reused", reused_values(run).count),
            "show": show,
            "page": page,
            "cases": with_counts(run, [run_case.pk for run_case in page]),
        }
    )
    return TemplateResponse(request, "runs/run.html", context)


@study_page(Permission.READ)
def progress(request: Request, study: Study, run_id: int) -> HttpResponse:
    """The query says what the page shows, so that only what has changed is replaced."""
    run = get_object_or_404(study.runs, pk=run_id)
    context = _progress(run)
    now = context["progress"]
    if not now.is_moving or request.GET.get("status", now.status) != now.status:
        return HttpResponseClientRefresh()
    if now.failed and "failed" not in request.GET:
        context |= _steering(run) | {"has_new_failures": True}
    return TemplateResponse(request, "runs/progress.html", context)


@post_only
@study_page(Permission.MANAGE)
@may_take_long("Changing the run")
def steer(request: Request, study: Study, run_id: int) -> HttpResponse:
    run = get_object_or_404(study.runs, pk=run_id)
    is_paused = run.state == Run.State.PAUSED
    do_as_pressed(request, STEERING_WHILE_PAUSED if is_paused else STEERING, run=run)
    return redirect("run", study.pk, run.pk)


def _if_same_model(run: Run, cases: dict[int, list[int]], reusing: Reusing) -> Forecast | None:
    """What saying that the model has not been replaced would change, if anything."""
    if not run.plan:
        return None
    vouched = copy(run)
    vouched.reuse = replace(reusing, same_model=True).of(Plan.model_validate(run.plan))
    return forecast(vouched, cases) if vouched.reuse != run.reuse else None


def _steering(run: Run) -> dict[str, Any]:
    steerable = run.is_steerable
    other_cases = len(cases_to_add(run)) if steerable and not run.is_tryout else 0
    changed = len(changed_cases(run)) if steerable and not run.is_tryout else 0
    return {"steerable": steerable, "other_cases": other_cases, "changed_cases": changed}


def _progress(run: Run) -> dict[str, Any]:
    progress = progress_of(run)
    tokens = tokens_so_far if progress.is_moving else tokens_of
    return {
        "run": run,
        "progress": progress,
        "failures": failures_by_cause(run) if progress.failed else [],
        "tokens": tokens(run) if run.source == Run.Source.OLLAMA else None,
    }
