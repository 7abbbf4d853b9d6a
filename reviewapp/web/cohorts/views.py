from dataclasses import replace

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from reviewapp.access.roles import Permission
from reviewapp.analyses.cohort_requests import describe_cohort, tabulate_baseline
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.editions import mixed_editions
from reviewapp.cohorts.filters import change_filter, forget_filter, store_filter
from reviewapp.cohorts.models import Filter
from reviewapp.cohorts.sources import Sources
from reviewapp.exports.contents import of_cohort
from reviewapp.studies.models import Study
from reviewapp.web.cohorts.choosing import choices_of, sources_of
from reviewapp.web.cohorts.forms import FilterForm
from reviewapp.web.pages import (
    Request,
    download_contents,
    page_of,
    post_only,
    posted,
    refusals_as_messages,
    refusals_on,
    shows,
    study_page,
)
from reviewapp.web.waiting import may_take_long

LISTED_COLUMNS = 6


@study_page(Permission.READ)
@may_take_long("Filtering the cohort")
def cohort(request: Request, study: Study) -> HttpResponse:
    cohort = asked = Cohort(request.user, sources_of(request, study))
    if asked.filter.problems:  # all the cases are shown, so that the filter can be mended
        cohort = Cohort(request.user, replace(asked.sources, filter=None))
    form = FilterForm(posted(request), cohort, asked.filter.conditions)
    if form.is_valid():
        with refusals_on(form):
            query = {"run": request.GET["run"]} if request.GET.get("run") else {}
            if stored := _store(request, form, asked.sources):
                query["filter"] = str(stored.pk)
            return redirect(reverse("cohort", args=[study.pk], query=query))
    page, listed = page_of(request, cohort.keys), cohort.main_columns[:LISTED_COLUMNS]
    ids = dict(study.cases.filter(pk__in=page).values_list("pk", "identifier"))
    described = cohort.baseline_columns
    context = choices_of(asked) | {
        "problems": asked.filter.problems,
        "form": form,
        "panels": form.panels(),
        "total": cohort.size,
        "cautions": list(mixed_editions(cohort)),
        "page": page,
        "listed": listed,
        "groupings": cohort.columns.values(),
        "described": described,
        "undescribed": [column for column in cohort.columns.values() if column not in described],
        "rows": [
            (case, ids[case], [column.cell(case) for column in listed])
            for case in page
            if case in ids  # unless it was erased a moment ago
        ],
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
@may_take_long("Choosing the cohort's values")
def figure(request: Request, study: Study) -> HttpResponse:
    cohort = Cohort(request.user, sources_of(request, study))
    analysis = describe_cohort(actor=request.user, cohort=cohort, variables=cohort.main_columns)
    return redirect("cohort_result", study.pk, analysis.pk)


@post_only
@study_page(Permission.READ)
@may_take_long("Choosing the cohort's values")
def baseline(request: Request, study: Study) -> HttpResponse:
    with refusals_as_messages(request):
        cohort, by = Cohort(request.user, sources_of(request, study)), request.POST.get("by", "")
        keys = request.POST.getlist("variables")
        analysis = tabulate_baseline(
            actor=request.user,
            cohort=cohort,
            variables=[cohort.columns.get(key) or cohort.named(key) for key in keys],
            by=cohort.columns.get(by) or cohort.named(by) if by else None,
            endpoint=request.POST.get("endpoint", ""),
        )
        return redirect("cohort_result", study.pk, analysis.pk)
    return redirect(reverse("cohort", args=[study.pk], query=request.GET))


@study_page(Permission.READ)
@may_take_long(file=True)
def export(request: Request, study: Study) -> HttpResponseBase:
    contents = of_cohort(actor=request.user, sources=sources_of(request, study))
    return download_contents(request, contents, study, "cohort")


def _store(request: Request, form: FilterForm, sources: Sources) -> Filter | None:
    conditions, name = list(form.conditions()), form.cleaned_data["name"]
    if sources.filter and (changed := request.POST.get("change")):
        # The button names the filter as the page had it, which someone may have changed since.
        seen = sources.filter.replaces.filter(pk=changed[:18] if changed.isdecimal() else 0).first()
        filter_ = seen or sources.filter
        return change_filter(actor=request.user, filter_=filter_, conditions=conditions, name=name)
    if not conditions:
        return None
    return store_filter(actor=request.user, study=sources.study, conditions=conditions, name=name)
