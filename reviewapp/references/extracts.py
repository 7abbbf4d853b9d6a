"""A reference from a table of case_id, field and value, such as a registry's."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial

from django.db.models import Max

from extraction.parsing import parse_value
from extraction.parsing.names import find_field
from extraction.schema import Schema
from extraction.values import NOT_INFERRED, Content, State
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.files.rows import Changes, Row, RowProblem, SetAside, nothing_usable, read_each
from reviewapp.references.models import Answer, Reference
from reviewapp.references.versions import add_version, holds, in_order, name_set
from reviewapp.reviews.answers import MAX_ANSWER_LENGTH, form_of
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.studies.cases import check_identifier, ensure_cases
from reviewapp.studies.long_writes import (
    begin_writing,
    long_write,
    publish,
)
from reviewapp.studies.models import Study


@dataclass(frozen=True)
class ReferenceImport:
    reference: Reference
    is_new: bool
    set_aside: list[SetAside]
    changes: Changes


@long_write
def import_extract(
    *, actor: Actor, study: Study, name: str, rows: Iterable[Row], random_sample: bool = False
) -> ReferenceImport:
    """The rows are the whole of the set's next version, unless they are those of its latest.

    With `random_sample`, the actor vouches that chance alone picked its cases from the study's.
    """
    require_off_panel(actor, Permission.MANAGE, study)
    begin_writing(study)
    reference = Reference(
        study=study, kind=Reference.Kind.EXTRACT, schema_version=study.schema_version
    )
    latest = name_set(reference, name).first()
    schema = reference.schema_version.schema
    values, set_aside = _read(rows, schema)
    cases = ensure_cases(study, (case_id for case_id, _ in values))
    answers = [
        Answer(case_id=cases[case_id], field=key, value=value, status=Answer.Status.GIVEN)
        for (case_id, key), value in values.items()
    ]
    stored = latest.answers.values_list("case__identifier", "field", "value") if latest else ()
    changes = Changes.between({(case, key): value for case, key, value in stored}, values)
    if random_sample:
        reference.drawn_up_to = _drawn_up_to(study, {answer.case_id for answer in answers}, latest)
    if (
        latest
        and latest.drawn_up_to == reference.drawn_up_to
        and holds(latest, answers)
        and all(field in schema.fields for field in latest.fields)
    ):
        return ReferenceImport(latest, False, set_aside, changes)
    publish(add_version(reference, in_order(schema, answers, cases)))
    record(actor, "reference.import", study.pk, reference=reference.pk, digest=reference.digest)
    return ReferenceImport(reference, True, set_aside, changes)


def read_answer(schema: Schema, name: str, written: str) -> tuple[str, Content]:
    """A table's answer that is to be taken as right, with its field's key."""
    field = find_field(schema, name)
    if field is None:
        raise RowProblem(f"the schema has no field “{name[:60]}”")
    if not written:
        raise RowProblem("its value is blank")
    if len(written) > MAX_ANSWER_LENGTH:
        raise RowProblem(f"its value is over {MAX_ANSWER_LENGTH:,} characters long")
    value = parse_value(field, written)
    if value.state is State.UNREADABLE:
        raise RowProblem(f"“{written[:60]}” is not {form_of(field)}")
    # A registry's "unknown" does not say that the reports are silent.
    if not value.found and written.casefold() != NOT_INFERRED.casefold():
        raise RowProblem(
            f"“{written[:60]}” gives no answer; write “Not inferred” if the reports give none"
        )
    return field.key, value.content


def _drawn_up_to(study: Study, cases: set[int], latest: Reference | None) -> int:
    """A corrected file is still the sample that was drawn before any newer cases came."""
    if latest and latest.drawn_up_to:
        before = set(latest.cases.values_list("pk", flat=True))
        # With no other cases, it was only imported ahead of the cohort that it was drawn from.
        had_others = study.cases.filter(pk__lte=latest.drawn_up_to).count() > len(before)
        if had_others and cases <= before:
            return latest.drawn_up_to
    return max(*cases, study.cases.aggregate(last=Max("pk", default=0))["last"])


def _read(rows: Iterable[Row], schema: Schema) -> tuple[dict[tuple[str, str], str], list[SetAside]]:
    """Canonical values by case id and field key."""
    answer_of = cache(partial(read_answer, schema))  # a registry's few codes recur in every case

    def read(row: Row) -> tuple[str, tuple[str, str], str]:
        check_identifier(row["case_id"])
        key, content = answer_of(row["field"], row["value"])
        return row.place, (row["case_id"], key), content.answer

    usable, set_aside = read_each(rows, read)
    values: dict[tuple[str, str], str] = {}
    # Neither of two values that contradict each other can be called the right answer.
    doubted = {key for _, key, value in usable if values.setdefault(key, value) != value}
    set_aside += [
        SetAside(place, case_id, f"another row gives this case a different value of {field}")
        for place, (case_id, field), _ in usable
        if (case_id, field) in doubted
    ]
    for key in doubted:
        del values[key]
    if not values:
        raise nothing_usable(set_aside)
    return values, set_aside
