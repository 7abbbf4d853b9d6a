"""One cell of a benchmark: each mistake beside the right answer and the run's evidence."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from analytics.benchmark.similarity import SCENARIOS
from analytics.consensus import ALL_FIELDS
from extraction.schema.lineage import counterparts
from reviewapp.access.roles import Permission
from reviewapp.analyses.benchmark.operations import rank_benchmark
from reviewapp.references.models import Reference
from reviewapp.runs.models import Run
from reviewapp.runs.values import results_of
from reviewapp.studies.models import Study
from reviewapp.web.evidence import cue_spans, excerpts
from reviewapp.web.pages import Request, page_of, shows, study_page

WHY = {
    "failed": "Failed, or not given",
    "missed": "Missed",
    "unfounded": "The reference has Not inferred",
    "unreadable": "Unreadable",
    "different": "Another value",
    "negation": "A negation differs",
    "side": "A side differs",
    "dissimilar": "Too unlike",
} | {letter: meaning for letter, (_, meaning) in SCENARIOS.items()}
CUES_SHOWN = 3


@study_page(Permission.READ)
def mistakes(request: Request, study: Study, benchmark_id: int) -> HttpResponse:
    benchmark = get_object_or_404(study.benchmarks, pk=benchmark_id)
    as_published = "as_published" in request.GET
    analysis = rank_benchmark(actor=request.user, benchmark=benchmark, as_published=as_published)
    if not (analysis.has_tables and "run" in request.GET):
        return redirect("benchmark", study.pk, benchmark.pk)
    runs = {str(run.pk): run for run in benchmark.runs.all()}
    run = runs.get(request.GET["run"])
    key = request.GET.get("field", ALL_FIELDS)
    cells = {
        (record["run"], record["field"]): record for record in analysis.table("benchmark").records
    }
    if run is None or (run.name, key) not in cells:
        raise Http404
    rows = [
        row
        for row in analysis.table("mistakes").records
        if row["run"] == run.name and key in (ALL_FIELDS, row["field"])
    ]
    page = page_of(request, rows)
    context = {
        "benchmark": benchmark,
        "analysis": analysis,
        "run": run,
        "cell": cells[run.name, key],
        "page": page,
        "mistakes": list(_shown(benchmark.reference, run, page)),
    }
    shows(request, study, (row["case"] for row in page))
    return TemplateResponse(request, "benchmarking/mistakes.html", context)


def _shown(
    reference: Reference, run: Run, rows: Sequence[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    cases, fields = {row["case"] for row in rows}, reference.schema_version.schema.by_key
    answers = {
        (answer.case_id, answer.field): answer
        for answer in reference.answers.filter(case__in=cases)
    }
    run_cases = run.current_cases.filter(case__in=cases).prefetch_related("reports")
    read = {
        run_case.case_id: (run_case, case_results)
        for run_case, case_results in results_of(run, run_cases)
    }
    own = counterparts(reference.schema_version.schema, run.schema_version.schema)
    own_keys = {key: counterpart.field.key for key, counterpart in own.items()}
    for row in rows:
        (run_case, results), field = read[row["case"]], fields[row["field"]]
        result = next(
            (result for result in results if result.field.key == own_keys.get(field.key)), None
        )
        reports, evidence = run_case.reports.all(), result.final.evidence if result else ()
        yield row | {
            "why": WHY[row["why"]],
            "field": field,
            "run_case": run_case,
            "answer": answers[row["case"], field.key],
            "result": result,
            "has_evidence": bool(evidence),
            "excerpts": excerpts(reports, evidence or cue_spans(field, reports)[:CUES_SHOWN]),
        }
