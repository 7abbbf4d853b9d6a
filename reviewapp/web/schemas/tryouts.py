"""Trying the draft on one case. These pages name models, so they are shut to a panel."""

from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.runs.models import PATTERNS, RunCase
from reviewapp.runs.operations import try_out
from reviewapp.runs.servers import offered_models
from reviewapp.studies import schemas
from reviewapp.studies.models import SchemaDraft, Study
from reviewapp.web.pages import PAGE_SIZE, Request, posted, refusals_on, study_page
from reviewapp.web.runs import values, views
from reviewapp.web.schemas.drafts import with_draft
from reviewapp.web.schemas.forms import TryForm


@study_page(Permission.MANAGE)
@with_draft
def try_draft(request: Request, study: Study, draft: SchemaDraft | None) -> HttpResponse:
    if draft is None:
        return redirect("start_draft", study.pk)
    models, problem = offered_models()
    cases = study.cases.order_by("identifier")[:PAGE_SIZE]
    last = _tried(study).order_by("pk").last()
    initial = {
        "case": last.case if last else cases.first(),
        "model": last.run.model if last and last.run.model in models else PATTERNS,
    }
    form = TryForm(posted(request), study=study, models=models, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            run = try_out(actor=request.user, source=draft.source, **form.cleaned_data)
            return redirect("tryout", study.pk, run.pk)
    context = {"form": form, "cases": cases, "problem": problem, "schema": schemas.read(draft)}
    return TemplateResponse(request, "schemas/try.html", context)


@study_page(Permission.MANAGE)
def tryout(request: Request, study: Study, run_id: int) -> HttpResponseBase:
    """The run's own pages, first its progress and then its values, with a way back."""
    run_case = get_object_or_404(_tried(study), run=run_id, is_current=True)
    if run_case.status in RunCase.FINISHED:
        response = values.run_case(request, study.pk, run_id=run_id, run_case_id=run_case.pk)
        template = "schemas/tried.html"
    else:
        response = views.run(request, study.pk, run_id=run_id)
        template = "schemas/trying.html"
    if isinstance(response, TemplateResponse):
        response.template_name = template
    return response


def _tried(study: Study) -> QuerySet[RunCase]:
    """Not those of a trial on a reference, whose runs have many cases."""
    drafts = RunCase.objects.filter(run__study=study, run__schema_version__number=None)
    return drafts.filter(run__has_fixed_cases=False)
