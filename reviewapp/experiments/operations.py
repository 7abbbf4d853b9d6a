"""Starting, extending and steering an experiment."""

import copy
import random
from collections import defaultdict
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.experiments.design import Cost, Design, Place
from reviewapp.experiments.models import Cell, Experiment
from reviewapp.names import new_name
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.operations import publish_runs, reports_to_read, retry_failed, store_hidden
from reviewapp.runs.planning import prepare_run
from reviewapp.runs.selection import TO_LANDMARK
from reviewapp.studies.long_writes import begin_writing, long_write
from reviewapp.studies.models import Split, Study
from reviewapp.studies.operations import lock

USUAL_CASES = 50
Reports = dict[int, list[int]]  # primary keys, by case


@dataclass(frozen=True)
class Proposal:
    """An experiment, or an extension of one, that has been checked and not yet begun."""

    experiment: Experiment
    design: Design
    runs: dict[Place, Run]
    reports: Reports

    @property
    def cost(self) -> Cost:
        return Cost.of(list(self.runs.values()), len(self.reports))


def propose_experiment(
    *,
    actor: Actor,
    study: Study,
    name: str,
    design: Design,
    split: Split | None = None,
    cases: int = USUAL_CASES,
) -> Proposal:
    """On a split, or else on so many cases at random, none of them from a holdout."""
    require_off_panel(actor, Permission.MANAGE, study)
    name = new_name(name, among=study.experiments.all())
    selection = TO_LANDMARK.for_fields(study.schema_version.schema, design.fields)
    if split:
        _refuse_if_spent(split)
        reports = reports_to_read(study, selection, list(split.cases.values_list("pk", flat=True)))
    else:
        free = study.cases.exclude(splits__in=study.holdouts).values_list("pk", flat=True)
        reports = reports_to_read(study, selection, list(free))
        drawn = random.Random(design.seed).sample(sorted(reports), min(cases, len(reports)))
        reports = {case: reports[case] for case in sorted(drawn)}
    experiment = Experiment(
        study=study, name=name, schema_version=study.schema_version, split=split
    )
    return _propose(experiment, design, reports, taken=set())


def propose_extension(*, actor: Actor, experiment: Experiment, more: Design) -> Proposal:
    """The runs that more models, variants, temperatures or repeats add, on the same reports."""
    require_off_panel(actor, Permission.MANAGE, experiment.study)
    design = Design.model_validate(experiment.design).joined(more)
    proposal = _propose(experiment, design, reports_of(experiment.runs[0]), _places(experiment))
    if proposal.runs and experiment.split:
        _refuse_if_spent(experiment.split)
    return proposal


@long_write
def begin(*, actor: Actor, proposal: Proposal) -> Experiment:
    experiment, study = proposal.experiment, proposal.experiment.study
    require_off_panel(actor, Permission.MANAGE, study)
    begin_writing(study)
    if not experiment.pk:
        new_name(experiment.name, among=study.experiments.all())
    elif not _places(experiment).isdisjoint(proposal.runs):
        raise Refused("Someone else has just extended this experiment. Look at it again.")
    split = experiment.split
    holdout = split if split and split.is_holdout and proposal.runs else None
    if holdout:
        holdout.refresh_from_db()
        _refuse_if_spent(holdout)
    unerased = set(study.cases.values_list("pk", flat=True))
    reports = {case: own for case, own in proposal.reports.items() if case in unerased}
    runs = {}
    for place, run in proposal.runs.items():
        name = f"{experiment.name[:25]}: {place.model[:30]} {place.label}"
        selection = TO_LANDMARK.for_fields(run.schema, proposal.design.fields)
        runs[place] = store_hidden(run, name, selection, reports)

    publish_runs(actor, study, runs.values())
    if holdout:
        holdout.used_at = timezone.now()
        holdout.save(update_fields=["used_at"])
        record(actor, "holdout.use", study.pk, split=holdout.pk)
    experiment.design = proposal.design.model_dump(mode="json")
    experiment.save()
    Cell.objects.bulk_create(
        Cell(experiment=experiment, run=run, temperature=place.temperature, repeat=place.repeat)
        for place, run in runs.items()
    )
    record(actor, "experiment.begin", study.pk, experiment=experiment.pk, runs=len(proposal.runs))
    return experiment


@transaction.atomic
def pause_experiment(*, actor: Actor, experiment: Experiment) -> None:
    _steer(actor, experiment, "experiment.pause")
    experiment.runs.filter(state=Run.State.ACTIVE).update(state=Run.State.PAUSED, problem="")


@transaction.atomic
def resume_experiment(*, actor: Actor, experiment: Experiment) -> None:
    _steer(actor, experiment, "experiment.resume")
    experiment.runs.filter(state=Run.State.PAUSED).update(state=Run.State.ACTIVE, problem="")


def retry_experiment(*, actor: Actor, experiment: Experiment) -> None:
    _steer(actor, experiment, "experiment.retry")
    failing = experiment.runs.filter(cases__status=RunCase.Status.FAILED, cases__is_current=True)
    for run in failing.exclude(state=Run.State.CANCELLED).distinct():
        retry_failed(actor=actor, run=run)


def reports_of(run: Run) -> Reports:
    reports = defaultdict(list)
    for case, report in run.current_cases.order_by("case").values_list("case", "reports"):
        reports[case].append(report)
    return reports


def _propose(
    experiment: Experiment, design: Design, reports: Reports, taken: set[Place]
) -> Proposal:
    design.check(len(reports))
    firsts: dict[tuple[str, str], Run] = {}
    runs = {}
    for place in design.places():
        options = design.options(place)
        if place in taken:
            continue
        if is_first := place[:2] not in firsts:
            firsts[place[:2]] = prepare_run(
                experiment.schema_version, place.model, design.fields, options
            )
        run = copy.copy(firsts[place[:2]])
        run.plan = (run.plan or {}) | {"temperature": options.temperature, "seed": options.seed}
        # One trial shows that a model can answer this prompt.
        run.has_fixed_cases, run.passed_trial = True, not is_first
        if (place := place._replace(model=run.model)) not in taken:  # "llama" is "llama:latest"
            runs[place] = run
    for (model, _), run in firsts.items() if taken else ():
        earlier = experiment.runs.filter(model=run.model).first()
        if earlier and earlier.model_digest != run.model_digest:
            raise Refused(f"{model} has changed since this experiment began. Start a new one.")
    return Proposal(experiment, design, runs, reports)


def _places(experiment: Experiment) -> set[Place]:
    cells = experiment.cells.values_list("run__model", "run__variant", "temperature", "repeat")
    return set(map(Place._make, cells))


def _refuse_if_spent(split: Split) -> None:
    if split.used_at:
        raise Refused(
            f"The holdout “{split}” was used on {split.used_at:%Y-%m-%d}. A second use would make "
            "it a tuning set. Draw a new one."
        )


@transaction.atomic
def _steer(actor: Actor, experiment: Experiment, action: str) -> None:
    require_off_panel(actor, Permission.MANAGE, experiment.study)
    lock(experiment.study)
    record(actor, action, experiment.study_id, experiment=experiment.pk)
