"""The questions that every run was asked, with the reference's answer and each run's."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from extraction.fields import Field
from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from extraction.values import FAILED, Content, State, Unreadable, load_answer
from reviewapp.errors import Refused
from reviewapp.references.models import Answer, Reference
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.values import Extracted, read_values


class Pair(NamedTuple):
    run: Run
    field: Field
    answer: Answer
    given: Extracted

    @property
    def right(self) -> Content:
        return load_answer(self.field, self.answer.whole_value)

    @property
    def reviewed(self) -> Content:
        if self.answer.is_unreadable:
            return Unreadable(self.answer.as_reviewed)
        return load_answer(self.field, self.answer.as_reviewed)

    @property
    def row(self) -> dict[str, object]:
        """Its columns in a score table."""
        return {
            "run": self.run.name,
            "case": self.answer.case_id,
            "field": self.field.key,
            "answered": self.given.content.state in (State.FOUND, State.UNREADABLE),
            "failed": self.given.content.state == State.FAILED,
        }


@dataclass(frozen=True)
class Items:
    fields: list[Field]
    pairs: list[Pair]
    notes: list[str]


def common_items(
    reference: Reference,
    answers: Sequence[Answer],
    runs: Sequence[Run],
    fields: Sequence[Field],
    drawn_cases: Collection[int] | None = None,
    held_out: Collection[int] = (),
) -> Items:
    """Only the cases and fields that all the runs have, or the ranking would be unfair."""
    asked = {answer.case_id for answer in answers}
    if not (free := asked.difference(held_out)) and asked:
        raise Refused(
            f"Every case of “{reference}” is in a holdout, which is kept for its one test."
        )
    cases = free.intersection(drawn_cases or free)
    for run in runs:
        finished = run.current_cases.filter(status__in=RunCase.FINISHED)
        cases = cases & set(finished.values_list("case", flat=True))
    schema = reference.schema_version.schema
    read = [_fields_read(run, schema) for run in runs]
    shared = {field.key: field for field in fields if all(field.key in keys for keys in read)}
    answers = [answer for answer in answers if answer.case_id in cases and answer.field in shared]
    if not answers:
        raise Refused(
            f"The runs and “{reference}” have no case and field in common that can be scored. "
            "Check that they use the same case ids and fields, and that the runs have finished."
        )
    notes = []
    if spared := len(asked - free):
        notes.append(f"Cases left out, since their holdout has not been used yet: {spared:,}.")
    if cases != free:
        which = "were drawn at random, and that " if drawn_cases else ""
        notes.append(
            f"Scored on the {len(cases):,} of the reference's {len(asked):,} cases that {which}"
            "every run has read."
        )
    if unread := [field.label for field in fields if field.key not in shared]:
        notes.append(f"Not scored, since a run lacks the field: {', '.join(unread)}.")
    pairs = [pair for run in runs for pair in _pairs(run, answers, schema)]
    return Items(list(shared.values()), pairs, notes)


def _fields_read(run: Run, schema: Schema) -> set[str]:
    renamed = counterparts(run.schema_version.schema, schema)
    return {renamed[key].field.key for key in run.field_keys if key in renamed}


def _pairs(run: Run, answers: Sequence[Answer], schema: Schema) -> Iterator[Pair]:
    given = read_values(run, schema, fields={answer.field for answer in answers})
    # Another tool's file may lack a value. That counts against it, as a failure does.
    lacking = Extracted(FAILED, FAILED)
    for answer in answers:
        value = given[answer.field].get(answer.case_id, lacking)
        yield Pair(run, schema.by_key[answer.field], answer, value)
