"""Stored results that read an erased case. Any label, count or figure in one could be theirs."""

from collections.abc import Collection

from reviewapp.analyses.models import Analysis, StoredFigure, StoredTable
from reviewapp.analyses.outdated import EMPTIED
from reviewapp.analyses.requests import Input
from reviewapp.cohorts.models import Filter, OutcomeTable
from reviewapp.jobs.claims import take_back
from reviewapp.references.models import Answer, Reference
from reviewapp.runs.models import Run
from reviewapp.studies.models import Case


def empty_results(case: Case, changed_filters: Collection[int]) -> int:
    """Each keeps its request, so that it can be computed again."""
    analyses = case.study.analyses
    # Whoever is computing one has read the case already, so they must not store what they find.
    take_back(analyses.filter(stage=Analysis.Stage.COMPUTING))
    inputs = _inputs_holding(case) | {Input(Filter, pk) for pk in changed_filters}
    stored = analyses.exclude(stage=Analysis.Stage.COMPUTING).only(
        "study", "kind", "cases", "settings"
    )
    holding = [
        analysis.pk
        for analysis in stored.iterator()
        if case.pk in analysis.cases or not inputs.isdisjoint(analysis.request.read_whole)
    ]
    for output in (StoredTable, StoredFigure):
        output.objects.filter(analysis__in=holding).only("pk").delete()
    for pk in holding:
        take_back(analyses.filter(pk=pk))
        analyses.filter(pk=pk).update(
            digest=f"outdated {pk}",  # so that the same request starts a new one
            is_emptied=True,
            stage=Analysis.Stage.FAILED,
            problem=EMPTIED,
            notes=[],
            methods=[],
            cases=[],
        )
    return len(holding)


def remove_results_of(filter_: Filter) -> None:
    """For a filter that goes, so that they could not be computed again."""
    analyses = filter_.study.analyses
    stored = analyses.only("study", "kind", "settings")
    used = Input(Filter, filter_.pk)
    analyses.filter(pk__in=[one.pk for one in stored if used in one.request.read_whole]).delete()


def _inputs_holding(case: Case) -> set[Input]:
    holders = {
        Run: case.run_cases.values_list("run", flat=True),
        OutcomeTable: case.outcomes.values_list("table", flat=True),
        Reference: Answer.objects.filter(case=case).values_list("reference", flat=True),
    }
    return {Input(model, pk) for model, pks in holders.items() for pk in pks}
