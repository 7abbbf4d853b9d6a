from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.template.response import TemplateResponse

from extraction.schema import built_in_source
from reviewapp.access.roles import Permission
from reviewapp.checking.checks import checks_owed_by
from reviewapp.datasets.dataset import Dataset
from reviewapp.reviews.visibility import is_blinded
from reviewapp.reviews.worklist import queues_of
from reviewapp.studies.models import Study
from reviewapp.studies.operations import create_study
from reviewapp.studies.permissions import may_create_study, permissions_of, studies_of
from reviewapp.web.pages import Request, posted, refusals_on, study_page
from reviewapp.web.studies.course import Course
from reviewapp.web.studies.forms import StudyForm
from reviewapp.web.studies.standing import Standing, standing_of
from reviewapp.web.studies.steps import after_skipping, next_of
from reviewapp.web.waiting import may_take_long


def home(request: Request) -> HttpResponse:
    context = {
        "studies": studies_of(request.user),
        "queues": queues_of(request.user),
        "checks": checks_owed_by(request.user),
        "may_create": may_create_study(request.user),
    }
    return render(request, "studies/home.html", context)


def new_study(request: Request) -> HttpResponse:
    if not may_create_study(request.user):
        raise PermissionDenied("Administrators and coordinators create studies.")
    form = StudyForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            study = create_study(
                actor=request.user,
                name=form.cleaned_data["name"],
                schema_source=built_in_source(form.cleaned_data["schema"]),
            )
            return redirect("study", study.pk)
    return render(request, "studies/new.html", {"form": form})


@study_page(Permission.ENTER, open_to_panel=True)
def overview(request: Request, study: Study) -> HttpResponseBase:
    granted = permissions_of(request.user, study)
    sees_progress = Permission.READ in granted and not is_blinded(request.user, study)
    if request.htmx:
        return _standing(request, study) if sees_progress else HttpResponse()
    context = {
        "queues": queues_of(request.user, study),
        "checks": checks_owed_by(request.user, study),
    }
    course = _course(request, study) if sees_progress else {}
    return TemplateResponse(request, "studies/overview.html", context | course)


@may_take_long(part=True)
def _standing(request: Request, study: Study) -> HttpResponse:
    context = _course(request, study, standing_of(study))
    return TemplateResponse(request, "studies/standing.html", context)


def _course(request: Request, study: Study, standing: Standing | None = None) -> dict[str, Any]:
    manages = Permission.MANAGE in permissions_of(request.user, study)
    steps = Course(Dataset.current(study), manages, standing).steps
    next_step = next_of(steps)
    return {
        "standing": standing,
        "steps": steps,
        # Once there are cases the standing can change the steps, so none is offered without it.
        "awaits_standing": standing is None and steps[0].done,
        "next_step": next_step,
        "instead": after_skipping(next_step, steps),
    }
