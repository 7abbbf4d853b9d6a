"""Starting and steering a run. It is prepared by planning.py, and done by work.py."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice

from django.db import transaction

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.jobs.claims import take_back
from reviewapp.names import new_name, suggest_name
from reviewapp.runs.adoption import adopt_if_due
from reviewapp.runs.changed import changed_cases
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.planning import ModelOptions, prepare_run
from reviewapp.runs.readings import store_readings
from reviewapp.runs.reuse import Reusing
from reviewapp.runs.rules import adopt_rules
from reviewapp.runs.selection import TO_LANDMARK, Selection, cases_to_add, selected_reports
from reviewapp.studies.long_writes import (
    begin_writing,
    long_write,
    publish,
)
from reviewapp.studies.models import Case, SchemaVersion, Study
from reviewapp.studies.operations import check_schema, lock
from reviewapp.studies.permissions import require


@long_write
def start_run(
    *,
    actor: Actor,
    study: Study,
    name: str,
    model: str,
    fields: Sequence[str] = (),
    options: ModelOptions = ModelOptions(),
    selection: Selection = TO_LANDMARK,
    cases: Collection[int] | None = None,
    limit: int | None = None,
    rules_as_published: bool = False,
    reusing: Reusing = Reusing(),
) -> Run:
    """With `cases` (primary keys) it reads those that have a selected report, and never others."""
    require(actor, Permission.MANAGE, study)
    run = prepare_run(study.schema_version, model, fields, options, reusing=reusing)
    selection = selection.for_fields(run.schema, run.field_keys)
    run.study = begin_writing(study)
    run.name = new_name(name, among=study.runs.all())
    run.has_fixed_cases = cases is not None
    reports = reports_to_read(study, selection, cases)
    _store(run, selection, dict(islice(reports.items(), limit)), rules_as_published)
    publish(run)
    record(actor, "run.start", study.pk, run=run.pk)
    adopt_if_due(run)
    return run


def reports_to_read(
    study: Study, selection: Selection, cases: Collection[int] | None
) -> dict[int, list[int]]:
    if reports := selected_reports(study, selection, cases):
        return reports
    if selection == TO_LANDMARK and selected_reports(study, Selection(), cases):
        raise Refused(
            "Every report is dated after the landmark. Move it, or read late reports too."
        )
    raise Refused(_nothing_to_read(selection, cases))


def launch(actor: Actor, run: Run, selection: Selection, reports: Mapping[int, list[int]]) -> None:
    """Store a prepared and named run, and owe its cases. Call with the study locked."""
    _store(run, selection, reports)
    record(actor, "run.start", run.study_id, run=run.pk)


def try_out(*, actor: Actor, case: Case, source: str, model: str) -> Run:
    """Read one case with a schema that is not published, ahead of any other waiting work."""
    study = case.study
    require(actor, Permission.MANAGE, study)
    reports = list(case.reports.filter(is_current=True).values_list("pk", flat=True))
    if not reports:
        raise Refused(f"Case {case} has no reports. Choose another.")
    if case.splits.filter(is_holdout=True).exists():
        raise Refused(f"Case {case} is in a holdout, which is not for tuning. Choose another.")
    check_schema(source)
    run = prepare_run(SchemaVersion(study=study, source=source), model, (), ModelOptions())
    with transaction.atomic():
        lock(study)
        run.name = suggest_name(among=study.runs.all(), word="Try-out")
        run.schema_version.save()
        run.save()
        adopt_rules(run, run.schema_version)
        _owe(run, {case.pk: reports})
        record(actor, "run.try_out", study.pk, run=run.pk)
    return run


@transaction.atomic
def add_new_cases(*, actor: Actor, run: Run, limit: int | None = None) -> int:
    """Take on the cases that the run has not read, such as those imported since it began."""
    _steer(actor, run, "run.add_cases")
    cases = dict(list(cases_to_add(run).items())[:limit])
    _owe(run, cases)
    if cases:
        adopt_if_due(run)
    return len(cases)


@transaction.atomic
def retry_failed(*, actor: Actor, run: Run) -> int:
    """Ask again for what failed. Calls that were accepted the first time are not repeated."""
    _steer(actor, run, "run.retry")
    failed = run.settled_cases.filter(status=RunCase.Status.FAILED)
    cases: dict[int, list[int]] = {}
    for case, report in failed.values_list("case", "reports"):
        cases.setdefault(case, []).extend(filter(None, [report]))
    _owe(run, cases, again=True)
    return len(cases)


@transaction.atomic
def read_changed_cases(*, actor: Actor, run: Run, cases: Collection[int] | None = None) -> int:
    """Read again the cases whose reports have changed, or only those of them that are named."""
    _steer(actor, run, "run.read_again")
    changed = changed_cases(run)
    wanted = {case: changed[case] for case in changed if cases is None or case in cases}
    _owe(run, wanted, again=True)
    return len(wanted)


@transaction.atomic
def stop_at_landmark(*, actor: Actor, run: Run) -> None:
    """From now on it reads no late report. It reads again the cases for which it did."""
    _steer(actor, run, "run.stop_at_landmark")
    run.selection = run.selection | {"to_landmark": True}
    run.save(update_fields=["selection"])
    _enter(run, Run.State.ACTIVE)
    _owe(run, changed_cases(run), again=True)


@transaction.atomic
def pause_run(*, actor: Actor, run: Run) -> None:
    """Start no further case. Those under way are finished and kept."""
    _steer(actor, run, "run.pause")
    _enter(run, Run.State.PAUSED)


@transaction.atomic
def resume_run(*, actor: Actor, run: Run) -> None:
    _steer(actor, run, "run.resume")
    _enter(run, Run.State.ACTIVE)


@transaction.atomic
def cancel_run(*, actor: Actor, run: Run) -> None:
    """Stop for good, and keep the cases that are finished. Those under way lose their claim."""
    _steer(actor, run, "run.cancel")
    _enter(run, Run.State.CANCELLED)
    take_back(run.cases.all())


def _nothing_to_read(selection: Selection, cases: Collection[int] | None) -> str:
    if selection.kinds or selection.has_window:
        return f"No case has any of the chosen reports: {selection}."
    if cases is not None:
        return "None of the chosen cases has a report. Upload their reports first."
    return "The study has no reports yet. Upload some first."


def _steer(actor: Actor, run: Run, action: str) -> None:
    require(actor, Permission.MANAGE, run.study)
    lock(run.study)
    run.refresh_from_db(fields=["state"])
    if run.source == Run.Source.IMPORT:
        raise Refused(f"“{run}” holds imported values, so there is no model to ask.")
    if run.state == Run.State.CANCELLED:
        raise Refused(f"“{run}” was cancelled. Start a new run.")
    record(actor, action, run.study_id, run=run.pk)


def _enter(run: Run, state: Run.State) -> None:
    run.state, run.problem = state, ""
    run.save(update_fields=["state", "problem"])


def _store(
    run: Run, selection: Selection, reports: Mapping[int, list[int]], as_published: bool = False
) -> None:
    run.selection = selection.model_dump(mode="json")
    run.save()
    adopt_rules(run, run.schema_version, as_published=as_published)
    _owe(run, reports)


def _owe(run: Run, cases: Mapping[int, list[int]], *, again: bool = False) -> None:
    store_readings(run, cases, is_current=not again)
