"""Taking a repair to its next decision. It is safe to deliver twice, and to kill."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from analytics.stability.clusters import Cluster, why_stop
from extraction.llm.plan import Plan
from extraction.llm.rewriting import Rewriting
from extraction.schema.variants import Variant
from extraction.values import NOT_INFERRED
from reviewapp.experiments.models import Repair, Rewrite
from reviewapp.experiments.repair.operations import departures_of
from reviewapp.experiments.variants import variant_runs
from reviewapp.jobs.claims import Claim
from reviewapp.jobs.kinds import JobKind
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.servers import on_any_server
from reviewapp.runs.values import results_of

State, Outcome = Repair.State, Rewrite.Outcome
EXAMPLES, PASSAGE_LENGTH = 5, 400

_CASES_ON_TRIAL = RunCase.objects.filter(
    run__rewrite__repair=OuterRef("pk"), status__in=RunCase.OWED
).exclude(run__state=Run.State.CANCELLED)


class RepairJobs(JobKind[Repair]):
    name = "repair"
    rows = Repair.objects.all()
    owed = Q(~Exists(_CASES_ON_TRIAL), state=State.WORKING)
    if_failed = {"state": State.FAILED}

    def do(self, job: Repair, claim: Claim) -> None:
        _advance(job, claim)


def _advance(repair: Repair, claim: Claim) -> None:
    experiment, original = repair.experiment, repair.original
    lowest = [repair.departures]  # at the start, and after each iteration
    for rewrite in repair.rewrites.all():
        if rewrite.run and rewrite.departures is None:
            _, rewrite.departures, _ = departures_of(experiment, original, rewrite.run)
            rewrite.outcome = Outcome.KEPT if rewrite.departures < lowest[-1] else Outcome.DROPPED
            rewrite.save()
        lowest.append(
            lowest[-1] if rewrite.departures is None else min(lowest[-1], rewrite.departures)
        )

    best = repair.best_run
    clusters, _, _ = departures_of(experiment, original, best)
    rates = [departures / max(1, repair.values) for departures in lowest]
    if stop := why_stop(rates, len(clusters[0].cases) if clusters else 0, repair.smallest_cluster):
        claim.release(state=State.ENDED, stop=stop)
        return
    # After a try that failed, it moves on to the next cluster that is large enough.
    large = [cluster for cluster in clusters if len(cluster.cases) > repair.smallest_cluster]
    cluster = large[repair.rewrites.filter(based_on=best).count() % len(large)]
    rewrite = _rewrite(repair, best, cluster, attempt=len(lowest))
    with transaction.atomic():
        claim.release(state=State.AWAITING if rewrite.wording else State.WORKING)
        rewrite.save()


def _rewrite(repair: Repair, run: Run, cluster: Cluster, *, attempt: int) -> Rewrite:
    schema = run.schema
    its, theirs = (
        schema.silence if answer == NOT_INFERRED else answer
        for answer in (cluster.its_answer, cluster.their_answer)
    )
    difference = f"On {cluster.field} it answers {its}, where the other wordings answer {theirs}."
    label = f"{(repair.original.wording or {}).get('label', 'Standard')}, rewritten"
    variant = Variant.model_validate((run.wording or {}) | {"label": label})
    rewriting = Rewriting(
        schema, run.fields, variant, difference, list(_passages(repair, run, cluster))
    )
    # Above zero, so that a second try is not the first one again.
    plan = Plan.model_validate(repair.rewriter | {"temperature": 0.3, "seed": attempt})
    wording, guards = rewriting.read(on_any_server(lambda server: rewriting.ask(plan, server)))
    return Rewrite(
        repair=repair,
        based_on=run,
        field=cluster.field,
        difference=difference,
        cases=len(cluster.cases),
        wording=wording and wording.model_dump(),
        guards=[guard.value for guard in guards],
        outcome=Outcome.PROPOSED if wording else Outcome.REFUSED,
    )


def _passages(repair: Repair, run: Run, cluster: Cluster) -> Iterator[str]:
    """What any of the variants cited for these values."""
    cited: dict[str, None] = {}
    for variant_run in [run, *variant_runs(repair.experiment, run.model).values()]:
        cases = variant_run.current_cases.filter(case__in=cluster.cases[:EXAMPLES])
        for run_case, results in results_of(variant_run, cases.prefetch_related("reports")):
            texts = {report.pk: report.text for report in run_case.reports.all()}
            spans = [
                span
                for result in results
                if result.field.key == cluster.field
                for span in result.final.evidence
            ]
            cited |= dict.fromkeys(
                texts[at.report][at.start : at.end][:PASSAGE_LENGTH] for at in spans
            )
    yield from list(cited)[: 2 * EXAMPLES]
