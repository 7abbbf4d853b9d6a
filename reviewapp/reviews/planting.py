"""Wrong values among the real ones, which show whether each reviewer is looking.

Until it is revealed, a planted value is judged in the row of a verdict like any other, so that the
page cannot tell them apart. Revealing it deletes that row and makes a blank one for the real value.
"""

import random
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import compress

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from extraction.fields import Field
from extraction.values import (
    NO_ANSWER,
    Choice,
    Choices,
    Content,
    PartialDate,
    Quantity,
    Stage,
    State,
    load,
)
from reviewapp.bulk import batches
from reviewapp.reviews.giveaways import Giveaways
from reviewapp.reviews.models import Plant, Round, Seat, Verdict
from reviewapp.studies.long_writes import (
    create_in_batches,
    in_batches,
)

USUAL_SHARE, MOST = 0.03, 0.2
# Enough to name a reviewer who catches none, in a round of few fields. At most one in ten.
FEWEST, ONE_IN = 5, 10
OMISSIONS = 0.15  # the share that say Not inferred, where the reports give a value


@dataclass(frozen=True)
class Catches:
    seat: Seat
    planted: int  # and judged
    caught: int


def share_in_words(round_: Round) -> str:
    """True of every queue, and all along: in a round that certifies, nobody knows their lengths."""
    if not (share := round_.planted_share):
        return ""
    more = f", or up to {1 / ONE_IN:.0%} in a short queue" if share < 1 / ONE_IN else ""
    return f"about {share * 100:g}%{more}"


def plant_among(seat: Seat, verdicts: QuerySet[Verdict], chance: random.Random) -> None:
    """`verdicts` are those that the seat has just been given."""
    round_ = seat.round
    if not round_.planted_share:
        return
    # The timeline would give away one in a dated field.
    undated = (field for field in round_.run.fields if field.key not in round_.run.dated_keys)
    fields = {field.key: field for field in undated if not field.is_free_text}
    fewest = _fewest(Verdict.objects.filter(assignment__seat=seat).count())
    if round_.certifies:  # which deals a case at a time, and so makes them up one by one
        fewest = int(Plant.objects.filter(assignment__seat=seat).count() < fewest)
    count = max(int(round_.planted_share * verdicts.count() + chance.random()), fewest)
    if not count:
        return
    # A rule's arithmetic would give a planted value away, and one would spoil a measure of sway.
    eligible = verdicts.filter(
        item__value__field__in=fields,
        item__value__state=State.FOUND,
        item__correction=None,
        item__answer_first=False,
    )
    giveaways = Giveaways(round_.run, verdicts)
    places = eligible.order_by("pk").values_list(
        "pk", "assignment", "item__value__field", "item__value__text", "item__value__detail"
    )
    pks = [
        pk
        for pk, assignment, key, text, detail in places.iterator()
        if not giveaways.tell(assignment, key, text, detail)
    ]
    for chosen in batches(chance.sample(pks, min(count, len(pks)))):
        rows = Verdict.objects.filter(pk__in=chosen).order_by("pk")
        plants = (
            Plant(
                assignment_id=assignment,
                item_id=item,
                answer=mistaken(fields[key], load(fields[key], text), chance).answer,
            )
            for assignment, item, key, text in rows.values_list(
                "assignment", "item", "item__value__field", "item__value__text"
            )
        )
        create_in_batches(Plant, plants)


def mistaken(field: Field, real: Content, chance: random.Random) -> Content:
    """What a careless reader might have made of it. Nothing comes from another case."""
    wrong = [content for content in _near_misses(field, real) if not content.matches(real)]
    return chance.choice(wrong) if wrong and chance.random() >= OMISSIONS else NO_ANSWER


def reveal(plants: QuerySet[Plant]) -> int:
    """Note which were caught, and give their places to the real values. It counts them."""
    hidden = plants.filter(is_revealed=False)
    theirs = {"assignment": OuterRef("assignment"), "item": OuterRef("item")}
    for agrees in (True, False):
        judged = Exists(Verdict.objects.filter(**theirs, agrees=agrees))
        hidden.filter(judged).update(is_caught=not agrees)
    judged_in_place = Verdict.objects.filter(
        Exists(hidden.filter(**theirs)), item__in=hidden.values("item")
    )
    blanks = list(judged_in_place.values("assignment_id", "item_id", "is_third"))
    judged_in_place.delete()
    Verdict.objects.bulk_create(Verdict(**columns) for columns in blanks)
    return hidden.update(is_revealed=True)


def reveal_all(round_: Round) -> None:
    def some(plants: list[int]) -> None:
        Round.objects.select_for_update(no_key=True).get(pk=round_.pk)  # two can close it at once
        reveal(Plant.objects.filter(pk__in=plants))

    hidden = Plant.objects.filter(assignment__seat__round=round_, is_revealed=False)
    in_batches(hidden.order_by("pk").values_list("pk", flat=True), some)


def catches_of(round_: Round) -> list[Catches]:
    seats = round_.seats.annotate(
        planted=Count("assignments__plants__is_caught"),
        caught=Count("assignments__plants", filter=Q(assignments__plants__is_caught=True)),
    )
    return [Catches(seat, seat.planted, seat.caught) for seat in seats.order_by("pk")]


def name_the_inattentive(round_: Round) -> None:
    """Once, as the round closes: a test that is looked at again and again names the careful too."""
    from analytics.attention import inattentive_among  # SciPy is slow to import

    panel = catches_of(round_)
    named = inattentive_among(
        planted=[one.planted for one in panel], caught=[one.caught for one in panel]
    )
    seats = [one.seat.pk for one in compress(panel, named)]
    round_.seats.filter(pk__in=seats).update(is_inattentive=True)


def _fewest(asked: int) -> int:
    return min(FEWEST, asked // ONE_IN)


def _near_misses(field: Field, real: Content) -> list[Content]:
    match real:
        case Choice():
            return [Choice(option) for option in field.option_values]
        case Choices(chosen):
            changed = ({*chosen} ^ {option} for option in field.option_values)
            return [Choices.of(field, options) for options in changed if options]
        case Quantity(number):
            # Far enough off not to pass for rounding, and with as many decimals as the real one.
            near = [number + 1, number - 1] if abs(number) < 5 else []
            near += [(number * Decimal(factor)).quantize(number) for factor in ("0.5", "1.5")]
            least = min(float(number), 0) if field.minimum is None else field.minimum
            return [
                replace(real, number=other)
                for other in near
                if other >= least and (field.maximum is None or other <= field.maximum)
            ]
        case Stage(parts):
            return [
                Stage(tuple(replace(one, category=other) if one == part else one for one in parts))
                for part in parts
                for other in {"T": "123", "N": "012"}.get(part.letter, "")
                if other != part.main_category
            ]
        case PartialDate(year, month, day) if (month, day) != (2, 29):
            return [replace(real, year=year - 1)]
    return []
