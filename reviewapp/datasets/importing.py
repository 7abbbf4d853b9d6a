"""Edits in bulk, from a table of case_id, field, value and reason."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from extraction.schema.lineage import counterparts
from extraction.values import Content, load_answer
from reviewapp.access.actors import Actor
from reviewapp.access.models import User
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import current_reports
from reviewapp.datasets.models import Edit
from reviewapp.datasets.values import edits_in_force
from reviewapp.errors import Refused
from reviewapp.files.rows import Changes, Row, RowProblem, SetAside, nothing_usable, read_each
from reviewapp.files.tables import CASE_ID, Column
from reviewapp.references.extracts import read_answer
from reviewapp.reviews.answers import storable
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.studies.cases import check_identifier, with_their_cases
from reviewapp.studies.long_writes import (
    Overtaken,
    begin_writing,
    create_on_publishing,
    long_write,
    publish,
)
from reviewapp.studies.models import Study

COLUMNS = [
    CASE_ID,
    Column("field", ("field_name", "variable")),
    Column("value", ("new_value", "corrected_value", "correct_value", "answer")),
    Column("reason", ("why", "comment", "note", "notes")),
    Column("known_by_landmark", required=False),
]
_YES_OR_NO = {
    "": None,
    **dict.fromkeys(["yes", "y", "true", "1"], True),
    **dict.fromkeys(["no", "n", "false", "0"], False),
}
_OVERRULED = (
    "this edit was made before, and has since been changed or undone; "
    "give another reason to make it again"
)


@dataclass(frozen=True)
class EditImport:
    changes: Changes
    set_aside: list[SetAside]
    cases: int


class _Wanted(NamedTuple):
    """An edit, in the words of the present schema."""

    case: int
    key: str
    content: Content
    reason: str
    known_by_landmark: bool | None


@long_write
def import_edits(
    *, actor: Actor, study: Study, rows: Iterable[Row], dry_run: bool = False
) -> EditImport:
    """They add to the earlier edits. A row that is already on record is never made again.

    So an old file cannot take back what someone has put right since.
    """
    require_off_panel(actor, Permission.MANAGE, study)
    if not dry_run:
        begin_writing(study)
    dataset = Dataset.current(study)
    usable, set_aside = _read(dataset, rows)
    new, outcome = _settled(dataset, usable, set_aside)
    if dry_run:
        return outcome
    named = {wanted.case for _, wanted in usable}
    reports = current_reports(study, {wanted.case for wanted in new})
    edits = (
        Edit(
            study_id=study.pk,
            case_id=wanted.case,
            schema_version_id=dataset.schema_version.pk,
            key=wanted.key,
            answer=wanted.content.answer,
            reason=wanted.reason,
            known_by_landmark=wanted.known_by_landmark,
            landmark_days=study.landmark_days,
            reports=reports.get(wanted.case, []),
            author_id=actor.pk if isinstance(actor, User) else None,
        )
        for wanted in new
    )
    # Edits count in the order of their keys, so they cannot be given theirs in the shadow.
    create_on_publishing(Edit, edits)
    publish()
    _start_again_if_edited(dataset, named, own=len(new))
    if new:
        record(actor, "edits.import", study.pk, edits=len(new))
    return outcome


def _start_again_if_edited(dataset: Dataset, cases: set[int], *, own: int) -> None:
    """A single edit overtakes no long write, so this one looks for itself, behind its `own`."""
    since = dataset.study.edits.filter(pk__gt=dataset.last_edit).order_by("-pk")
    if not cases.isdisjoint(since.values_list("case", flat=True)[own:]):
        raise Overtaken


def _settled(
    dataset: Dataset, usable: list[tuple[Row, _Wanted]], set_aside: list[SetAside]
) -> tuple[list[_Wanted], EditImport]:
    """The edits to make, and what becomes of every row."""
    if not usable:
        raise nothing_usable(set_aside)
    in_force = {
        (edit.case_id, key): _Wanted(
            edit.case_id, key, content, edit.reason, edit.known_by_landmark
        )
        for key, edit, content in edits_in_force(dataset)
    }
    on_record = _ever_made(dataset)
    # Rows that give one value twice are one edit, with the first row's reason.
    alike: dict[tuple[int, str, Content], list[tuple[Row, _Wanted]]] = defaultdict(list)
    for row, wanted in usable:
        alike[wanted.case, wanted.key, wanted.content].append((row, wanted))
    before = len(set_aside)
    fresh: dict[tuple[int, str], list[tuple[Row, _Wanted]]] = defaultdict(list)
    for (case, key, _), given in alike.items():
        if any(wanted == in_force.get((case, key)) for _, wanted in given):
            continue
        if any(wanted in on_record for _, wanted in given):
            set_aside += [SetAside(row.place, row["case_id"], _OVERRULED) for row, _ in given]
        else:
            fresh[case, key] += given
    new = []
    for (_, key), given in fresh.items():
        if len({wanted.content for _, wanted in given}) == 1:
            new.append(given[0][1])
        else:
            cause = f"another row gives this case a different value of {key}"
            set_aside += [SetAside(row.place, row["case_id"], cause) for row, _ in given]
    unchanged = len(usable) - len(new) - (len(set_aside) - before)
    changed = sum((wanted.case, wanted.key) in in_force for wanted in new)
    changes = Changes(len(new) - changed, unchanged, changed)
    return new, EditImport(changes, set_aside, len({wanted.case for wanted in new}))


def _read(
    dataset: Dataset, rows: Iterable[Row]
) -> tuple[list[tuple[Row, _Wanted]], list[SetAside]]:
    rows, cases = with_their_cases(dataset.study, rows)
    answer_of = cache(partial(read_answer, dataset.schema))

    def read(row: Row) -> tuple[Row, _Wanted]:
        check_identifier(row["case_id"])
        if row["case_id"] not in cases:
            raise RowProblem("the study has no such case")
        key, content = answer_of(row["field"], row["value"])
        try:
            reason = storable(row["reason"], "its reason")
        except Refused as refusal:
            raise RowProblem(str(refusal).rstrip(".")) from None
        if not reason:
            raise RowProblem("it gives no reason")
        if (known := row["known_by_landmark"].casefold()) not in _YES_OR_NO:
            raise RowProblem("its known_by_landmark is neither yes nor no")
        return row, _Wanted(cases[row["case_id"]], key, content, reason, _YES_OR_NO[known])

    return read_each(rows, read)


def _ever_made(dataset: Dataset) -> set[_Wanted]:
    made = set()
    for version in dataset.study.schema_versions.all():
        edits = dataset.study.edits.filter(schema_version=version, undoes=None)
        if rows := list(edits.values_list("case", "key", "answer", "reason", "known_by_landmark")):
            renamed, fields = counterparts(version.schema, dataset.schema), version.schema.by_key
            for case, key, answer, reason, known in rows:
                if counterpart := renamed.get(key):
                    content = counterpart.carry(load_answer(fields[key], answer))
                    made.add(_Wanted(case, counterpart.field.key, content, reason, known))
    return made
