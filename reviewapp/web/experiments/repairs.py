from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django_htmx.http import HttpResponseClientRefresh

from analytics.stability.clusters import SMALLEST_CLUSTER, Stop
from extraction.schema.variants import Variant
from reviewapp.access.roles import Permission
from reviewapp.experiments.models import Repair, Rewrite
from reviewapp.experiments.repair import operations
from reviewapp.experiments.variants import variant_runs
from reviewapp.runs.servers import offered_models
from reviewapp.studies.models import Study
from reviewapp.web.experiments.forms import RepairForm
from reviewapp.web.experiments.views import about
from reviewapp.web.pages import (
    Request,
    post_only,
    posted,
    refusals_as_messages,
    refusals_on,
    shows,
    study_page,
)

LISTED_CLUSTERS, EXAMPLES = 20, 3
STOPS = {
    Stop.ITERATIONS: "It has had its five iterations.",
    Stop.SMALL_GAIN: "The last rewrite gained under two percentage points.",
    Stop.SMALL_CLUSTERS: "No cluster is left that is large enough.",
    Stop.NO_GAIN_TWICE: "Two iterations in a row gained nothing.",
}


@study_page(Permission.MANAGE)
def repairs(request: Request, study: Study, experiment_id: int) -> HttpResponse:
    experiment = get_object_or_404(study.experiments, pk=experiment_id)
    models = list(experiment.runs.order_by("model").values_list("model", flat=True).distinct())
    model = request.GET["model"] if request.GET.get("model") in models else models[0]
    clusters, variants = operations.clusters_of(experiment, model), variant_runs(experiment, model)
    form = RepairForm(
        posted(request),
        variants=list(dict.fromkeys(cluster.variant for cluster in clusters)),
        models=offered_models()[0],
        # The paper's 50 would leave every cluster of a small experiment.
        smallest=min(SMALLEST_CLUSTER, experiment.runs[0].current_cases.count() // 10),
    )
    if form.is_valid():
        with refusals_on(form):
            begun = operations.start_repair(
                actor=request.user, experiment=experiment, model=model, **form.cleaned_data
            )
            return redirect("repair", study.pk, experiment.pk, begun.pk)
    shows(
        request,
        study,
        (case for one in clusters[:LISTED_CLUSTERS] for case in one.cases[:EXAMPLES]),
    )
    fields = experiment.schema_version.schema.by_key
    context = about(experiment) | {
        "form": form,
        "model": model,
        "models": models,
        "has_variants": len(variants) >= operations.FEWEST_VARIANTS,
        "clusters": [
            (
                cluster,
                fields[cluster.field],
                variants[cluster.variant].current_cases.filter(case__in=cluster.cases[:EXAMPLES]),
            )
            for cluster in clusters[:LISTED_CLUSTERS]
        ],
    }
    return TemplateResponse(request, "experiments/repairs.html", context)


@study_page(Permission.MANAGE)
def repair(request: Request, study: Study, experiment_id: int, repair_id: int) -> HttpResponse:
    repair = _find(study, experiment_id, repair_id)
    if request.htmx:
        return (
            HttpResponse(status=204)
            if repair.state == Repair.State.WORKING
            else HttpResponseClientRefresh()
        )
    context = {
        "experiment": repair.experiment,
        "repair": repair,
        "stop": repair.stop and STOPS[Stop(repair.stop)],
        "rewrites": [(rewrite, list(_changes(rewrite))) for rewrite in repair.rewrites.all()],
        "is_better": repair.best_run != repair.original,
        "is_adopted": repair.best_run.variant in study.schema_version.schema.variants,
    }
    return TemplateResponse(request, "experiments/repair.html", context)


@post_only
@study_page(Permission.MANAGE)
def steer(request: Request, study: Study, experiment_id: int, repair_id: int) -> HttpResponse:
    repair = _find(study, experiment_id, repair_id)
    with refusals_as_messages(request):
        for rewrite in repair.rewrites.all():
            if choice := request.POST.get(f"rewrite-{rewrite.pk}"):
                operations.decide(actor=request.user, rewrite=rewrite, approve=choice == "approve")
        if "retry" in request.POST:
            operations.retry_repair(actor=request.user, repair=repair)
        if "adopt" in request.POST:
            version = operations.adopt(actor=request.user, repair=repair)
            messages.success(request, f"Published as a variant of {version}. New runs can use it.")
    return redirect("repair", study.pk, experiment_id, repair.pk)


def _find(study: Study, experiment_id: int, repair_id: int) -> Repair:
    return get_object_or_404(
        Repair, experiment__study=study, experiment=experiment_id, pk=repair_id
    )


def _changes(rewrite: Rewrite) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Each text that differs, word by word."""
    if not rewrite.wording:
        return
    before = rewrite.based_on.schema
    after = rewrite.based_on.schema_version.schema.worded(Variant.model_validate(rewrite.wording))
    texts = [("Guidance", before.guidance, after.guidance)]
    texts += [
        (old.label, old.definition, new.definition)
        for old, new in zip(before.fields, after.fields, strict=True)
    ]
    for subject, old, new in ((subject, a.split(), b.split()) for subject, a, b in texts):
        if old != new:
            yield (
                subject,
                [
                    {
                        "is_kept": kind == "equal",
                        "old": " ".join(old[i:j]),
                        "new": " ".join(new[k:m]),
                    }
                    for kind, i, j, k, m in SequenceMatcher(
                        None, old, new, autojunk=False
                    ).get_opcodes()
                ],
            )
