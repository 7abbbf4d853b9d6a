from dataclasses import replace

from django.db import transaction

from analytics.stability.clusters import SMALLEST_CLUSTER, Cluster, find_clusters
from extraction.editing.drafts import add_variant
from extraction.schema.variants import Variant
from reviewapp.access.actors import Actor
from reviewapp.access.models import User
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.experiments.design import Design, Place
from reviewapp.experiments.models import Experiment, Repair, Rewrite
from reviewapp.experiments.operations import reports_of
from reviewapp.experiments.progress import progress_of
from reviewapp.experiments.variants import closed_answers, variant_runs
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.models import Run
from reviewapp.runs.operations import publish_runs, store_hidden
from reviewapp.runs.planning import ModelOptions, prepare_run
from reviewapp.runs.selection import Selection
from reviewapp.studies.long_writes import begin_writing, long_write
from reviewapp.studies.models import SchemaVersion
from reviewapp.studies.operations import lock, publish_schema
from reviewapp.studies.schemas import draft_of, explaining

FEWEST_VARIANTS = 3
REWRITTEN = ""  # no variant has this name


def clusters_of(experiment: Experiment, model: str) -> list[Cluster]:
    return find_clusters(closed_answers(variant_runs(experiment, model)))


def departures_of(
    experiment: Experiment, original: Run, run: Run
) -> tuple[list[Cluster], int, int]:
    """The clusters of `run` in the original's place, its departures, and the values compared.

    A value that it failed on counts as a departure, or breaking the prompt would look like a gain.
    """
    given = closed_answers(variant_runs(experiment, original.model) | {REWRITTEN: run})
    asked, own = given[original.variant], given.pop(REWRITTEN)
    given[original.variant] = {item: own[item] for item in asked if item in own}
    clusters = [each for each in find_clusters(given) if each.variant == original.variant]
    return clusters, sum(len(each.cases) for each in clusters) + len(asked.keys() - own), len(asked)


def start_repair(
    *,
    actor: Actor,
    experiment: Experiment,
    model: str,
    variant: str,
    rewriter: str,
    smallest_cluster: int = SMALLEST_CLUSTER,
) -> Repair:
    require_off_panel(actor, Permission.MANAGE, experiment.study)
    if experiment.is_on_holdout:
        raise Refused("This experiment is on a holdout, which is not for tuning.")
    runs = variant_runs(experiment, model)
    if len(runs) < FEWEST_VARIANTS or variant not in runs:
        raise Refused("It takes three variants under one model to tell which is the odd one.")
    if not runs[variant].plan:
        raise Refused("These runs were simulated, so they have no prompt to mend.")
    if progress_of(experiment).status != "finished":
        raise Refused("Let the experiment finish first.")
    design = Design.model_validate(experiment.design)
    options = ModelOptions(context=design.context, threads=design.threads)
    if not (plan := prepare_run(experiment.schema_version, rewriter, design.fields, options).plan):
        raise Refused("Choose a language model to rewrite the prompt.")
    _, departures, values = departures_of(experiment, runs[variant], runs[variant])
    with transaction.atomic():
        repair = experiment.repairs.create(
            original=runs[variant],
            rewriter=plan,
            smallest_cluster=smallest_cluster,
            departures=departures,
            values=values,
        )
        record(actor, "repair.start", experiment.study_id, repair=repair.pk)
    return repair


@long_write
def decide(*, actor: Actor, rewrite: Rewrite, approve: bool) -> None:
    """Only an approved rewrite is ever sent with a report."""
    repair, experiment = rewrite.repair, rewrite.repair.experiment
    require_off_panel(actor, Permission.MANAGE, experiment.study)
    run = _trial_run(rewrite) if approve and rewrite.wording else None
    begin_writing(experiment.study)
    rewrite.refresh_from_db()
    if rewrite.outcome != Rewrite.Outcome.PROPOSED:
        raise Refused("This rewrite is no longer waiting for a decision.")
    if run:
        name = f"{experiment.name[:25]}: {run.variant}"
        selection = Selection.model_validate(repair.original.selection)
        run = store_hidden(run, name, selection, reports_of(repair.original))
    publish_runs(actor, experiment.study, [run] if run else [])
    rewrite.run, rewrite.decided_by = run, actor if isinstance(actor, User) else None
    rewrite.outcome = Rewrite.Outcome.TRYING if run else Rewrite.Outcome.DECLINED
    rewrite.save()
    Repair.objects.filter(pk=repair.pk).update(state=Repair.State.WORKING)
    record(actor, "rewrite.decide", experiment.study_id, rewrite=rewrite.pk, approved=approve)


@transaction.atomic
def retry_repair(*, actor: Actor, repair: Repair) -> None:
    require_off_panel(actor, Permission.MANAGE, repair.experiment.study)
    failed = Repair.objects.filter(pk=repair.pk, state=Repair.State.FAILED)
    if failed.update(state=Repair.State.WORKING, problem=""):
        record(actor, "repair.retry", repair.experiment.study_id, repair=repair.pk)


@transaction.atomic
def adopt(*, actor: Actor, repair: Repair) -> SchemaVersion:
    """Publish the best rewrite as a further variant of the study's schema."""
    study, run = repair.experiment.study, repair.best_run
    require_off_panel(actor, Permission.MANAGE, repair.experiment.study)
    lock(study)
    if run == repair.original:
        raise Refused("No rewrite has done better than the original.")
    if draft_of(study):
        raise Refused("The schema has a draft. Publish or discard that first.")
    with explaining():
        source = add_variant(
            study.schema_version.source, run.variant, Variant.model_validate(run.wording)
        )
    return publish_schema(actor=actor, study=study, source=source)


def _trial_run(rewrite: Rewrite) -> Run:
    """As the original was run, but for the wording."""
    experiment, original = rewrite.repair.experiment, rewrite.repair.original
    design = Design.model_validate(experiment.design)
    place = Place(original.model, original.variant, original.cell.temperature, original.cell.repeat)
    options = replace(
        design.options(place), variant=f"{original.variant[:40]}_rewrite_{rewrite.pk}"
    )
    wording = Variant.model_validate(rewrite.wording)
    return prepare_run(experiment.schema_version, original.model, design.fields, options, wording)
