from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from reviewapp.access.roles import Permission
from reviewapp.cohorts.landmark import standing_at_landmark
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.landmark import read_to_landmark
from reviewapp.errors import Refused
from reviewapp.studies.landmark import LONGEST_DAYS, set_landmark
from reviewapp.studies.models import Study
from reviewapp.web.cohorts.choosing import sources_of
from reviewapp.web.pages import Request, post_only, refusals_as_messages, study_page
from reviewapp.web.waiting import may_take_long


class LandmarkForm(forms.Form):
    days = forms.IntegerField()


def landmark_of(dataset: Dataset) -> dict[str, Any]:
    """For survival/landmark.html."""
    return standing_at_landmark(dataset)._asdict() | {"longest": LONGEST_DAYS}


@post_only
@study_page(Permission.MANAGE)
def change(request: Request, study: Study) -> HttpResponse:
    with refusals_as_messages(request):
        if not (form := LandmarkForm(request.POST)).is_valid():
            raise Refused("Give the landmark as a whole number of days.")
        set_landmark(actor=request.user, study=study, days=form.cleaned_data["days"])
        messages.success(request, f"The landmark is day {study.landmark_days}.")
    return redirect(reverse("survival", args=[study.pk], query=request.GET))


@post_only
@study_page(Permission.MANAGE)
@may_take_long("Finding the cases to read again")
def read(request: Request, study: Study) -> HttpResponse:
    with refusals_as_messages(request):
        run = sources_of(request, study).dataset.chosen_run
        read_to_landmark(actor=request.user, study=study, run=run)
    if (result := request.POST.get("result", "")).isdecimal():
        return redirect(
            "cohort_result", study.pk, get_object_or_404(study.analyses, pk=result[:18]).pk
        )
    return redirect(reverse("survival", args=[study.pk], query=request.GET))
