"""Simulated reviewers. They know what the synthetic reports say, and slip now and then."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from extraction.fields import Field
from extraction.values import NOT_INFERRED
from reviewapp.access.models import User
from reviewapp.references.adjudication import disputes_of, exclude, settle
from reviewapp.reviews.models import Assignment, Round, Verdict
from reviewapp.reviews.verdicts import give_own_answer, save_verdict, submit_case
from reviewapp.reviews.visibility import assignments_of

EXPLAINS = 0.85  # the share of Disagrees that come with a cause


@dataclass(frozen=True)
class SimulatedReviewer:
    user: User
    truth: Mapping[str, Mapping[str, str]]  # by case id and field key
    overlooks: float  # the share of wrong values that they accept
    doubts: float  # the share of right values that they reject

    def review_a_case(self, round_: Round) -> bool:
        """False if none is waiting."""
        waiting = assignments_of(self.user).filter(seat__round=round_, submitted_at=None)
        if not (assignment := waiting.first()):
            return False
        chance = random.Random(f"{self.user.username}/{round_.name}/{assignment.position}")
        self._judge_the_blanks(round_, assignment, chance)
        if not submit_case(actor=self.user, assignment=assignment):
            self._judge_the_blanks(round_, assignment, chance)
            submit_case(actor=self.user, assignment=assignment)
        return True

    def _judge_the_blanks(
        self, round_: Round, assignment: Assignment, chance: random.Random
    ) -> None:
        fields = round_.run.schema_version.schema.by_key
        truth = self.truth[assignment.case.run_case.case.identifier]
        planted = dict(assignment.plants.filter(is_revealed=False).values_list("item", "answer"))
        blanks = assignment.verdicts.filter(agrees=None).order_by("pk")
        for verdict in blanks.select_related("item__value", "item__correction"):
            field = fields[verdict.item.value.field]
            shown = planted.get(verdict.item_id, verdict.item.shown.answer)
            self._judge(verdict, field, shown, truth.get(field.key, ""), chance)

    def _judge(
        self, verdict: Verdict, field: Field, shown: str, truth: str, chance: random.Random
    ) -> None:
        right = field.is_free_text or shown == truth
        if verdict.item.answer_first:
            answer = NOT_INFERRED if chance.random() < self.overlooks else truth
            give_own_answer(actor=self.user, verdict=verdict, answer=answer)
        slips = chance.random() < (self.doubts if right else self.overlooks)
        proposed = cause = ""
        if right == slips and chance.random() < EXPLAINS:
            proposed = "" if right else truth
            cause = Verdict.Cause.AMBIGUOUS_REPORT if right else Verdict.Cause.MODEL_ERROR
        save_verdict(
            actor=self.user,
            verdict=verdict,
            agrees=right != slips,
            revision=verdict.revision,
            proposed=proposed,
            cause=cause,
        )


def review_in_turn(reviewers: Sequence[SimulatedReviewer], round_: Round) -> None:
    """A case each, and round again, until nobody has one."""
    while sum(reviewer.review_a_case(round_) for reviewer in reviewers):
        pass


def settle_all(user: User, round_: Round, truth: Mapping[str, Mapping[str, str]]) -> None:
    for dispute in disputes_of(actor=user, round_=round_):
        if dispute.history or not dispute.is_disputed:
            continue
        if dispute.field.is_free_text:
            reason = "Free text has no one right answer."
            exclude(actor=user, item=dispute.item, reason=reason, revision=0)
        elif dispute.is_unsettled:
            answer = truth[dispute.case.identifier][dispute.field.key]
            reason = "What the synthetic reports were written to say."
            settle(actor=user, item=dispute.item, answer=answer, reason=reason, revision=0)
