"""Running several models on a reference's cases. The ranking is an analysis."""

import random
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q

from extraction.patterns.reader import readable_fields
from extraction.schema.lineage import counterparts
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.benchmarking.embeddings import Scoring
from reviewapp.benchmarking.models import Benchmark
from reviewapp.errors import Refused
from reviewapp.names import new_name
from reviewapp.references.answers import refuse_if_withdrawn, right_answers
from reviewapp.references.holdouts import cases_in, unused_holdouts
from reviewapp.references.models import Reference
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.models import PATTERNS, Run, RunCase
from reviewapp.runs.operations import publish_runs, reports_to_read, store_hidden
from reviewapp.runs.planning import ModelOptions, prepare_run
from reviewapp.runs.selection import TO_LANDMARK, Selection
from reviewapp.studies.long_writes import begin_writing, long_write
from reviewapp.studies.permissions import require

MAX_RUNS = 20


@long_write
def start_benchmark(
    *,
    actor: Actor,
    reference: Reference,
    name: str,
    models: Sequence[str] = (),
    runs: Sequence[Run] = (),
    options: ModelOptions = ModelOptions(),
    scoring: Scoring = Scoring(),
    limit: int | None = None,
) -> Benchmark:
    """Each of `models` gets a new run with the same prompts. `runs` are there already.

    With a `limit`, so many cases are drawn, and all the runs are scored on those alone.
    """
    study = reference.study
    require_off_panel(actor, Permission.MANAGE, study)
    reference.refresh_from_db(fields=["withdrawn_at"])  # an erasure can have made it start again
    refuse_if_withdrawn(reference)
    if not 0 < len(models) + len(runs) <= MAX_RUNS:
        raise Refused(f"Choose at least one model or run to score, and at most {MAX_RUNS}.")
    version = study.schema_version
    new = [prepare_run(version, each, _fields(reference, each), options) for each in models]
    begin_writing(study)
    name = new_name(name, among=study.benchmarks.all())
    # They read what the panel's model read, and not the follow-up notes that it was spared.
    seed = reference.seeded_by
    selection = Selection.model_validate(seed.selection) if seed else TO_LANDMARK
    selection = selection.for_fields(version.schema, {k for run in new for k in run.field_keys})
    cases = _cases(reference, runs)
    reports = reports_to_read(study, selection, cases) if new else {}
    pool = sorted(reports or cases)
    drawn = sorted(random.Random(reference.digest).sample(pool, len(pool))[:limit])
    new = [
        store_hidden(
            run, f"{name}: {run.model}", selection, {case: reports[case] for case in drawn}
        )
        for run in new
    ]
    publish_runs(actor, study, new)
    benchmark = study.benchmarks.create(
        name=name,
        reference=reference,
        drawn_cases=drawn if drawn != pool else None,
        scoring=scoring.model_dump(),
    )
    benchmark.runs.set([*runs, *new])
    record(actor, "benchmark.start", study.pk, benchmark=benchmark.pk)
    return benchmark


@transaction.atomic
def set_scoring(*, actor: Actor, benchmark: Benchmark, scoring: Scoring) -> None:
    require(actor, Permission.MANAGE, benchmark.study)
    benchmark.scoring = scoring.model_dump()
    benchmark.save(update_fields=["scoring"])
    record(actor, "benchmark.set_scoring", benchmark.study_id, benchmark=benchmark.pk)


@transaction.atomic
def set_reference(*, actor: Actor, benchmark: Benchmark, reference: Reference) -> None:
    """Another version of the one that it has."""
    require(actor, Permission.MANAGE, benchmark.study)
    refuse_if_withdrawn(reference)
    benchmark.reference = reference
    benchmark.save(update_fields=["reference"])
    record(actor, "benchmark.set_reference", benchmark.study_id, benchmark=benchmark.pk)


def _fields(reference: Reference, model: str) -> list[str]:
    schema = reference.study.schema_version.schema
    readable = readable_fields(schema) if model == PATTERNS else schema.by_key
    renamed = counterparts(reference.schema_version.schema, schema)
    present = [renamed[key].field.key for key in reference.field_keys if key in renamed]
    if keys := [key for key in present if key in readable]:
        return keys
    raise Refused(f"With the study's present schema, {model} reads no field of “{reference}”.")


def _cases(reference: Reference, runs: Sequence[Run]) -> set[int]:
    """Those that can be scored: a new run need not read what an old one lacks."""
    cases = set(right_answers(reference).values_list("case", flat=True))
    if cases and not (cases := cases - cases_in(unused_holdouts(reference.study))):
        raise Refused(
            f"Every case of “{reference}” is in a holdout, which is kept for its one test."
        )
    for run in runs:
        never_read = Q(run__state=Run.State.CANCELLED, status__in=RunCase.OWED)
        cases &= set(run.current_cases.exclude(never_read).values_list("case", flat=True))
        if not cases:
            raise Refused(f"“{run}” has no case in common with “{reference}” and the other runs.")
    return cases
