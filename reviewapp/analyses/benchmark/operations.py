from collections.abc import Iterable, Sequence

from reviewapp.access.actors import Actor
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.operations import request_analysis
from reviewapp.benchmarking.embeddings import USUAL_MODEL, Scoring
from reviewapp.benchmarking.models import Benchmark
from reviewapp.errors import Refused
from reviewapp.references.answers import refuse_if_withdrawn
from reviewapp.references.models import Reference
from reviewapp.runs.models import Run
from reviewapp.runs.values import pin_values


def rank_runs(
    *,
    actor: Actor,
    reference: Reference,
    runs: Iterable[Run],
    scoring: Scoring,
    drawn_cases: Sequence[int] | None = None,
    as_published: bool = False,
) -> Analysis:
    refuse_if_withdrawn(reference)
    if as_published and not scoring.model:
        raise Refused(
            "The paper compares every field by embeddings, so this needs an embedding model. "
            f"Run 'ollama pull {USUAL_MODEL}' on the model server, or choose another."
        )
    return request_analysis(
        actor=actor,
        study=reference.study,
        kind="benchmark",
        title=f"Benchmark against {reference}",
        settings={
            "reference": reference.pk,
            "runs": [pin_values(run) for run in sorted(set(runs), key=lambda run: run.pk)],
            "scoring": scoring.model_dump(),
            **({"drawn_cases": list(drawn_cases)} if drawn_cases else {}),
        },
        as_published=as_published,
    )


def rank_benchmark(*, actor: Actor, benchmark: Benchmark, as_published: bool = False) -> Analysis:
    return rank_runs(
        actor=actor,
        reference=benchmark.reference,
        runs=benchmark.runs.all(),
        scoring=Scoring.model_validate(benchmark.scoring),
        drawn_cases=benchmark.drawn_cases,
        as_published=as_published,
    )


def is_favoured(run: Run, reference: Reference) -> bool:
    """A panel accepts any fair wording, so the reference has that of the model that it reviewed."""
    return run == reference.seeded_by or (bool(run.model) and run.model == reference.seeding_model)
