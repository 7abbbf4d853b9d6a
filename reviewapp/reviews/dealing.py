"""Dealing the cases of a round that certifies, as they are needed."""

import random
from collections import defaultdict
from typing import TYPE_CHECKING

from django.db.models import F, Max

from analytics.rotation import PAIR, THIRD_ANYWAY, Ballot, Course, deal
from reviewapp.reviews.frames import cases_at_opening
from reviewapp.reviews.judgements import judgements_of
from reviewapp.reviews.models import Item, Round, Verdict
from reviewapp.reviews.planting import plant_among
from reviewapp.reviews.sampling import Coverage, Sampling

if TYPE_CHECKING:
    from analytics.certification import Rule


def deal_cases(round_: Round) -> None:
    """Give a case to each reviewer who has none in hand. Call with the round locked."""
    busy = round_.seats.filter(assignments__submitted_at=None, assignments__is_put_aside=False)
    idle = round_.panel.exclude(pk__in=busy.values("pk")).in_bulk()
    if not idle:
        return
    items, seed = Item.objects.filter(case__round=round_), Sampling.of(round_).seed
    for seat_id, hand in deal(courses_of(round_), sorted(idle)).items():
        [place] = {ballot.place for ballot in hand.values()}
        seat, case = idle[seat_id], round_.cases.get(position=place)
        last = seat.assignments.aggregate(last=Max("position", default=0))["last"]
        assignment = seat.assignments.create(case=case, position=last + 1)
        dealt = items.filter(case=case, value__field__in=hand).order_by("pk")
        Verdict.objects.bulk_create(
            Verdict(assignment=assignment, item_id=item, is_third=_is_third(hand[key], seat_id))
            for item, key in dealt.values_list("pk", "value__field")
        )
        chance = random.Random(f"{seed}/plants/{seat.name}/{assignment.position}")
        plant_among(seat, assignment.verdicts.all(), chance)


def courses_of(round_: Round) -> dict[str, Course]:
    """By field. Only submitted verdicts count here, since the others can still change."""
    items = Item.objects.filter(case__round=round_).order_by("case__position", "pk")
    chance = random.Random(f"{Sampling.of(round_).seed}/third")
    ballots, by_field = {}, defaultdict(list)
    for item, key, place in items.values_list("pk", "value__field", F("case__position")):
        ballots[item] = Ballot(place, has_third_anyway=chance.random() < THIRD_ANYWAY)
        by_field[key].append(ballots[item])
    for judgement in judgements_of(items.exclude(carried_from=None)):
        ballots[judgement.item_id].carried = bool(judgement.is_right)
    verdicts = Verdict.objects.filter(item__case__round=round_, assignment__is_withdrawn=False)
    for item, seat, agrees, submitted_at in verdicts.values_list(
        "item", "assignment__seat", "agrees", "assignment__submitted_at"
    ):
        ballots[item].votes[seat] = agrees if submitted_at else None
    rules = rules_of(round_)
    return {key: Course(rules[key], own) for key, own in by_field.items()}


def rules_of(round_: Round, *, as_opened: bool = False) -> dict[str, "Rule"]:
    """By field, for the cases that have not been erased since, unless it is `as_opened`."""
    from analytics.certification import Rule  # NumPy is slow to import

    threshold, coverage = Sampling.of(round_).threshold, Coverage.model_validate(round_.coverage)
    cap = sum(stratum.drawn for stratum in coverage.strata)
    erased = 0 if as_opened else max(coverage.cases - cases_at_opening(round_).count(), 0)
    cohorts = {key: max(cases - erased, 1) for key, cases in coverage.cases_by_field.items()}
    return {key: Rule(cohort, threshold, min(cap, cohort)) for key, cohort in cohorts.items()}


def _is_third(ballot: Ballot, seat: int) -> bool:
    return list(ballot.votes).index(seat) >= PAIR
