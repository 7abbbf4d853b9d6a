"""The study report: one HTML file with every result and its methods, and no patient in it."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import Count, Max, Min, QuerySet, Sum
from django.template.loader import render_to_string

from extraction.llm.plan import Plan
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.analyses.benchmark.operations import rank_benchmark
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.operations import retry_analysis
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.references.answers import latest_references
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.models import Call, Run
from reviewapp.runs.progress import progress_of
from reviewapp.runs.selection import Selection
from reviewapp.studies.models import Report, Study


def analyses_to_report(*, actor: Actor, study: Study) -> list[Analysis]:
    """Of each closed round and finished benchmark, and then the latest of every other title."""
    require_off_panel(actor, Permission.READ, study)
    rounds = study.rounds.filter(is_practice=False).exclude(closed_at=None).order_by("pk")
    chosen = [analyze_round(actor=actor, round_=each) for each in rounds]
    chosen += [
        rank_benchmark(actor=actor, benchmark=benchmark)
        for benchmark in study.benchmarks.filter(reference__withdrawn_at=None).order_by("pk")
        if not any(progress_of(run).is_running for run in benchmark.runs.all())
    ]
    others = list(_latest_of_each_title(study).exclude(title__in=[one.title for one in chosen]))
    for analysis in others:
        if analysis.is_outdated:
            retry_analysis(actor=actor, analysis=analysis)
    return list(dict.fromkeys([*chosen, *others]))


def write_report(*, actor: Actor, study: Study, analyses: Sequence[Analysis]) -> str:
    require_off_panel(actor, Permission.READ, study)
    if not analyses:
        raise Refused("There is nothing to report. Close a round or run an analysis first.")
    for analysis in analyses:
        if analysis.stage != Analysis.Stage.DONE:
            raise Refused(f"“{analysis}” is not ready. Wait for it, or leave it out.")
    record(actor, "report.export", study.pk, analyses=len(analyses))
    reports = Report.objects.filter(case__study=study, is_current=True).order_by()
    runs = study.runs.filter(pk__in={run for each in analyses for run in each.runs}).order_by("pk")
    context = {
        "study": study,
        "cases": study.cases.count(),
        "kinds": reports.values("kind").annotate(count=Count("pk")).order_by("kind"),
        "years": reports.aggregate(first=Min("date__year"), last=Max("date__year")),
        "runs": list(map(_about, runs)),
        "has_rules": any(run.has_rules for run in runs),
        "prompts": _prompts(runs),
        "references": latest_references(study),
        "sections": list(_sections(analyses)),
        "versions": sorted({each for one in analyses for each in one.versions.items()}),
    }
    return render_to_string("report/document.html", context)


def _latest_of_each_title(study: Study) -> QuerySet[Analysis]:
    """One that an erasure emptied counts, unless it ranked runs on a version that is withdrawn."""
    withdrawn = list(study.references.exclude(withdrawn_at=None).values_list("pk", flat=True))
    unranked = study.analyses.filter(kind="benchmark", settings__reference__in=withdrawn)
    usable = study.analyses.filter(as_published=False).exclude(pk__in=unranked)
    usable = usable.exclude(stage=Analysis.Stage.FAILED, is_outdated=False)
    latest = usable.order_by().values("title").annotate(latest=Max("pk")).values("latest")
    return study.analyses.filter(pk__in=latest).order_by("pk")


def _about(run: Run) -> dict[str, Any]:
    return {
        "run": run,
        "plan": run.plan and Plan.model_validate(run.plan),
        "selection": Selection.model_validate(run.selection),
        "progress": progress_of(run),
        "cost": Call.objects.filter(run_case__run=run).aggregate(
            calls=Count("pk"),
            seconds=Sum("seconds"),
            read=Sum("prompt_tokens"),
            written=Sum("output_tokens"),
        ),
    }


def _prompts(runs: Iterable[Run]) -> list[tuple[Plan, list[Run]]]:
    """Each wording once, with the runs that were given it."""
    wordings: dict[object, tuple[Plan, list[Run]]] = {}
    for run in runs:
        if run.plan:
            plan = Plan.model_validate(run.plan)
            wordings.setdefault((plan.system, plan.prompts), (plan, []))[1].append(run)
    return list(wordings.values())


def _sections(analyses: Sequence[Analysis]) -> Iterator[dict[str, Any]]:
    tables = figures = 0
    for analysis in analyses:
        shown = [table for table in analysis.tables.all() if table.layout]
        drawn = [
            (figure, base64.b64encode(figure.content("svg")).decode())
            for figure in analysis.figures.defer("pdf", "png")
        ]
        yield {
            "analysis": analysis,
            "tables": list(enumerate(shown, start=tables + 1)),
            "figures": list(enumerate(drawn, start=figures + 1)),
        }
        tables, figures = tables + len(shown), figures + len(drawn)
