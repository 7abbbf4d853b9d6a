"""The form that opens a round, and its preview."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.obstacles import obstacle_of
from reviewapp.reviews.forecast import forecast
from reviewapp.reviews.frames import lengths_of
from reviewapp.reviews.models import Method, SampledCase
from reviewapp.reviews.panels import USUAL_PANEL
from reviewapp.reviews.rounds import open_round
from reviewapp.reviews.sampling import Sampling, draw
from reviewapp.runs.models import Run
from reviewapp.studies.models import Study
from reviewapp.web.datasets.remedies import remedy_for
from reviewapp.web.pages import Request, post_only, posted, refusals_on, study_page
from reviewapp.web.rounds.forms import RoundForm, SamplingForm
from reviewapp.web.rounds.plot import plot_of
from reviewapp.web.waiting import may_take_long

LISTED_CASES = 200


@study_page(Permission.MANAGE)
@may_take_long("Opening the round")
def new_round(request: Request, study: Study) -> HttpResponse:
    form = RoundForm(
        posted(request),
        study=study,
        wanted_run=request.GET.get("run", ""),
        flag_source=request.GET.get("flags", ""),
        to_certify=request.GET.get("method") == Method.CERTIFYING,
    )
    if form.is_valid():
        with refusals_on(form):
            round_ = open_round(actor=request.user, **form.arguments())
            return redirect("round", study.pk, round_.pk)
    return TemplateResponse(request, "rounds/new.html", {"form": form})


@post_only  # the form can hold case ids, which stay out of addresses
@study_page(Permission.MANAGE)
@may_take_long(part=True)
def preview(request: Request, study: Study) -> HttpResponse:
    form = SamplingForm(request.POST, study=study)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with refusals_on(form):
            panel = len(request.POST.getlist("panel")) or USUAL_PANEL
            carry = not (form.cleaned_data["ask_again"] or request.POST.get("is_practice"))
            context |= _preview(form.cleaned_data["run"], form.sampling(), panel, carry=carry)
    return TemplateResponse(request, "rounds/preview.html", context)


def _preview(run: Run, sampling: Sampling, panel: int, *, carry: bool) -> dict[str, Any]:
    sample = draw(run, sampling)
    drawn = sample.drawn
    practised = SampledCase.objects.filter(round__study=run.study, round__is_practice=True)
    practised_ids = set(practised.values_list("run_case__case__identifier", flat=True))
    expected = forecast(run, sampling, sample, panel=panel, carry=carry)
    certifies = sampling.method is Method.CERTIFYING
    obstacle = obstacle_of(Dataset.current(run.study), run, sampling.fields) if certifies else None
    return {
        "digest": sample.frame.digest,
        "coverage": sample.coverage,
        "drawn": len(drawn),
        "case_ids": list(drawn["case_id"][:LISTED_CASES]),
        "values": expected.values - expected.carried,
        "practised": int(drawn["case_id"].isin(practised_ids).sum()),
        "is_sample": sampling.method in (Method.STRATIFIED, Method.SIMPLE),
        "certifies": certifies,
        "obstacle": obstacle,
        "remedy": obstacle and remedy_for(obstacle, run.study),
        "forecast": expected,
        "has_cutoffs": bool(sampling.cutoffs),
        "plot": plot_of(sample, lengths_of(run)),
    }
