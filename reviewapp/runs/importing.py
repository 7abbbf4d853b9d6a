"""Values that another tool extracted. They are parsed and corrected like those of any run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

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
from reviewapp.runs.readings import store_readings
from reviewapp.runs.results import store_values
from reviewapp.runs.rules import adopt_rules
from reviewapp.runs.selection import Selection, selected_reports
from reviewapp.studies.cases import FEW_ROWS, check_identifier, ensure_cases
from reviewapp.studies.long_writes import (
    begin_writing,
    in_batches,
    long_write,
    publish,
    shadow_of,
)
from reviewapp.studies.models import Study
from reviewapp.studies.permissions import require

# What was written, by case id and then by field key.
Written = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class ValueImport:
    run: Run  # which a dry run has not saved
    cases: int
    values: int
    set_aside: list[SetAside]
    changes: Changes


@long_write
def import_values(
    *,
    actor: Actor,
    study: Study,
    name: str,
    rows: Iterable[Row],
    rules_as_published: bool = False,
    dry_run: bool = False,
) -> ValueImport:
    require(actor, Permission.MANAGE, study)
    if not dry_run:
        begin_writing(study)
    schema = study.schema_version.schema
    written: dict[str, dict[str, str]] = {}
    _, set_aside = read_each(rows, lambda row: note_value(written, schema, row))
    if not written:
        raise nothing_usable(set_aside)
    count = sum(map(len, written.values()))
    if earlier := _earlier_import(study, name, written, rules_as_published):
        return ValueImport(earlier, len(written), count, set_aside, Changes(0, count, 0))
    run = imported_run(study, name, written)
    if not dry_run:
        run.save()
        adopt_rules(run, run.schema_version, as_published=rules_as_published)
        store_written(study, run, written)
        publish(run)
        adopt_if_due(run)
        record(actor, "values.import", study.pk, run=run.pk, values=count)
    return ValueImport(run, len(written), count, set_aside, Changes(count, 0, 0))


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


def imported_run(study: Study, name: str, written: Written) -> Run:
    """It is not saved yet."""
    version = study.schema_version
    given = {key for values in written.values() for key in values}
    return Run(
        study=shadow_of(study),
        name=new_name(name, among=study.runs.all()),
        schema_version=version,
        source=Run.Source.IMPORT,
        field_keys=[key for key in version.schema.by_key if key in given],
    )


def store_written(study: Study, run: Run, written: Written) -> None:
    cases = ensure_cases(study, written)
    reports = selected_reports(
        study, Selection(), cases.values() if len(cases) <= FEW_ROWS else None
    )
    read = {cases[case_id]: reports.get(cases[case_id], []) for case_id in written}
    keys = store_readings(run, read, status=RunCase.Status.DONE, finished_at=timezone.now())
    fields = run.schema_version.schema.by_key
    parsed = (
        (RunCase(pk=pk), {key: parse_value(fields[key], text) for key, text in values.items()})
        for pk, values in zip(keys, written.values(), strict=True)
    )
    in_batches(parsed, lambda batch: store_values(run, dict(batch)))
