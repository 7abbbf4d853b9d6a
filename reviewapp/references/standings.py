"""Where each value of a closed round stands: its tally, and its right answer if that is known."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from analytics.consensus import Outcome, majority
from extraction.fields import Field
from extraction.values import load_answer
from reviewapp.access.actors import Actor
from reviewapp.references.models import Adjudication, Answer
from reviewapp.reviews.models import Item, Round
from reviewapp.reviews.tables import counted_verdicts, verdict_table
from reviewapp.studies.models import Case


class Objection(NamedTuple):
    """What came with a Disagree. Nothing in it, or in the order of several, says whose it is."""

    proposed: str
    cause: str
    comment: str


@dataclass(frozen=True)
class Standing:
    item: Item
    field: Field
    outcome: Outcome
    agree: int
    disagree: int
    missing: int
    objections: list[Objection]
    history: list[Adjudication]  # newest first

    @property
    def case(self) -> Case:
        return self.item.case.run_case.case

    @property
    def is_disputed(self) -> bool:
        return self.outcome != Outcome.ACCEPTED

    @property
    def is_unsettled(self) -> bool:
        return self.status is Answer.Status.UNSETTLED

    @property
    def revision(self) -> int:
        return len(self.history)

    @property
    def status(self) -> Answer.Status:
        if not self.is_disputed:
            return Answer.Status.ACCEPTED
        if self.history:
            return Answer.Status.ADJUDICATED if self.answer else Answer.Status.EXCLUDED
        return Answer.Status.PROPOSED if self.answer else Answer.Status.UNSETTLED

    @cached_property
    def answer(self) -> str:
        """Blank where the right answer is not known."""
        if not self.is_disputed:
            return self.item.shown.answer
        if self.history:
            return self.history[0].answer
        half = (self.agree + self.disagree + self.missing) / 2
        proposals = [objection.proposed for objection in self.objections if objection.proposed]
        contents = [load_answer(self.field, proposal) for proposal in proposals]
        for content in contents:
            if sum(map(content.matches, contents)) > half:
                return content.answer
        return ""


def standings_of(*, actor: Actor, round_: Round) -> list[Standing]:
    """Every value of the round, by case id and then in the schema's order."""
    tallies = majority(verdict_table(actor=actor, round_=round_)).set_index(["case_id", "field"])
    tally_of = tallies.to_dict("index")
    objections, history = defaultdict(list), defaultdict(list)
    for verdict in counted_verdicts(actor=actor, round_=round_).filter(agrees=False):
        cause = verdict.get_cause_display().capitalize()
        objections[verdict.item_id].append(Objection(verdict.proposed, cause, verdict.comment))
    decisions = Adjudication.objects.filter(item__case__round=round_)
    for decision in decisions.select_related("adjudicator"):
        history[decision.item_id].append(decision)

    fields = {field.key: field for field in round_.run.fields}
    items = Item.objects.filter(case__round=round_).select_related(
        "value", "correction", "case__run_case__case"
    )
    standings = []
    for item in items:
        tally = tally_of[item.case.run_case.case.identifier, item.value.field]
        standings.append(
            Standing(
                item,
                fields[item.value.field],
                outcome=tally["outcome"],
                agree=tally["agree"],
                disagree=tally["disagree"],
                missing=tally["missing"],
                objections=sorted(objections[item.pk]),
                history=history[item.pk],
            )
        )
    place = {key: number for number, key in enumerate(fields)}
    return sorted(
        standings, key=lambda standing: (standing.case.identifier, place[standing.field.key])
    )
