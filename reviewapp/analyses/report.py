"""The study report: one HTML file with every result and its methods, and no patient in it."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import Count, Max, Min, QuerySet
from django.template.loader import render_to_string

from extraction.llm.plan import Plan
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.analyses.benchmark.operations import rank_benchmark
from reviewapp.analyses.models import Analysis, StoredTable
from reviewapp.analyses.outdated import Result, as_results, latest_results
from reviewapp.analyses.report_runs import grouped
from reviewapp.analyses.requests import KINDS, RoundRequest
from reviewapp.analyses.requests.runs import GridRequest
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.audit.log import record
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.certificates import Certificates, certificates_in
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.origins import count_origins
from reviewapp.datasets.snapshots import Current
from reviewapp.datasets.standing import bearings_of, departure_from
from reviewapp.errors import Refused
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.models import Run
from reviewapp.runs.progress import progress_of
from reviewapp.studies.models import Report, Study


def results_to_report(*, actor: Actor, study: Study) -> list[Result]:
    """One for each question that was asked: those of rounds and benchmarks, and then the rest."""
    require_off_panel(actor, Permission.READ, study)
    for round_ in study.rounds.filter(is_practice=False).exclude(closed_at=None).order_by("pk"):
        analyze_round(actor=actor, round_=round_)
    for benchmark in study.benchmarks.filter(reference__withdrawn_at=None).order_by("pk"):
        if not any(progress_of(run).is_running for run in benchmark.runs.all()):
            rank_benchmark(actor=actor, benchmark=benchmark)
    return sorted(latest_results(study), key=lambda result: list(KINDS).index(result.analysis.kind))


def write_report(*, actor: Actor, study: Study, analyses: Sequence[Analysis]) -> str:
    """One that is out of date, or read an unfinished run, is marked wherever it is named."""
    require_off_panel(actor, Permission.READ, study)
    if not analyses:
        raise Refused("There is nothing to report. Close a round or run an analysis first.")
    for analysis in analyses:
        if analysis.stage != Analysis.Stage.DONE:
            raise Refused(f"“{analysis}” is not ready. Wait for it, or leave it out.")
    record(actor, "report.export", study.pk, analyses=len(analyses))
    results = as_results(study, analyses)
    references = {
        reference
        for result in results
        for reference in result.analysis.request.references_used(result.present)
    }
    reports = Report.objects.filter(case__study=study, is_current=True).order_by()
    runs, repeats = _runs(study, analyses)
    sources = Sources.current(study)
    dataset, certificates = sources.dataset, certificates_in(sources.dataset)
    context = {
        "study": study,
        "dataset": dataset.fields and _described(dataset, certificates),
        "cases": sources.cases.count(),
        "kinds": reports.values("kind").annotate(count=Count("pk")).order_by("kind"),
        "years": reports.aggregate(first=Min("date__year"), last=Max("date__year")),
        "runs": grouped(runs, repeats),
        "has_rules": any(run.has_rules for run in runs),
        "prompts": _prompts(runs),
        "references": study.references.filter(pk__in=references),
        "marked": [result for result in results if result.outdated or result.unfinished],
        "sections": list(_sections(results, dataset, certificates)),
        "seeds": sorted({analysis.seed for analysis in analyses}),
        "versions": sorted({version for one in analyses for version in one.versions.items()}),
    }
    return render_to_string("report/document.html", context)


def _described(dataset: Dataset, certificates: Certificates) -> dict[str, Any]:
    origins, version = count_origins(dataset), dataset.study.dataset_versions.first()
    departure = version and departure_from(version, dataset, certificates)
    return {
        "cases": dataset.count_cases(),
        "fields": len(dataset.fields),
        "values": sum(origins.values()),
        "origins": origins,
        "notes": Current(dataset).notes(),
        "version": version,
        "departure": version and departure and departure.in_words(version),
        "certificates": certificates,
    }


def _runs(study: Study, analyses: Sequence[Analysis]) -> tuple[QuerySet[Run], QuerySet[Run]]:
    """Those to describe, and those of a grid that only repeat one of them."""
    described = {run for analysis in analyses for run in analysis.runs}
    grids = [one.request for one in analyses if isinstance(one.request, GridRequest)]
    used = study.runs.filter(pk__in=described.union(*(grid.run_ids for grid in grids)))
    # Outside an experiment, nothing says that one imported run repeats another.
    repeats = used.exclude(pk__in=described).exclude(source=Run.Source.IMPORT, cell=None)
    return used.exclude(pk__in=repeats).order_by("pk"), repeats


def _prompts(runs: Iterable[Run]) -> list[tuple[Plan, list[Run]]]:
    """Each wording once, with the runs that were given it."""
    wordings: dict[object, tuple[Plan, list[Run]]] = {}
    for run in runs:
        if run.plan:
            plan = Plan.model_validate(run.plan)
            wordings.setdefault((plan.system, plan.prompts), (plan, []))[1].append(run)
    return list(wordings.values())


def _sections(
    results: Sequence[Result], dataset: Dataset, certificates: Certificates
) -> Iterator[dict[str, Any]]:
    tables = figures = 0
    for result in results:
        analysis = result.analysis
        shown = list(analysis.tables.exclude(layout=[]))
        for table in shown:
            if table.name == "certificates":
                _add_bearings(table, result, dataset, certificates)
        drawn = [
            (figure, base64.b64encode(figure.content("svg")).decode())
            for figure in analysis.figures.defer("pdf", "png")
        ]
        yield {
            "analysis": analysis,
            "result": result,
            "tables": list(enumerate(shown, start=tables + 1)),
            "figures": list(enumerate(drawn, start=figures + 1)),
        }
        tables, figures = tables + len(shown), figures + len(drawn)


def _add_bearings(
    table: StoredTable, result: Result, dataset: Dataset, certificates: Certificates
) -> None:
    """A column that is never stored, since it changes with the dataset and with other rounds."""
    round_ = dataset.study.rounds.get(pk=result.analysis.request_as(RoundRequest).round)
    bearings = bearings_of(round_, dataset, certificates)
    # The round's decision may hold, and yet not be the one that an outdated result prints.
    holding = "Compute it again to tell" if result.outdated else "Holds"
    for row, key in zip(table.rows, table.by_key, strict=True):
        row += [holding if bearings[key].holds else "Does not hold", bearings[key].remark]
    table.columns += ["bearing", "remark"]
    table.layout += [("For the dataset now", "{bearing}|{remark}")]
