"""The study's stored results: listing them, opening one, computing it again and removing it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from reviewapp.access.roles import Permission
from reviewapp.analyses.again import compute_again
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.operations import remove_analysis
from reviewapp.analyses.outdated import as_results, why_outdated
from reviewapp.analyses.requests import BenchmarkRequest, CohortRequest, RoundRequest
from reviewapp.studies.models import Study
from reviewapp.web.pages import Request, page_of, post_only, refusals_as_messages, study_page
from reviewapp.web.waiting import may_take_long


@study_page(Permission.READ)
@may_take_long()
def results(request: Request, study: Study) -> HttpResponse:
    page = page_of(request, study.analyses.defer("cases"))
    context = {"page": page, "results": as_results(study, page)}
    return TemplateResponse(request, "analyses/results.html", context)


@study_page(Permission.READ)
def result(request: Request, study: Study, analysis_id: int) -> HttpResponse:
    analysis = get_object_or_404(study.analyses, pk=analysis_id)
    if address := _own_page(analysis):
        return redirect(address)
    context = {"analysis": analysis, "tables": analysis.tables.defer("rows")}
    return TemplateResponse(request, "analyses/result.html", context)


@post_only
@study_page(Permission.READ)
@may_take_long("Choosing the values to analyse")
def again(request: Request, study: Study, analysis_id: int) -> HttpResponse:
    analysis = get_object_or_404(study.analyses, pk=analysis_id)
    with refusals_as_messages(request):
        analysis = compute_again(actor=request.user, analysis=analysis)
    return redirect("stored_result", study.pk, analysis.pk)


@post_only
@study_page(Permission.READ)
def remove(request: Request, study: Study, analysis_id: int) -> HttpResponse:
    analysis = get_object_or_404(study.analyses, pk=analysis_id)
    remove_analysis(actor=request.user, analysis=analysis)
    messages.success(request, f"Removed “{analysis}”.")
    return redirect("stored_results", study.pk)


def _own_page(analysis: Analysis) -> str | None:
    """That of a round or a benchmark shows only its latest result."""
    study, query = analysis.study_id, {"as_published": "1"} if analysis.as_published else None
    match analysis.request:
        case CohortRequest():
            return reverse("cohort_result", args=[study, analysis.pk])
        case RoundRequest(round=round_) if not why_outdated(analysis):
            return reverse("results", args=[study, round_], query=query)
        case BenchmarkRequest(benchmark=int() as benchmark) if not why_outdated(analysis):
            return reverse("benchmark", args=[study, benchmark], query=query)
    return None
