"""Simulated reviewers. They know what the synthetic reports say, and slip now and then."""

import random
from collections.abc import Mapping
from dataclasses import dataclass

from extraction.values import NOT_INFERRED
from reviewapp.access.models import User
from reviewapp.references.adjudication import disputes_of, exclude, settle
from reviewapp.reviews.models import Round, Verdict
from reviewapp.reviews.verdicts import give_own_answer, save_verdict, submit_case
from reviewapp.reviews.visibility import assignments_of

EXPLAINS = 0.85  # the share of Disagrees that come with a cause


@dataclass(frozen=True)
class SimulatedReviewer:
    user: User
    truth: Mapping[str, Mapping[str, str]]  # by case id and field key
    overlooks: float  # the share of wrong values that they accept
    doubts: float  # the share of right values that they reject

    def review(self, round_: Round) -> None:
        chance = random.Random(f"{self.user.username}/{round_.name}")
        fields = round_.run.schema_version.schema.by_key
        for assignment in assignments_of(self.user).filter(seat__round=round_):
            truth = self.truth[assignment.case.run_case.case.identifier]
            verdicts = assignment.verdicts.select_related("item__value", "item__correction")
            for verdict in verdicts.order_by("pk"):
                key = verdict.item.value.field
                right = fields[key].is_free_text or verdict.item.shown.answer == truth[key]
                if verdict.item.answer_first:
                    answer = NOT_INFERRED if chance.random() < self.overlooks else truth[key]
                    give_own_answer(actor=self.user, verdict=verdict, answer=answer)
                slips = chance.random() < (self.doubts if right else self.overlooks)
                proposed = cause = ""
                if right == slips and chance.random() < EXPLAINS:
                    proposed = "" if right else truth[key]
                    cause = Verdict.Cause.AMBIGUOUS_REPORT if right else Verdict.Cause.MODEL_ERROR
                save_verdict(
                    actor=self.user,
                    verdict=verdict,
                    agrees=right != slips,
                    revision=verdict.revision,
                    proposed=proposed,
                    cause=cause,
                )
            submit_case(actor=self.user, assignment=assignment)


def settle_all(user: User, round_: Round, truth: Mapping[str, Mapping[str, str]]) -> None:
    for dispute in disputes_of(actor=user, round_=round_):
        if dispute.field.is_free_text:
            reason = "Free text has no one right answer."
            exclude(actor=user, item=dispute.item, reason=reason, revision=0)
        elif dispute.is_unsettled:
            answer = truth[dispute.case.identifier][dispute.field.key]
            reason = "What the synthetic reports were written to say."
            settle(actor=user, item=dispute.item, answer=answer, reason=reason, revision=0)
