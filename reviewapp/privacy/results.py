"""Stored results that read an erased case. Any label, count or figure in one could be theirs."""

from collections.abc import Collection
from typing import Any

from reviewapp.analyses.models import Analysis, StoredFigure, StoredTable
from reviewapp.jobs.claims import take_back
from reviewapp.references.models import Answer
from reviewapp.studies.models import Case

EMPTIED = (
    "A case that this read has been erased, and these tables and figures with it. "
    "Try again to compute them without that case."
)


def empty_results(case: Case, changed_filters: Collection[int]) -> int:
    """Each keeps its settings, so that it can be computed again."""
    analyses = case.study.analyses
    # Whoever is computing one has read the case already, so they must not store what they find.
    take_back(analyses.filter(stage=Analysis.Stage.COMPUTING))
    inputs = _inputs_holding(case) | {("filter", pk) for pk in changed_filters}
    stored = analyses.exclude(stage=Analysis.Stage.COMPUTING).values_list("pk", "cases", "settings")
    holding = [
        pk
        for pk, cases, settings in stored.iterator()
        if case.pk in cases or not inputs.isdisjoint(_cohort_inputs(settings))
    ]
    for output in (StoredTable, StoredFigure):
        output.objects.filter(analysis__in=holding).only("pk").delete()
    for pk in holding:
        take_back(analyses.filter(pk=pk))
        analyses.filter(pk=pk).update(
            digest=f"outdated {pk}",  # so that the same request starts a new one
            is_outdated=True,
            stage=Analysis.Stage.FAILED,
            problem=EMPTIED,
            notes=[],
            methods=[],
            cases=[],
        )
    return len(holding)


def _inputs_holding(case: Case) -> set[tuple[str, int]]:
    holders = {
        "run": case.run_cases.values_list("run", flat=True),
        "outcomes": case.outcomes.values_list("table", flat=True),
        "reference": Answer.objects.filter(case=case).values_list("reference", flat=True),
    }
    return {(kind, pk) for kind, pks in holders.items() for pk in pks}


def _cohort_inputs(settings: dict[str, Any]) -> list[tuple[str, int]]:
    """A cohort takes its levels from every case of its sources, even one that it leaves out."""
    if not (pinned := settings.get("sources")):
        return []
    return [
        *(("run", run["id"]) for run in pinned["dataset"]["runs"]),
        ("outcomes", pinned["outcomes"]),
        ("filter", pinned["filter"]),
        *(("reference", reference["id"]) for reference in pinned["dataset"]["references"]),
    ]
