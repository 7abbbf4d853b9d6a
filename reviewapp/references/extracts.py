"""A reference from a table of case_id, field and value, such as a registry's."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial

from django.db.models import Max

from extraction.parsing import parse_value
from extraction.parsing.names import find_field
from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from extraction.values import NOT_INFERRED, Content, State, load_answer
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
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

Values = dict[tuple[str, str], str]  # canonical, by case id and field key


@dataclass(frozen=True)
class ReferenceImport:
    reference: Reference
    is_new: bool
    set_aside: list[SetAside]
    changes: Changes


@long_write
def import_extract(
    *,
    actor: Actor,
    study: Study,
    name: str,
    rows: Iterable[Row],
    random_sample: bool = False,
    replace: bool = False,
) -> ReferenceImport:
    """The rows add to the set's answers and correct them, or with `replace` take their place.

    With `random_sample`, the actor vouches that chance alone picked its cases from the study's.
    """
    require_off_panel(actor, Permission.MANAGE, study)
    begin_writing(study)
    reference = Reference(
        study=study, kind=Reference.Kind.EXTRACT, schema_version=study.schema_version
    )
    latest = name_set(reference, name).first()
    schema = reference.schema_version.schema
    given, set_aside = _read(rows, schema)
    earlier, outdated = _answers_of(latest, schema) if latest else ({}, {})
    values = given if replace else earlier | given
    if not replace:
        set_aside += [answer for key, answer in outdated.items() if key not in given]
    if random_sample and latest:
        _refuse_if_mixed(latest, given, values, earlier)
    cases = ensure_cases(study, (case_id for case_id, _ in values))
    answers = [
        Answer(case_id=cases[case_id], field=key, value=value, status=Answer.Status.GIVEN)
        for (case_id, key), value in values.items()
    ]
    changes = Changes.between(earlier, given)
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


def _answers_of(
    latest: Reference, schema: Schema
) -> tuple[Values, dict[tuple[str, str], SetAside]]:
    """Under the schema's present names, and those that it no longer has room for."""
    own = latest.schema_version.schema
    renamed = counterparts(own, schema)

    @cache
    def carried(key: str, value: str) -> str | None:
        if key not in renamed:
            return None
        content = renamed[key].carry(load_answer(own.by_key[key], value))
        return None if content.state is State.UNREADABLE else content.answer

    values, outdated = {}, {}
    for case_id, key, value in latest.answers.values_list("case__identifier", "field", "value"):
        item = (case_id, renamed[key].field.key if key in renamed else key)
        if answer := carried(key, value):
            values[item] = answer
        else:
            cause = f"the schema no longer allows its answer for {key}"
            outdated[item] = SetAside(f"version {latest.version}", case_id, cause)
    return values, outdated


def _refuse_if_mixed(latest: Reference, given: Values, whole: Values, earlier: Values) -> None:
    """Two sets of cases do not make one random sample, even if each was drawn at random."""
    drawn, held, before = ({case_id for case_id, _ in each} for each in (given, whole, earlier))
    if held != drawn and not (latest.drawn_up_to and held == before):
        raise Refused(
            f"With the cases that “{latest}” already has, these would not be one random sample. "
            "Drop its earlier answers (--replace), or choose another name."
        )


def _drawn_up_to(study: Study, cases: set[int], latest: Reference | None) -> int:
    """A corrected file is still the sample that was drawn before any newer cases came."""
    if latest and latest.drawn_up_to:
        before = set(latest.cases.values_list("pk", flat=True))
        # With no other cases, it was only imported ahead of the cohort that it was drawn from.
        had_others = study.cases.filter(pk__lte=latest.drawn_up_to).count() > len(before)
        if had_others and cases <= before:
            return latest.drawn_up_to
    return max(*cases, study.cases.aggregate(last=Max("pk", default=0))["last"])


def _read(rows: Iterable[Row], schema: Schema) -> tuple[Values, list[SetAside]]:
    answer_of = cache(partial(read_answer, schema))  # a registry's few codes recur in every case

    def read(row: Row) -> tuple[str, tuple[str, str], str]:
        check_identifier(row["case_id"])
        key, content = answer_of(row["field"], row["value"])
        return row.place, (row["case_id"], key), content.answer

    usable, set_aside = read_each(rows, read)
    values: Values = {}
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
