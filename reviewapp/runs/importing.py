"""Values that another tool extracted. They are parsed and corrected like those of any run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db import transaction
from django.utils import timezone

from extraction.fields import Field
from extraction.parsing import parse_value
from extraction.parsing.names import find_field
from extraction.schema import Schema
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.files.rows import Changes, Row, RowProblem, SetAside, nothing_usable, read_each
from reviewapp.names import new_name
from reviewapp.runs.adoption import adopt_if_due
from reviewapp.runs.models import Run, RunCase, Value
from reviewapp.runs.results import store_values
from reviewapp.runs.rules import adopt_rules
from reviewapp.studies.cases import check_identifier, ensure_cases
from reviewapp.studies.models import Report, Study
from reviewapp.studies.operations import lock
from reviewapp.studies.permissions import require

# What was written, by case id and then by field key.
Written = Mapping[str, Mapping[str, str]]
CASES_AT_ONCE = 500


@dataclass(frozen=True)
class ValueImport:
    run: Run
    values: int
    set_aside: list[SetAside]
    changes: Changes


@transaction.atomic
def import_values(
    *,
    actor: Actor,
    study: Study,
    name: str,
    rows: Iterable[Row],
    rules_as_published: bool = False,
) -> ValueImport:
    require(actor, Permission.MANAGE, study)
    lock(study)
    schema = study.schema_version.schema
    written: dict[str, dict[str, str]] = {}
    _, set_aside = read_each(rows, lambda row: note_value(written, schema, row))
    if not written:
        raise nothing_usable(set_aside)
    count = sum(map(len, written.values()))
    if earlier := _earlier_import(study, name, written, rules_as_published):
        return ValueImport(earlier, count, set_aside, Changes(0, count, 0))
    run = create_imported_run(study, name, written)
    adopt_rules(run, run.schema_version, as_published=rules_as_published)
    store_written(run, written)
    record(actor, "values.import", study.pk, run=run.pk, values=count)
    return ValueImport(run, count, set_aside, Changes(count, 0, 0))


def _earlier_import(study: Study, name: str, written: Written, as_published: bool) -> Run | None:
    runs = study.runs.filter(source=Run.Source.IMPORT, rules__as_published=as_published)
    run = runs.filter(name=" ".join(name.split())).first()
    if run:
        stored = Value.objects.filter(run_case__run=run)
        columns = stored.values_list("run_case__case__identifier", "field", "written")
        given = {
            (case, key): text
            for case, by_field in written.items()
            for key, text in by_field.items()
        }
        require_same(run, {(case, key): text for case, key, text in columns.iterator()}, given)
    return run


def require_same(thing: object, stored: Mapping[Any, Any], given: Mapping[Any, Any]) -> None:
    """An import can be repeated, but what it made does not change."""
    if stored != given:
        new, _, changed = Changes.between(stored, given)
        raise Refused(
            f"“{thing}” is here already, and cannot change. Against it, this file has {new:,} "
            f"new, {changed:,} changed and {len(stored.keys() - given.keys()):,} missing. Choose "
            "another name."
        )


def note_value(written: dict[str, dict[str, str]], schema: Schema, row: Row) -> Field:
    """Add a row's value to `written`, and give its field."""
    check_identifier(row["case_id"])
    field = find_field(schema, row["field"])
    if field is None:
        raise RowProblem(f"the schema has no field “{row['field'][:60]}”")
    # Nobody knows whether a blank cell was an abstention or a failure.
    if not row["value"]:
        raise RowProblem("its value is blank; an abstention is written “Not inferred”")
    earlier = written.setdefault(row["case_id"], {}).setdefault(field.key, row["value"])
    if earlier.casefold() != row["value"].casefold():
        raise RowProblem(f"an earlier row gives this case another value of {field.key}")
    return field


def create_imported_run(study: Study, name: str, written: Written) -> Run:
    version = study.schema_version
    given = {key for values in written.values() for key in values}
    run = study.runs.create(
        name=new_name(name, among=study.runs.all()),
        schema_version=version,
        source=Run.Source.IMPORT,
        field_keys=[key for key in version.schema.by_key if key in given],
    )
    adopt_if_due(run)
    return run


def store_written(run: Run, written: Written) -> None:
    cases = ensure_cases(run.study, written)
    run_cases = RunCase.objects.bulk_create(
        RunCase(
            run=run, case=cases[case_id], status=RunCase.Status.DONE, finished_at=timezone.now()
        )
        for case_id in written
    )
    by_case = {run_case.case_id: run_case for run_case in run_cases}
    reports = Report.objects.filter(case__study=run.study, is_current=True)
    pin = RunCase.reports.through
    pin.objects.bulk_create(
        pin(runcase_id=by_case[case].pk, report_id=report)
        for report, case in reports.values_list("pk", "case")
        if case in by_case
    )
    fields = run.schema_version.schema.by_key
    pairs = zip(run_cases, written.values(), strict=True)
    while batch := list(islice(pairs, CASES_AT_ONCE)):
        store_values(
            run,
            {
                run_case: {key: parse_value(fields[key], text) for key, text in values.items()}
                for run_case, values in batch
            },
        )
