from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from reviewapp.access.roles import Permission
from reviewapp.analyses import cohort_requests as requests
from reviewapp.analyses.outdated import as_results
from reviewapp.analyses.requests import CohortRequest
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.dataset import Dataset
from reviewapp.studies.models import Study
from reviewapp.web.cohorts.choosing import choices_of, sources_of
from reviewapp.web.pages import Request, post_only, posted, refusals_on, study_page
from reviewapp.web.survival.forms import FORMS, CoxForm
from reviewapp.web.survival.landmark import landmark_of
from reviewapp.web.waiting import may_take_long

KINDS = ("baseline", "cohort", "cox", "curves", "survival", "univariate")
RECENT = 15


@study_page(Permission.READ)
@may_take_long("Choosing the values to analyse")
def survival(request: Request, study: Study) -> HttpResponse:
    cohort = Cohort(request.user, sources_of(request, study))
    if cohort.filter.problems:  # that page says what is wrong, and can mend it
        return redirect(reverse("cohort", args=[study.pk], query=request.GET))
    context = choices_of(cohort)
    if cohort.sources.endpoints:
        kind = request.POST.get("do") or request.GET.get("analysis", "")
        form = FORMS.get(kind, CoxForm)(posted(request), cohort)
        if form.is_valid():
            with refusals_on(form):
                return redirect("cohort_result", study.pk, form.start(request.user).pk)
        context |= {
            "form": form,
            "has_outcomes": bool(cohort.sources.outcomes),
            "landmark": landmark_of(cohort.sources.dataset),
            "rows": form.rows(),
            "analyses": [(kind, other.title) for kind, other in FORMS.items()],
            "cases": form.usual.cases,
            "results": as_results(
                study, study.analyses.filter(kind__in=KINDS).defer("cases")[:RECENT]
            ),
        }
    return TemplateResponse(request, "survival/survival.html", context)


@study_page(Permission.READ)
@may_take_long()
def result(request: Request, study: Study, analysis_id: int) -> HttpResponse:
    analysis = get_object_or_404(study.analyses, pk=analysis_id, kind__in=KINDS)
    context: dict[str, object] = {"analysis": analysis}
    asked = analysis.request
    if (
        analysis.problem
        and not analysis.has_tables
        and isinstance(asked, CohortRequest)
        and asked.endpoints
    ):
        run = Sources.from_pinned(study, asked.sources).dataset.chosen_run
        context |= {"run": run, "landmark": landmark_of(Dataset.current(study, run))}
    return TemplateResponse(request, f"survival/results/{analysis.kind}.html", context)


@post_only
@study_page(Permission.READ)
@may_take_long("Choosing the values to analyse")
def curves(request: Request, study: Study, analysis_id: int) -> HttpResponse:
    """Of one of an analysis's variables, on the same cohort."""
    asked = get_object_or_404(study.analyses, pk=analysis_id, kind__in=KINDS).request
    assert isinstance(asked, CohortRequest)
    cohort = Cohort(request.user, Sources.from_pinned(study, asked.sources))
    key = request.POST.get("variable", "")
    column = cohort.columns.get(key) or cohort.named(key)
    drawn = requests.draw_curves(
        actor=request.user,
        cohort=cohort,
        variables=[column],
        endpoints=asked.endpoints,
    )
    return redirect("cohort_result", study.pk, drawn.pk)
