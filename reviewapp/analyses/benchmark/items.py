"""The questions that every run was asked, with the reference's answer and each run's."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from extraction.fields import Field
from extraction.values import State
from reviewapp.errors import Refused
from reviewapp.references.models import Answer, Reference
from reviewapp.runs.answers import Given, answers_of
from reviewapp.runs.models import Run, RunCase


class Pair(NamedTuple):
    run: Run
    field: Field
    answer: Answer
    given: Given

    @property
    def row(self) -> dict[str, object]:
        """Its columns in a score table."""
        return {
            "run": self.run.name,
            "case": self.given.case,
            "field": self.field.key,
            "answered": self.given.state in (State.FOUND, State.UNREADABLE),
            "failed": self.given.state == State.FAILED,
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
) -> Items:
    """Only the cases and fields that all the runs have, or the ranking would be unfair."""
    asked = {answer.case_id for answer in answers}
    cases = asked.intersection(drawn_cases or asked)
    for run in runs:
        finished = run.current_cases.filter(status__in=RunCase.FINISHED)
        cases = cases & set(finished.values_list("case", flat=True))
    shared = {each.key: each for each in fields if all(_reads(run, each) for run in runs)}
    answers = [each for each in answers if each.case_id in cases and each.field in shared]
    if not answers:
        raise Refused(
            f"The runs and “{reference}” have no case and field in common that can be scored. "
            "Check that they use the same case ids and fields, and that the runs have finished."
        )
    notes = []
    if cases != asked:
        which = "were drawn at random, and that " if drawn_cases else ""
        notes.append(
            f"Scored on the {len(cases):,} of the reference's {len(asked):,} cases that {which}"
            "every run has read."
        )
    if unread := [field.label for field in fields if field.key not in shared]:
        notes.append(f"Not scored, since a run lacks the field: {', '.join(unread)}.")
    pairs = [pair for run in runs for pair in _pairs(run, answers, shared)]
    return Items(list(shared.values()), pairs, notes)


def _reads(run: Run, field: Field) -> bool:
    """A field that has changed its type or unit is another question."""
    return any(
        (own.key, own.type, own.unit) == (field.key, field.type, field.unit) for own in run.fields
    )


def _pairs(run: Run, answers: Sequence[Answer], fields: dict[str, Field]) -> Iterator[Pair]:
    wanted = {(answer.case_id, answer.field) for answer in answers}
    given = {each[:2]: each for each in answers_of(run, fields) if each[:2] in wanted}
    for answer in answers:
        item = (answer.case_id, answer.field)
        # Another tool's file may lack a value. That counts against it, as a failure does.
        lacking = Given(*item, State.FAILED, "", State.FAILED, "")
        yield Pair(run, fields[answer.field], answer, given.get(item, lacking))
