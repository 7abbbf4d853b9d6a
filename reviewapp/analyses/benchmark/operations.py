from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.operations import request_analysis
from reviewapp.analyses.requests import BenchmarkRequest, pins_of
from reviewapp.audit.log import record
from reviewapp.benchmarking.embeddings import USUAL_MODEL, Scoring
from reviewapp.benchmarking.models import Benchmark
from reviewapp.errors import Refused
from reviewapp.references.answers import refuse_if_withdrawn
from reviewapp.references.holdouts import holdouts_to_spare
from reviewapp.references.models import Reference
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.models import Run


def rank_runs(
    *,
    actor: Actor,
    reference: Reference,
    runs: Iterable[Run],
    scoring: Scoring,
    benchmark: Benchmark | None = None,
    as_published: bool = False,
) -> Analysis:
    refuse_if_withdrawn(reference)
    if as_published and not scoring.model:
        raise Refused(
            "The paper compares every field by embeddings, so this needs an embedding model. "
            f"Run 'ollama pull {USUAL_MODEL}' on the model server, or choose another."
        )
    pins = pins_of(runs)
    return request_analysis(
        actor=actor,
        study=reference.study,
        request=BenchmarkRequest(
            benchmark=benchmark.pk if benchmark else None,
            reference=reference.pk,
            runs=pins,
            holdouts=holdouts_to_spare(reference, [pin.id for pin in pins]),
            scoring=scoring,
            drawn_cases=tuple(benchmark.drawn_cases or ()) if benchmark else (),
        ),
        title=f"Benchmark against {reference}",
        as_published=as_published,
    )


def rank_benchmark(*, actor: Actor, benchmark: Benchmark, as_published: bool = False) -> Analysis:
    return rank_runs(
        actor=actor,
        reference=benchmark.reference,
        runs=benchmark.runs.all(),
        scoring=Scoring.model_validate(benchmark.scoring),
        benchmark=benchmark,
        as_published=as_published,
    )


def rankings_of(benchmark: Benchmark) -> QuerySet[Analysis]:
    """The newest first."""
    return benchmark.study.analyses.filter(kind="benchmark", settings__benchmark=benchmark.pk)


@transaction.atomic
def remove_benchmark(*, actor: Actor, benchmark: Benchmark) -> None:
    """With its rankings. Its runs stay, since a round or the dataset may have them too."""
    require_off_panel(actor, Permission.MANAGE, benchmark.study)
    record(actor, "benchmark.remove", benchmark.study_id, benchmark=benchmark.pk)
    rankings_of(benchmark).delete()
    benchmark.delete()


def is_favoured(run: Run, reference: Reference) -> bool:
    """A panel accepts any fair wording, so the reference has that of the model that it reviewed."""
    return run == reference.seeded_by or (bool(run.model) and run.model == reference.seeding_model)
