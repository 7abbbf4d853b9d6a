"""Asking a stored result's question again, of the study as it is now."""

from collections.abc import Sequence
from typing import Any

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.analyses import cohort_requests, requests
from reviewapp.analyses.benchmark.operations import rank_benchmark, rank_runs
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.operations import retry_analysis
from reviewapp.analyses.outdated import why_outdated
from reviewapp.analyses.requests import Present
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.analyses.stability.operations import find_consensus, measure_stability
from reviewapp.benchmarking.operations import set_reference
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.columns import Column
from reviewapp.cohorts.sources import Sources
from reviewapp.errors import Refused
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.models import Run
from reviewapp.studies.permissions import permissions_of


def compute_again(*, actor: Actor, analysis: Analysis) -> Analysis:
    """It gives the current result. The old one stays, marked, if it has anything to show."""
    require_off_panel(actor, Permission.READ, analysis.study)
    present = Present(analysis.study)
    current = _asked(actor, analysis, present) if why_outdated(analysis, present) else analysis
    retry_analysis(actor=actor, analysis=current)
    analysis.study.analyses.filter(pk=analysis.pk, is_emptied=True).delete()
    if current != analysis and analysis.stage == Analysis.Stage.FAILED and not analysis.has_tables:
        analysis.study.analyses.filter(pk=analysis.pk).delete()
    return current


def _asked(actor: Actor, analysis: Analysis, present: Present) -> Analysis:
    common: dict[str, Any] = {"actor": actor, "as_published": analysis.as_published}
    match request := analysis.request:
        case requests.RoundRequest():
            round_ = present.study.rounds.get(pk=request.round)
            return analyze_round(round_=round_, seed=analysis.seed, **common)
        case requests.BenchmarkRequest():
            return _ranked(actor, request, present, as_published=analysis.as_published)
        case requests.StabilityRequest():
            return measure_stability(
                runs=_grid(request, present),
                reference=present.latest_version(request.reference) if request.reference else None,
                least_kappa=request.least_kappa,
                fewest_positives=request.fewest_positives,
                **common,
            )
        case requests.ConsensusRequest():
            runs = _grid(request, present)
            return find_consensus(runs=runs, label_model=request.label_model, **common)
        case requests.CohortRequest():
            return _of_cohort(actor, analysis, request, present)
    raise NotImplementedError(request.kind)


def _ranked(
    actor: Actor, request: requests.BenchmarkRequest, present: Present, *, as_published: bool
) -> Analysis:
    reference = present.latest_version(request.reference)
    benchmark = present.study.benchmarks.filter(pk=request.benchmark or 0).first()
    if benchmark is None:
        runs = [present.runs[run] for run in request.run_ids]
        return rank_runs(
            actor=actor,
            reference=reference,
            runs=runs,
            scoring=request.scoring,
            as_published=as_published,
        )
    if benchmark.reference != reference:
        if Permission.MANAGE not in permissions_of(actor, present.study):
            raise Refused(f"Ask a coordinator, who can move “{benchmark}” to “{reference}”.")
        set_reference(actor=actor, benchmark=benchmark, reference=reference)
    return rank_benchmark(actor=actor, benchmark=benchmark, as_published=as_published)


def _grid(request: requests.GridRequest, present: Present) -> list[Run]:
    if request.experiment:
        return list(present.study.experiments.get(pk=request.experiment).runs)
    return [present.runs[run] for run in request.run_ids]


def _of_cohort(
    actor: Actor, analysis: Analysis, request: requests.CohortRequest, present: Present
) -> Analysis:
    then = present.then(request.sources)
    filter_ = then.filter.latest if then.filter else None
    cohort = Cohort(actor, Sources.current(present.study, then.dataset.chosen_run, filter_))

    def columns(keys: Sequence[str]) -> list[Column]:
        found = {key: cohort.columns.get(request.key_now(present, key) or "") for key in keys}
        lost = [request.label_of(present, key) for key, column in found.items() if not column]
        # A description is of whatever there is, but a model without a variable is another model.
        if lost and (request.endpoints or len(lost) == len(keys)):
            raise Refused(
                f"The cohort no longer has {', '.join(lost)}, so this cannot be computed again. "
                "Start another analysis, and remove this one."
            )
        return [column for column in found.values() if column]

    common: dict[str, Any] = {"actor": actor, "cohort": cohort}
    if isinstance(request, requests.BaselineRequest):
        return cohort_requests.tabulate_baseline(
            variables=columns(request.variables),
            by=columns([request.by])[0] if request.by else None,
            endpoint=next(iter(request.endpoints_now(present)), ""),
            **common,
        )
    if isinstance(request, requests.DescriptionRequest):
        return cohort_requests.describe_cohort(variables=columns(request.keys), **common)
    common["endpoints"] = request.endpoints_now(present)
    if isinstance(request, requests.CurvesRequest):
        return cohort_requests.draw_curves(variables=columns(request.keys), **common)
    if isinstance(request, requests.CoxRequest):
        return cohort_requests.fit_cox_model(
            variables=columns(request.variables),
            strata=columns(request.strata) if request.strata else (),
            complete_cases=not request.imputes,
            seed=analysis.seed,
            **common,
        )
    common["as_published"] = analysis.as_published
    if isinstance(request, requests.SurvivalRequest):
        return cohort_requests.measure_added_value(
            base=columns(request.base),
            added=columns(request.added),
            complete_cases=not request.imputes,
            penalizer=request.penalizer,
            seed=analysis.seed,
            **common,
        )
    return cohort_requests.screen_variables(variables=columns(request.keys), **common)
