from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.analyses.stability.operations import (
    find_consensus,
    has_label_model,
    measure_stability,
)
from reviewapp.experiments.models import Diagnosis, Experiment
from reviewapp.studies.models import Study
from reviewapp.web.experiments.forms import LimitsForm
from reviewapp.web.experiments.views import about
from reviewapp.web.pages import Request, study_page

ORDER = ["wording", "model", "temperature", "rare", "stable", "untested"]


@study_page(Permission.READ)
def part(request: Request, study: Study, experiment_id: int, name: str) -> HttpResponse:
    experiment = get_object_or_404(study.experiments, pk=experiment_id)
    context, limits = about(experiment), LimitsForm(request.GET.dict(), study)
    if _has_results(context):
        analysis = measure_stability(**_common(request, experiment), **limits.arguments())
        context |= {"analysis": analysis, "limits": limits}
        if analysis.has_tables:
            rows = analysis.table("stability").records
            context["verdicts"] = sorted(rows, key=lambda row: ORDER.index(row["verdict"]))
            context["tables"] = set(analysis.tables.values_list("name", flat=True))
            context["models"] = (
                experiment.runs.order_by("model").values_list("model", flat=True).distinct()
            )
    return TemplateResponse(request, f"experiments/{name}.html", context)


@study_page(Permission.READ)
def consensus(request: Request, study: Study, experiment_id: int) -> HttpResponse:
    experiment = get_object_or_404(study.experiments, pk=experiment_id)
    context = about(experiment) | {
        "has_label_model": has_label_model(),
        "has_codes": Diagnosis.objects.filter(case__study=study).exists(),
    }
    if _has_results(context):
        context["analysis"] = find_consensus(
            **_common(request, experiment), label_model="label_model" in request.GET
        )
    return TemplateResponse(request, "experiments/consensus.html", context)


def _has_results(context: dict[str, Any]) -> bool:
    return bool(context["progress"].finished and not context["progress"].going)


def _common(request: Request, experiment: Experiment) -> dict[str, Any]:
    return {
        "actor": request.user,
        "runs": experiment.runs.only("study", "rules"),
        "as_published": "as_published" in request.GET,
    }
