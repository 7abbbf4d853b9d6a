"""Counting a round's verdicts as it closes, so that no page need read them all again."""

from django.db.models import Case, Count, F, Max, OuterRef, Q, Subquery, Value, When
from django.db.models.functions import Coalesce

from reviewapp.reviews.models import Item, Outcome, Round, Verdict


def tally(round_: Round) -> None:
    """A majority is more than half of those who were asked, as in `analytics.consensus`.

    The Agree of a seat that missed its planted values does not outvote a Disagree.
    """
    items = Item.objects.filter(case__round=round_, carried_from=None)
    items.update(
        agree=_count(Q(agrees=True)),
        disagree=_count(Q(agrees=False)),
        missing=_count(Q(agrees=None)),
        inattentive=_count(Q(agrees=True, assignment__seat__is_inattentive=True)),
    )
    others = F("disagree") + F("missing")
    items.update(
        outcome=Case(
            When(disagree__gt=F("agree") + F("missing"), then=Value(Outcome.REJECTED)),
            When(disagree=0, agree__gt=others, then=Value(Outcome.ACCEPTED)),
            When(agree__gt=others + F("inattentive"), then=Value(Outcome.ACCEPTED)),
            default=Value(Outcome.UNRESOLVED),
        )
    )
    if round_.certifies:
        items.filter(agree__lt=2 - F("disagree")).update(outcome=Outcome.SPARE)
        # Spare items stay in the cases before it, where they mark a break in their field's run.
        is_used = Q(items__carried_from__isnull=False) | Q(assignments__isnull=False)
        last = round_.cases.filter(is_used).aggregate(last=Max("position", default=0))["last"]
        round_.cases.filter(position__gt=last).delete()


def _count(which: Q) -> Coalesce:
    verdicts = Verdict.objects.filter(which, item=OuterRef("pk"), assignment__is_withdrawn=False)
    return Coalesce(Subquery(verdicts.values("item").annotate(n=Count("pk")).values("n")), 0)
