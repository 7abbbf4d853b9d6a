import hashlib

from django.core.cache import cache
from django.db.models import Max, Sum
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from reviewapp.access.roles import Permission
from reviewapp.analyses.cohort_requests import describe_cohort
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.editions import mixed_editions
from reviewapp.cohorts.filters import forget_filter, store_filter
from reviewapp.exports.contents import of_cohort
from reviewapp.studies.models import Report, Study
from reviewapp.web.cohorts.choosing import choices_of, sources_of
from reviewapp.web.cohorts.forms import FilterForm
from reviewapp.web.pages import (
    Request,
    download_contents,
    page_of,
    post_only,
    posted,
    refusals_on,
    shows,
    study_page,
)

LISTED_COLUMNS = 6
CAUTION_SECONDS = 3600


@study_page(Permission.READ)
def cohort(request: Request, study: Study) -> HttpResponse:
    cohort = Cohort(request.user, sources_of(request, study))
    form = FilterForm(posted(request), cohort)
    if form.is_valid():
        with refusals_on(form):
            query = {"run": request.GET["run"]} if request.GET.get("run") else {}
            if conditions := list(form.conditions()):
                name = form.cleaned_data["name"]
                stored = store_filter(
                    actor=request.user, study=study, conditions=conditions, name=name
                )
                query["filter"] = str(stored.pk)
            return redirect(reverse("cohort", args=[study.pk], query=query))
    page, listed = page_of(request, cohort.cases), cohort.main_columns[:LISTED_COLUMNS]
    context = choices_of(cohort.sources) | {
        "form": form,
        "panels": form.panels(),
        "total": len(cohort.ids),
        "cautions": _cautions(cohort),
        "page": page,
        "listed": listed,
        "rows": [(case, cohort.ids[case], [each.cell(case) for each in listed]) for case in page],
    }
    shows(request, study, page)
    return TemplateResponse(request, "cohorts/cohort.html", context)


@post_only
@study_page(Permission.READ)
def forget(request: Request, study: Study, filter_id: int) -> HttpResponse:
    forget_filter(actor=request.user, filter_=get_object_or_404(study.filters, pk=filter_id))
    return redirect("cohort", study.pk)


@post_only
@study_page(Permission.READ)
def figure(request: Request, study: Study) -> HttpResponse:
    cohort = Cohort(request.user, sources_of(request, study))
    analysis = describe_cohort(actor=request.user, cohort=cohort, variables=cohort.main_columns)
    return redirect("cohort_result", study.pk, analysis.pk)


@study_page(Permission.READ)
def export(request: Request, study: Study) -> HttpResponseBase:
    contents = of_cohort(actor=request.user, sources=sources_of(request, study))
    return download_contents(request, contents, study, "cohort")


def _cautions(cohort: Cohort) -> list[str] | None:
    """Kept, since finding them searches every report."""
    sources = cohort.sources
    reports = Report.objects.filter(case__study=sources.study, is_current=True).aggregate(
        Max("pk"), Sum("pk")
    )
    state = (sources.state, sources.filter and sources.filter.conditions, reports)
    key = f"cautions:{hashlib.sha256(repr(state).encode()).hexdigest()}"
    return cache.get_or_set(key, lambda: list(mixed_editions(cohort)), CAUTION_SECONDS)
