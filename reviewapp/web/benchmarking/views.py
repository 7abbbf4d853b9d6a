from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django_htmx.http import HttpResponseClientRefresh

from reviewapp.access.roles import Permission
from reviewapp.analyses.benchmark.operations import rank_benchmark, rankings_of, remove_benchmark
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.outdated import Result, best_of
from reviewapp.analyses.requests import Present
from reviewapp.benchmarking.operations import set_scoring, start_benchmark
from reviewapp.errors import Refused
from reviewapp.runs.progress import progress_of
from reviewapp.runs.servers import offered_models
from reviewapp.studies.models import Study
from reviewapp.web.benchmarking.forms import BenchmarkForm, ScoringForm
from reviewapp.web.pages import Request, page_of, post_only, posted, refusals_on, study_page
from reviewapp.web.waiting import may_take_long

SHADES = 5


@study_page(Permission.READ)
def benchmarks(request: Request, study: Study) -> HttpResponse:
    rows = study.benchmarks.select_related("reference").annotate(run_count=Count("runs"))
    page, present = page_of(request, rows.order_by("-pk")), Present(study)
    rankings = [rankings_of(row).filter(as_published=False).defer("cases") for row in page]
    results = [best_of([Result(ranking, present) for ranking in own]) for own in rankings]
    context = {
        "page": page,
        "rows": list(zip(page, results, strict=True)),
        "has_reference": study.references.exists(),
    }
    return TemplateResponse(request, "benchmarking/benchmarks.html", context)


@study_page(Permission.MANAGE)
@may_take_long("Starting the benchmark")
def new_benchmark(request: Request, study: Study) -> HttpResponse:
    models, problem = offered_models()
    reference = request.GET.get("reference", "")
    form = BenchmarkForm(posted(request), study=study, models=models, reference=reference)
    scoring = ScoringForm(posted(request), prefix="scoring")
    if form.is_valid() and scoring.is_valid():
        with refusals_on(form):
            made = start_benchmark(
                actor=request.user, scoring=scoring.scoring(), **form.arguments()
            )
            return redirect("benchmark", study.pk, made.pk)
    context = {"form": form, "scoring": scoring, "problem": problem}
    return TemplateResponse(request, "benchmarking/new.html", context)


@study_page(Permission.READ)
def benchmark(request: Request, study: Study, benchmark_id: int) -> HttpResponse:
    benchmark = get_object_or_404(study.benchmarks, pk=benchmark_id)
    runs = [progress_of(run) for run in benchmark.runs.order_by("pk")]
    context: dict[str, Any] = {"benchmark": benchmark, "runs": runs}
    if any(run.is_running for run in runs):
        template = "runs/several.html" if request.htmx else "benchmarking/benchmark.html"
        return TemplateResponse(request, template, context | {"is_running": True})
    if request.htmx:
        return HttpResponseClientRefresh()
    context["is_stopped"] = any(run.left for run in runs)
    try:
        as_published = "as_published" in request.GET
        analysis = rank_benchmark(
            actor=request.user, benchmark=benchmark, as_published=as_published
        )
        context |= {"analysis": analysis, "grid": analysis.has_tables and _grid(analysis)}
    except Refused as refusal:
        context["why_not"] = refusal
    return TemplateResponse(request, "benchmarking/benchmark.html", context)


@study_page(Permission.MANAGE)
def scoring(request: Request, study: Study, benchmark_id: int) -> HttpResponse:
    benchmark = get_object_or_404(study.benchmarks, pk=benchmark_id)
    form = ScoringForm(posted(request), initial=dict(benchmark.scoring))
    if form.is_valid():
        with refusals_on(form):
            set_scoring(actor=request.user, benchmark=benchmark, scoring=form.scoring())
            return redirect("benchmark", study.pk, benchmark.pk)
    context = {"benchmark": benchmark, "form": form}
    return TemplateResponse(request, "benchmarking/scoring.html", context)


@post_only
@study_page(Permission.MANAGE)
def remove(request: Request, study: Study, benchmark_id: int) -> HttpResponse:
    benchmark = get_object_or_404(study.benchmarks, pk=benchmark_id)
    remove_benchmark(actor=request.user, benchmark=benchmark)
    messages.success(request, f"Removed “{benchmark}”. Its runs are still under Runs.")
    return redirect("benchmarks", study.pk)


def _grid(analysis: Analysis) -> dict[str, Any]:
    """A row for each field, with a cell for each run in the order of their ranks."""
    runs = analysis.table("ranking").by_key
    rows: dict[str, list[dict[str, Any]]] = {}
    for cell in analysis.table("benchmark").records:
        shade = min(int((cell["accuracy"] or 0) ** 2 * SHADES), SHADES - 1)  # finer near the top
        shown = {"run_id": runs[cell["run"]]["run_id"], "shade": shade}
        rows.setdefault(cell["field"], []).append(cell | shown)
    return {"runs": runs.values(), "rows": rows.values()}
