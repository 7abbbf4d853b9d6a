from collections.abc import Callable
from typing import Any

from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from reviewapp.access.roles import Permission
from reviewapp.experiments import operations
from reviewapp.experiments.models import Experiment
from reviewapp.experiments.progress import progress_of
from reviewapp.experiments.variants import FLAG_SOURCE, flag_differences
from reviewapp.runs import progress as run_progress
from reviewapp.runs.servers import offered_models
from reviewapp.studies.models import Study
from reviewapp.web.experiments.forms import ExperimentForm, GridForm
from reviewapp.web.pages import (
    Buttons,
    Request,
    do_as_pressed,
    page_of,
    post_only,
    posted,
    refusals_as_messages,
    refusals_on,
    study_page,
)
from reviewapp.web.waiting import may_take_long

STEERING: Buttons = {
    "pause": (operations.pause_experiment, "Paused. Cases under way will still finish."),
    "resume": (operations.resume_experiment, "Resumed."),
    "retry": (
        operations.retry_experiment,
        "The failed cases will be read again, in each run that is not paused.",
    ),
}


def about(experiment: Experiment) -> dict[str, Any]:
    """For experiments/base.html."""
    return {"experiment": experiment, "progress": progress_of(experiment)}


@study_page(Permission.READ)
def experiments(request: Request, study: Study) -> HttpResponse:
    page = page_of(request, study.experiments.all())
    context = {
        "page": page,
        "experiments": list(map(progress_of, page)),
        "has_cases": study.cases.exists(),
        "splits": study.splits.annotate(size=Count("cases")).order_by("pk"),
    }
    return TemplateResponse(request, "experiments/experiments.html", context)


@study_page(Permission.MANAGE)
@may_take_long("Preparing the experiment")
def new_experiment(request: Request, study: Study) -> HttpResponse:
    models, problem = offered_models()
    form = ExperimentForm(posted(request), study=study, models=models)

    def propose() -> operations.Proposal:
        return operations.propose_experiment(actor=request.user, study=study, **form.arguments())

    return _price_then_begin(request, form, propose, {"problem": problem, "models": models})


@study_page(Permission.MANAGE)
@may_take_long("Preparing the experiment")
def extend(request: Request, study: Study, experiment_id: int) -> HttpResponse:
    experiment = get_object_or_404(study.experiments, pk=experiment_id)
    models, problem = offered_models()
    schema = experiment.schema_version.schema
    form = GridForm(posted(request), schema=schema, models=models, initial=experiment.design)

    def propose() -> operations.Proposal:
        return operations.propose_extension(
            actor=request.user, experiment=experiment, more=form.design()
        )

    context = {"problem": problem, "models": models, "experiment": experiment}
    return _price_then_begin(request, form, propose, context)


@study_page(Permission.READ)
def runs(request: Request, study: Study, experiment_id: int) -> HttpResponse:
    experiment = get_object_or_404(study.experiments, pk=experiment_id)
    page = page_of(request, experiment.runs)
    context = {"page": page, "runs": list(map(run_progress.progress_of, page))}
    return TemplateResponse(request, "experiments/runs.html", about(experiment) | context)


@study_page(Permission.READ)
def progress(request: Request, study: Study, experiment_id: int) -> HttpResponse:
    context = about(get_object_or_404(study.experiments, pk=experiment_id))
    if not context["progress"].going:
        return HttpResponseClientRefresh()
    return TemplateResponse(request, "experiments/progress.html", context)


@post_only
@study_page(Permission.MANAGE)
def steer(request: Request, study: Study, experiment_id: int) -> HttpResponse:
    experiment = get_object_or_404(study.experiments, pk=experiment_id)
    do_as_pressed(request, STEERING, experiment=experiment)
    return redirect("experiment", study.pk, experiment.pk)


@post_only
@study_page(Permission.MANAGE)
@may_take_long("Opening the round")
def review_differences(request: Request, study: Study, experiment_id: int) -> HttpResponse:
    experiment = get_object_or_404(study.experiments, pk=experiment_id)
    with refusals_as_messages(request):
        run = flag_differences(
            actor=request.user, experiment=experiment, model=request.POST.get("model", "")
        )
        return redirect(
            reverse("new_round", args=[study.pk], query={"run": run.pk, "flags": FLAG_SOURCE})
        )
    return redirect("experiment_prompts", study.pk, experiment.pk)


def _price_then_begin(
    request: Request,
    form: GridForm,
    propose: Callable[[], operations.Proposal],
    context: dict[str, Any],
) -> HttpResponse:
    """It begins only at the number of calls that was shown."""
    if form.is_valid():
        with refusals_on(form):
            proposal = propose()
            context["cost"] = cost = proposal.cost
            if request.POST.get("calls") == str(cost.calls):
                begun = operations.begin(actor=request.user, proposal=proposal)
                return redirect("experiment", begun.study_id, begun.pk)
            context["spends_holdout"] = proposal.experiment.is_on_holdout
    return TemplateResponse(request, "experiments/new.html", context | {"form": form})
