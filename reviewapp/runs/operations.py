"""Starting and steering a run. It is prepared by planning.py, and done by work.py."""

import copy
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import islice

from django.db import transaction
from django.db.models import QuerySet

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record, record_each
from reviewapp.bulk import gather_statistics
from reviewapp.errors import Refused
from reviewapp.jobs.claims import take_back
from reviewapp.names import free_name, new_name, suggest_name
from reviewapp.runs.adoption import adopt_if_due
from reviewapp.runs.changed import changed_among, changed_cases
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.planning import ModelOptions, prepare_run
from reviewapp.runs.readings import store_readings
from reviewapp.runs.reuse import Reusing
from reviewapp.runs.rules import adopt_rules
from reviewapp.runs.selection import (
    TO_LANDMARK,
    Selection,
    cases_to_add,
    first_selected,
    selected_reports,
    to_add_among,
)
from reviewapp.studies.long_writes import (
    MANY_ROWS,
    begin_writing,
    in_batches,
    long_write,
    publish,
    shadow_of,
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
    _store(run, selection, reports_to_read(study, selection, cases, limit), rules_as_published)
    publish(run)
    record(actor, "run.start", study.pk, run=run.pk)
    adopt_if_due(run)
    return run


def reports_to_read(
    study: Study, selection: Selection, cases: Collection[int] | None, limit: int | None = None
) -> dict[int, list[int]]:
    if limit and cases is None:
        reports = first_selected(study, selection, limit)
    else:
        reports = selected_reports(study, selection, cases)
    if reports:
        return dict(islice(reports.items(), limit))
    if selection == TO_LANDMARK and selected_reports(study, Selection(), cases):
        raise Refused(
            "Every report is dated after the landmark. Move it, or read late reports too."
        )
    raise Refused(_nothing_to_read(selection, cases))


def launch(actor: Actor, run: Run, selection: Selection, reports: Mapping[int, list[int]]) -> None:
    """Store a prepared and named run, and owe its cases. Call with the study locked."""
    _store(run, selection, reports)
    record(actor, "run.start", run.study_id, run=run.pk)


def store_hidden(
    run: Run, name: str, selection: Selection, reports: Mapping[int, list[int]]
) -> Run:
    """A copy of a prepared run, for just those cases, in a long write that starts several."""
    study, run = run.study, copy.copy(run)
    run.study, run.has_fixed_cases = shadow_of(study), True
    run.name = free_name(name, among=Run._base_manager.filter(study__in=[study, run.study]))
    _store(run, selection, reports)
    return run


def publish_runs(actor: Actor, study: Study, runs: Collection[Run]) -> None:
    """All together, since an experiment can have thousands."""
    publish()
    Run._base_manager.filter(pk__in=[run.pk for run in runs]).update(study=study)
    for run in runs:
        run.study = study
    record_each(actor, "run.start", study.pk, ({"run": run.pk} for run in runs))


def try_out(*, actor: Actor, case: Case, source: str, model: str) -> Run:
    """Read one case with a schema that is not published, ahead of any other waiting work."""
    study = case.study
    require(actor, Permission.MANAGE, study)
    reports = list(case.reports.filter(is_current=True).values_list("pk", flat=True))
    if not reports:
        raise Refused(f"Case {case} has no reports. Choose another.")
    if study.holdouts.filter(cases=case).exists():
        raise Refused(f"Case {case} is in a holdout, which is not for tuning. Choose another.")
    check_schema(source)
    run = prepare_run(SchemaVersion(study=study, source=source), model, (), ModelOptions())
    with transaction.atomic():
        lock(study)
        run.name = suggest_name(among=study.runs.all(), word="Try-out")
        run.schema_version.save()
        run.save()
        adopt_rules(run, run.schema_version)
        store_readings(run, {case.pk: reports})
        record(actor, "run.try_out", study.pk, run=run.pk)
    return run


def add_new_cases(*, actor: Actor, run: Run, limit: int | None = None) -> int:
    """Take on the cases that the run has not read, such as those imported since it began."""
    _steer(actor, run, "run.add_cases")
    return _owe_more(actor, run, list(cases_to_add(run))[:limit], to_add_among, again=False)


def retry_failed(*, actor: Actor, run: Run) -> int:
    """Ask again for what failed. Calls that were accepted the first time are not repeated."""
    _steer(actor, run, "run.retry")
    failed = list(run.failed_cases.values_list("case", flat=True))
    return _owe_more(actor, run, failed, _still_failed)


def read_changed_cases(*, actor: Actor, run: Run, cases: Collection[int] | None = None) -> int:
    """Read again the cases whose reports have changed, or only those of them that are named."""
    _steer(actor, run, "run.read_again")
    wanted = [case for case in changed_cases(run) if cases is None or case in cases]
    return _owe_more(actor, run, wanted, _still_changed)


def stop_at_landmark(*, actor: Actor, run: Run) -> None:
    """From now on it reads no late report. It reads again the cases for which it did."""
    with transaction.atomic():
        _steer(actor, run, "run.stop_at_landmark")
        run.selection = run.selection | {"to_landmark": True}
        run.save(update_fields=["selection"])
        _enter(run, Run.State.ACTIVE)
    _owe_more(actor, run, list(changed_cases(run)), _still_changed)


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


def refuse_if_unsteerable(run: Run) -> None:
    if run.source == Run.Source.IMPORT:
        raise Refused(f"“{run}” holds imported values, so there is no model to ask.")
    if run.state == Run.State.CANCELLED:
        raise Refused(f"“{run}” was cancelled. Start a new run.")


def _nothing_to_read(selection: Selection, cases: Collection[int] | None) -> str:
    if selection.kinds or selection.has_window:
        return f"No case has any of the chosen reports: {selection}."
    if cases is not None:
        return "None of the chosen cases has a report. Upload their reports first."
    return "The study has no reports yet. Upload some first."


@transaction.atomic
def _steer(actor: Actor, run: Run, action: str) -> None:
    require(actor, Permission.MANAGE, run.study)
    lock(run.study)
    run.refresh_from_db(fields=["state"])
    refuse_if_unsteerable(run)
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
    store_readings(run, reports)


def _owe_more(
    actor: Actor,
    run: Run,
    cases: Sequence[int],
    still_wanted: Callable[[Run, list[int]], Mapping[int, list[int]]],
    *,
    again: bool = True,
) -> int:
    """A few at a time, each under the lock. If it is cut short, asking again takes the rest."""
    owed: list[int] = []

    def owe(batch: list[int]) -> None:
        lock(run.study, overtakes=not owed)  # after that, a long write finds the run at work
        owed.extend(store_readings(run, still_wanted(run, batch), is_current=not again))

    in_batches(cases, owe)
    if owed:
        with transaction.atomic():
            lock(run.study)
            record(actor, "run.queue", run.study_id, run=run.pk, cases=len(owed))
            if not again:
                adopt_if_due(run)
    if len(owed) >= MANY_ROWS:
        gather_statistics([RunCase, RunCase.reports.through])
    return len(owed)


def _still_failed(run: Run, cases: list[int]) -> dict[int, list[int]]:
    reports: dict[int, list[int]] = {}
    failed = _settled_among(run, cases).filter(status=RunCase.Status.FAILED)
    for case, report in failed.values_list("case", "reports"):
        reports.setdefault(case, []).extend(filter(None, [report]))
    return reports


def _still_changed(run: Run, cases: list[int]) -> dict[int, list[int]]:
    return changed_among(run, _settled_among(run, cases))


def _settled_among(run: Run, cases: list[int]) -> QuerySet[RunCase]:
    """As `Run.settled_cases`, without its pass over all that the run owes."""
    rows = run.cases.filter(case__in=cases).values_list("pk", "case", "is_current", "status")
    waiting = {case for _, case, _, status in rows if status in RunCase.OWED}
    settled = [pk for pk, case, is_current, _ in rows if is_current and case not in waiting]
    return RunCase.objects.filter(pk__in=settled)
