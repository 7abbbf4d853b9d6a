"""What a closed round that certifies shows of each field."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from math import floor

from analytics.certification import Decision, Rule, Stop, accuracy_bounds
from analytics.rotation import PAIR
from extraction.fields import Field
from reviewapp.access.actors import Actor
from reviewapp.reviews.dealing import rules_of
from reviewapp.reviews.judgements import Judgement, Status, judgements_of
from reviewapp.reviews.models import Item, Outcome, Round
from reviewapp.reviews.visibility import require_results


@dataclass(frozen=True)
class Certificate:
    field: Field
    rule: Rule
    stop: Stop
    values: list[Judgement]  # those that it rests on
    # The next value in its order has no majority, and nobody has settled it.
    awaits_tie: bool
    follows_erasure: bool

    @property
    def is_doubtful(self) -> bool:
        """It may have more errors than were seen, so it can only be shown to be below."""
        return any(map(_rests_on_one_reviewer, self.values))

    @property
    def decision(self) -> Decision:
        if self.is_doubtful and self.stop.decision is Decision.CERTIFIED:
            return Decision.UNDECIDED
        return self.stop.decision

    @property
    def is_unfinished(self) -> bool:
        """It is undecided, and not merely too close to tell."""
        return self.decision is Decision.UNDECIDED and (self.is_doubtful or not self.stop.is_final)

    @property
    def bounds(self) -> tuple[float | None, float]:
        _, reviewed, errors, _ = self.stop
        low, high = accuracy_bounds(cohort=self.rule.cohort, reviewed=reviewed, errors=errors)
        # Down to the places that are shown, or 89.97% would seem to reach 90%.
        return None if self.is_doubtful else floor(round(1000 * low, 6)) / 1000, high

    @property
    def in_words(self) -> str:
        rule, threshold = self.rule, f"{self.rule.threshold * 100:g}%"
        claim = f"{threshold} accurate in these {rule.cohort:,} cases"
        if self.decision is Decision.CERTIFIED:
            return f"Certified at least {claim}."
        if self.decision is Decision.BELOW:
            return f"Shown to be less than {claim}."
        if self.is_doubtful:
            return "Undecided: it rests on a reviewer who missed the planted values."
        if self.stop.is_final:
            return (
                f"Undecided: too close to {threshold} to tell within its cap of {rule.cap:,} cases."
            )
        remedy = "Settle its ties, or open" if self.awaits_tie else "Open"
        erased = "a case has been erased, and " * self.follows_erasure
        return f"Undecided: {erased}it needs more fully judged cases. {remedy} another round."


def certificates_of(*, actor: Actor, round_: Round) -> Iterator[Certificate]:
    """By the settled answers, so a decision on a dispute can give a certificate or take it away."""
    require_results(actor, round_)
    by_field = defaultdict(list)
    items = Item.objects.filter(case__round=round_).order_by("case__position")
    for judgement in judgements_of(items):
        by_field[judgement.field.key].append(judgement)
    rules, as_opened = rules_of(round_), rules_of(round_, as_opened=True)
    displaced = _after_an_erased_case(round_)
    for field in (field for field in round_.run.fields if field.key in rules):
        unbroken = list(takewhile(_is_fully_judged, by_field[field.key]))
        taken = _taken_before_any_erasure(as_opened[field.key], unbroken, displaced)
        stop = rules[field.key].follow((not one.is_right for one in unbroken), at_least=taken)
        beyond = by_field[field.key][len(unbroken) :]
        awaits_tie = bool(beyond) and beyond[0].outcome is not Outcome.SPARE
        rule, counted = rules[field.key], unbroken[: stop.reviewed]
        follows_erasure = rule.cohort < as_opened[field.key].cohort
        yield Certificate(field, rule, stop, counted, awaits_tie, follows_erasure)


def _after_an_erased_case(round_: Round) -> set[int]:
    in_order = round_.cases.order_by("position").values_list("position", "run_case__case")
    return {case for place, (drawn, case) in enumerate(in_order, start=1) if drawn != place}


def _taken_before_any_erasure(rule: Rule, values: list[Judgement], displaced: set[int]) -> int:
    """Or an erasure could stop a test short of errors that it had counted.

    If it counted an erased case, nothing says where it stopped, so all the values are taken.
    """
    taken = rule.follow(not one.is_right for one in values).reviewed
    return len(values) if any(one.case_id in displaced for one in values[:taken]) else taken


def _is_fully_judged(judgement: Judgement) -> bool:
    """A tie that was excluded will never be settled, so it counts, as not right."""
    if judgement.outcome is Outcome.SPARE:
        return False
    return judgement.is_right is not None or judgement.status is Status.EXCLUDED


def _rests_on_one_reviewer(judgement: Judgement) -> bool:
    attentive = judgement.agree - judgement.inattentive
    return judgement.status is Status.ACCEPTED and attentive < PAIR
