"""Starting and steering a run. The work itself is done by work.py."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction

from extraction.llm.errors import OllamaError
from extraction.llm.plan import make_plan
from extraction.llm.variants import STANDARD, Variant
from extraction.patterns.reader import readable_fields
from extraction.schema import Schema
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.names import new_name, suggest_name
from reviewapp.runs import servers
from reviewapp.runs.models import PATTERNS, Run, RunCase
from reviewapp.runs.rules import adopt_rules
from reviewapp.runs.selection import Selection, cases_to_add, selected_reports
from reviewapp.studies.models import Case, SchemaVersion, Study
from reviewapp.studies.operations import check_schema, lock
from reviewapp.studies.permissions import require

MAX_TEMPERATURE = 2
MAX_SEED = 2**31 - 1
MAX_VOTES = 25


@dataclass(frozen=True)
class ModelOptions:
    """How a language model is asked. `patterns` has no use for them."""

    mode: int = 2
    context: int | None = None
    temperature: float = 0.0
    seed: int = 0
    threads: int | None = None
    variant: str = STANDARD
    votes: int = 1


def start_run(
    *,
    actor: Actor,
    study: Study,
    name: str,
    model: str,
    fields: Sequence[str] = (),
    options: ModelOptions = ModelOptions(),
    selection: Selection = Selection(),
    cases: Collection[int] | None = None,
    limit: int | None = None,
    rules_as_published: bool = False,
) -> Run:
    """With `cases` (primary keys) it reads those that have a selected report, and never others."""
    require(actor, Permission.MANAGE, study)
    run = prepare_run(study.schema_version, model, fields, options)
    with transaction.atomic():
        lock(study)
        run.name = new_name(name, among=study.runs.all())
        run.has_fixed_cases = cases is not None
        reports = reports_to_read(study, selection, cases)
        launch(actor, run, selection, dict(list(reports.items())[:limit]), rules_as_published)
    return run


def reports_to_read(
    study: Study, selection: Selection, cases: Collection[int] | None
) -> dict[int, list[int]]:
    if reports := selected_reports(study, selection, cases):
        return reports
    raise Refused(_nothing_to_read(selection, cases))


def launch(
    actor: Actor,
    run: Run,
    selection: Selection,
    reports: Mapping[int, list[int]],
    rules_as_published: bool = False,
) -> None:
    """Store a prepared and named run, and owe its cases. Call with the study locked."""
    run.selection = selection.model_dump(mode="json")
    run.save()
    adopt_rules(run, run.schema_version, as_published=rules_as_published)
    record(actor, "run.start", run.study_id, run=run.pk)
    _owe(run, reports)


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
    return len(cases)


@transaction.atomic
def retry_failed(*, actor: Actor, run: Run) -> int:
    """Ask again for what failed. Calls that were accepted the first time are not repeated."""
    _steer(actor, run, "run.retry")
    failed = run.current_cases.filter(status=RunCase.Status.FAILED)
    cases: dict[int, list[int]] = {}
    superseded = {}
    for pk, case, report in failed.values_list("pk", "case", "reports"):
        cases.setdefault(case, []).append(report)
        superseded[pk] = RunCase(pk=pk, is_current=False)
    # Not `failed.update()`: another case may have failed since they were read.
    RunCase.objects.bulk_update(superseded.values(), ["is_current"], batch_size=500)
    _owe(run, cases)
    return len(cases)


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
    """Stop for good, and keep the cases that are finished."""
    _steer(actor, run, "run.cancel")
    _enter(run, Run.State.CANCELLED)


def _nothing_to_read(selection: Selection, cases: Collection[int] | None) -> str:
    if selection != Selection():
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


def _owe(run: Run, cases: Mapping[int, list[int]]) -> None:
    run_cases = RunCase.objects.bulk_create(
        (RunCase(run=run, case_id=case) for case in cases), batch_size=2000
    )
    pin = RunCase.reports.through
    pin.objects.bulk_create(
        (
            pin(runcase_id=each.pk, report_id=report)
            for each in run_cases
            for report in cases[each.case_id]
        ),
        batch_size=2000,
    )


def _field_keys(schema: Schema, model: str, chosen: Sequence[str]) -> list[str]:
    if unknown := [key for key in chosen if key not in schema.by_key]:
        raise Refused(
            f"The schema has no field {unknown[0]}. Its fields are {', '.join(schema.by_key)}."
        )
    readable = readable_fields(schema) if model == PATTERNS else tuple(schema.by_key)
    # "Not inferred" for a field that was never read would be scored as an abstention.
    if unread := [key for key in chosen if key not in readable]:
        raise Refused(f"patterns cannot read {', '.join(unread)}. Use a language model for that.")
    if not readable:
        raise Refused("patterns cannot read any field of this schema. Give the fields cue words.")
    return [key for key in schema.by_key if key in (chosen or readable)]


def prepare_run(
    version: SchemaVersion,
    model: str,
    fields: Sequence[str],
    options: ModelOptions,
    wording: Variant | None = None,
) -> Run:
    """An unsaved run. It asks the server, so call it before taking the database's write lock.

    `wording` is that of a variant which the schema does not have.
    """
    keys = _field_keys(version.schema, model, fields)
    run = Run(study=version.study, schema_version=version, field_keys=keys)
    if model == PATTERNS:
        run.source, run.model = Run.Source.PATTERNS, PATTERNS
        return run
    check_options(options)
    wording = wording or _variant(version.schema, options.variant)
    run.variant, run.wording = options.variant, wording and wording.model_dump()
    try:
        asked = vars(options).copy()
        asked["variant"] = wording
        plan = make_plan(version.schema, servers.describe(model), fields=keys, **asked)
    except OllamaError as error:
        raise Refused(str(error)) from None
    run.source, run.model, run.plan = Run.Source.OLLAMA, plan.model, plan.model_dump(mode="json")
    return run


def check_options(options: ModelOptions) -> None:
    # Ollama takes a negative seed to mean a random one, so the run could not be repeated.
    if not (0 <= options.temperature <= MAX_TEMPERATURE and 0 <= options.seed <= MAX_SEED):
        raise Refused(
            f"Give a temperature from 0 to {MAX_TEMPERATURE}, and a seed from 0 to {MAX_SEED}."
        )
    if options.votes not in range(1, MAX_VOTES + 1, 2):
        raise Refused(f"Give an odd number of votes, up to {MAX_VOTES}.")
    if options.votes > 1 and not options.temperature:
        raise Refused("At temperature 0 every vote would be the same. Raise it, or take one vote.")


def _variant(schema: Schema, name: str) -> Variant | None:
    if name != STANDARD and name not in schema.variants:
        known = ", ".join([STANDARD, *schema.variants])
        raise Refused(f"The schema has no prompt variant {name}. To choose from: {known}.")
    return schema.variants.get(name)
