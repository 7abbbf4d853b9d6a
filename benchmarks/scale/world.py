"""Something for each address to point at: the largest there is. It runs in the site's process."""

from dataclasses import dataclass
from typing import Any

from django.core.cache import caches

from benchmarks.scale.growing import BASELINE, SECOND, the_study
from benchmarks.scale.reviewing import CLOSED, OPEN
from extraction.editing.drafts import describe
from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.benchmarking.trials import start_trial
from reviewapp.checking import sheet
from reviewapp.checking.checks import open_checks, waiting_for
from reviewapp.cohorts.filters import store_filter
from reviewapp.experiments.repair.operations import start_repair
from reviewapp.experiments.splits import make_splits
from reviewapp.files.sources import File
from reviewapp.imports.kinds import Options
from reviewapp.imports.operations import begin_import
from reviewapp.references.models import Adjudication
from reviewapp.reviews.models import Verdict
from reviewapp.runs.operations import try_out
from reviewapp.studies.models import Study
from reviewapp.studies.schemas import draft_of, stamp_of, start_from_version
from tests import factories, references


@dataclass(frozen=True)
class World:
    study: Study
    people: dict[str, User]
    ids: dict[str, Any]  # by parameter
    particular: dict[str, dict[str, Any]]  # by address, where it needs others


def make_world(model: str) -> World:
    """`model` is a stand-in's."""
    study = the_study()
    people = {name: User.objects.get(username=name) for name in ("coordinator", "reviewer")}
    people["administrator"] = User.objects.create_superuser("administrator", name="IT")
    people["learner"] = factories.member(study, "reviewer")
    world = World(study, people, {"study_id": study.pk, "secret": "spent", "token": "spent"}, {})
    for add in (_values, _rounds, _analyses):
        add(world)
    _drafts(world, model)
    _experiments(world, model)
    return world


def forget_all() -> None:
    """What a process keeps of a study, which one that has just started would not have."""
    for cache in caches.all():
        cache.clear()
    sheet._sheet.cache_clear()


def _values(world: World) -> None:
    study, coordinator = world.study, world.people["coordinator"]
    run, case = study.runs.get(name=BASELINE), study.cases.filter(splits=None).earliest("pk")
    # Opening a case drops the checks that a round has answered since.
    opened = (
        open_checks(actor=coordinator, allotment=one) for one in waiting_for(coordinator, study)
    )
    check, _ = next(filter(None, opened))[0]
    table = File.of("a.csv", f"case_id,sex\n{case},F".encode())
    begun = begin_import(
        actor=coordinator, study=study, kind="values", file=table, options=Options(name="A tool")
    )
    world.ids.update(
        user_id=coordinator.pk,
        case_id=case.pk,
        report_id=case.reports.earliest("pk").pk,
        run_id=run.pk,
        run_case_id=run.current_cases.get(case=case).pk,
        adoption_id=run.adoptions.get().pk,
        edit_id=study.edits.latest("pk").pk,
        allotment_id=check.allotment_id,
        check_id=check.pk,
        import_id=begun.pk,
        filter_id=store_filter(actor=SYSTEM, study=study, conditions=[], name="All").pk,
        variable_id=study.made_variables.get().pk,
        number=1,
    )
    latest = {"number": study.dataset_versions.latest("number").number}
    for name in ("version", "version_changes", "export_version", "api_version_values"):
        world.particular[name] = latest
    world.particular["adopt_run"] = {"run_id": study.runs.get(name=SECOND).pk}


def _rounds(world: World) -> None:
    study = world.study
    closed, open_ = study.rounds.get(name=CLOSED), study.rounds.get(name=OPEN)
    seat, reference = open_.seats.get(reviewer=world.people["reviewer"]), closed.references.get()
    waiting = Verdict.objects.filter(assignment__seat=seat, assignment__submitted_at=None)
    first = waiting.filter(item__answer_first=True).earliest("pk")
    asking = waiting.filter(item__answer_first=True).values("assignment")
    plain = waiting.exclude(assignment__in=asking).first() or waiting.latest("pk")
    plain.assignment.verdicts.update(own_answer="Not inferred")
    world.ids.update(
        round_id=closed.pk,
        item_id=Adjudication.objects.filter(item__case__round=closed).earliest("pk").item_id,
        reference_id=reference.pk,
        seat_id=seat.pk,
        assignment_id=plain.assignment_id,
        verdict_id=plain.pk,
    )
    world.particular.update(
        {name: {"round_id": open_.pk} for name in ("round", "close_round", "replace_reviewer")},
        draft_answer={"verdict_id": first.pk},
        give_answers={"assignment_id": first.assignment_id},
        undo_reference_adoption={"adoption_id": reference.adoptions.get().pk},
        adopt_reference={"reference_id": study.references.get(name="Synthetic registry").pk},
    )


def _analyses(world: World) -> None:
    analyses = world.study.analyses
    of_round, cox = analyses.filter(kind="rounds").latest("pk"), analyses.get(kind="cox")
    world.ids.update(analysis_id=cox.pk, benchmark_id=world.study.benchmarks.get().pk)
    table = {"analysis_id": of_round.pk, "name": "accuracy", "extension": "csv"}
    figure = {"name": cox.figures.earliest("pk").name, "extension": "svg"}
    world.particular.update(
        analysis_table=table, api_table=table, analysis_figure=figure, analysis_picture=figure
    )


def _drafts(world: World, model: str) -> None:
    study, version = world.study, world.study.schema_version
    start_from_version(actor=SYSTEM, study=study, version=version, stamp=stamp_of(draft_of(study)))
    source = describe(version.source, title="Tried", guidance="As before.").source
    case = study.cases.get(pk=world.ids["case_id"])
    tryout = try_out(actor=SYSTEM, case=case, source=source, model="patterns")
    known = references.reference(study, {(case.identifier, "sex"): "Male"}, name="Tried")
    trial = start_trial(actor=SYSTEM, reference=known, source=source, model=model)
    for run in (tryout, *trial.runs):
        factories.work(run)
    world.ids.update(key="sex", trial_id=trial.pk)
    variant = {"key": next(iter(version.schema.variants))}
    world.particular.update(
        tryout={"run_id": tryout.pk}, edit_variant=variant, remove_variant=variant
    )


def _experiments(world: World, model: str) -> None:
    study = world.study
    simulated = study.experiments.get()
    variants = ["standard", *study.schema_version.schema.variants]
    (one,) = make_splits(actor=SYSTEM, study=study, sizes={"One": 1})
    tiny = factories.experiment(
        study, models=[model], variants=variants, fields=["sex"], split=one, finish=False
    )
    for run in tiny.runs:
        factories.work(run)
    practice = factories.open_round(
        tiny.runs[0], [world.people["learner"]], name="Practice", is_practice=True
    )
    factories.close(factories.review_all(practice))
    world.particular["practice_feedback"] = {"seat_id": practice.seats.get().pk}
    repair = start_repair(
        actor=SYSTEM, experiment=tiny, model=model, variant=variants[1], rewriter=model
    )
    world.ids.update(experiment_id=simulated.pk, split_id=simulated.split_id, repair_id=repair.pk)
    for name in ("repairs", "repair", "steer_repair", "extend_experiment"):
        world.particular[name] = {"experiment_id": tiny.pk}
