"""Counting a round's verdicts as it closes, so that no page need read them all again."""

from functools import partial

from django.db.models import Case, Count, F, Max, OuterRef, Q, Subquery, Value, When
from django.db.models.functions import Coalesce

from reviewapp.reviews.models import Item, Outcome, Round, SampledCase, Verdict
from reviewapp.studies.long_writes import in_batches


def tally(round_: Round) -> None:
    """The round must take no more verdicts. What has been counted already is left alone."""
    cases = round_.cases.order_by("pk").values_list("pk", flat=True)
    in_batches(cases.all(), partial(_tally_cases, certifies=round_.certifies))
    if round_.certifies:
        # Spare items stay in the cases before it, where they mark a break in their field's run.
        is_used = Q(items__carried_from__isnull=False) | Q(assignments__isnull=False)
        last = round_.cases.filter(is_used).aggregate(last=Max("position", default=0))["last"]
        unused = cases.filter(position__gt=last)
        in_batches(unused, lambda batch: SampledCase.objects.filter(pk__in=batch).delete())


def _tally_cases(cases: list[int], *, certifies: bool) -> None:
    """A majority is more than half of those who were asked, as in `analytics.consensus`.

    The Agree of a seat that missed its planted values does not outvote a Disagree.
    """
    items = Item.objects.filter(case__in=cases, outcome="")
    items.update(
        agree=_count(Q(agrees=True)),
        disagree=_count(Q(agrees=False)),
        missing=_count(Q(agrees=None)),
        inattentive=_count(Q(agrees=True, assignment__seat__is_inattentive=True)),
    )
    if certifies:
        items.filter(agree__lt=2 - F("disagree")).update(outcome=Outcome.SPARE)
    others = F("disagree") + F("missing")
    items.update(
        outcome=Case(
            When(disagree__gt=F("agree") + F("missing"), then=Value(Outcome.REJECTED)),
            When(disagree=0, agree__gt=others, then=Value(Outcome.ACCEPTED)),
            When(agree__gt=others + F("inattentive"), then=Value(Outcome.ACCEPTED)),
            default=Value(Outcome.UNRESOLVED),
        )
    )


def _count(which: Q) -> Coalesce:
    verdicts = Verdict.objects.filter(which, item=OuterRef("pk"), assignment__is_withdrawn=False)
    return Coalesce(Subquery(verdicts.values("item").annotate(n=Count("pk")).values("n")), 0)
