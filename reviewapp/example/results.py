"""The analyses that the example opens with. The worker computes them once it starts."""

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses import cohort_requests
from reviewapp.analyses.benchmark.operations import rank_benchmark
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.analyses.stability.operations import find_consensus, measure_stability
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.making import make_variable
from reviewapp.cohorts.recipes import cut
from reviewapp.cohorts.sources import Sources
from reviewapp.experiments.models import Experiment
from reviewapp.studies.models import Study


def request_results(study: Study, experiment: Experiment) -> None:
    for round_ in study.rounds.exclude(closed_at=None).order_by("pk"):
        analyze_round(actor=SYSTEM, round_=round_)
    rank_benchmark(actor=SYSTEM, benchmark=study.benchmarks.get())
    reference = study.references.latest("pk")
    measure_stability(actor=SYSTEM, runs=experiment.runs, reference=reference)
    find_consensus(actor=SYSTEM, runs=experiment.runs)
    cohort = Cohort(SYSTEM, Sources.current(study))
    cohort_requests.describe_cohort(actor=SYSTEM, cohort=cohort, variables=cohort.main_columns)
    smoking = cohort.named("smoking_history")
    cohort_requests.tabulate_baseline(
        actor=SYSTEM, cohort=cohort, variables=cohort.baseline_columns, by=smoking, endpoint="OS"
    )
    cohort_requests.draw_curves(
        actor=SYSTEM, cohort=cohort, variables=[smoking], endpoints=["DistFS"]
    )
    added = [cohort.named(name) for name in ("hpv_status", "smoking_history", "charlson_score")]
    cohort_requests.fit_cox_model(
        actor=SYSTEM,
        cohort=cohort,
        variables=[*(cohort.named(name) for name in ("age", "t_stage", "n_stage")), *added],
        strata=[cohort.named("sex")],
        endpoints=["DFS"],
    )
    cohort_requests.measure_added_value(
        actor=SYSTEM,
        cohort=cohort,
        base=[cohort.named(name) for name in ("age", "sex", "t_stage", "n_stage")],
        added=added,
        endpoints=["OS", "DFS"],
    )
    bands = cut(cohort.named("age"), "55, 70")
    make_variable(actor=SYSTEM, cohort=cohort, name="Age group", recipe=bands)
