"""Pinning exactly what a new round's panel is shown."""

from django.db.models import F, OuterRef, QuerySet, Subquery

from reviewapp.bulk import gather_statistics, insert_for_each
from reviewapp.reviews.carrying import Carried, to_carry
from reviewapp.reviews.models import Item, Method, Outcome, Round, SampledCase
from reviewapp.reviews.sampling import Sampling
from reviewapp.runs.models import Run, Value
from reviewapp.runs.values import current_flags, values_under
from reviewapp.studies.long_writes import (
    create_in_batches,
    in_batches,
)

MANY_CASES = 100


def values_to_judge(run: Run, sampling: Sampling | None) -> QuerySet[Value]:
    """Of any case. Without a sampling, as in an imported round, that is every value."""
    keys = sampling.fields if sampling and sampling.fields else run.field_keys
    values = values_under(run.rules_id).filter(field__in=keys)
    if sampling and sampling.method is Method.FLAGGED:
        flags = current_flags(run)
        flags = flags.filter(source=sampling.flag_source) if sampling.flag_source else flags
        return values.filter(pk__in=flags.values("value"))
    return values


def carry_items(round_: Round, sampling: Sampling, *, panel: int) -> None:
    cases = dict(round_.cases.values_list("run_case", "pk"))
    values = values_to_judge(round_.run, sampling)
    carried = to_carry(round_.run, cases, values, panel=panel)
    create_in_batches(Item, (_carried_item(cases[one.run_case], one) for one in carried))


def create_items(round_: Round, sampling: Sampling | None = None) -> None:
    """For all the values that were not carried."""
    in_order = round_.cases.order_by("run_case__case__identifier").values_list("pk", "run_case")
    if len(in_order) >= MANY_CASES:  # or PostgreSQL would go through them all for each value
        gather_statistics([SampledCase])
    case = round_.cases.filter(run_case=OuterRef("run_case")).values("pk")
    values = values_to_judge(round_.run, sampling).annotate(sampled=Subquery(case))
    values = values.order_by("run_case__case__identifier", "pk")

    def create(batch: list[tuple[int, int]]) -> None:
        cases, run_cases = zip(*batch, strict=True)
        # Unless it is told their cases, PostgreSQL goes through all the items for each batch.
        carried = Item.objects.filter(case__in=cases).values("value")
        asked = values.filter(run_case__in=run_cases).exclude(pk__in=carried)
        insert_for_each(asked, Item, case=F("sampled"), value=F("pk"), correction=F("rule__pk"))

    in_batches(in_order, create)


def _carried_item(case: int, carried: Carried) -> Item:
    origin = carried.origin
    item = Item(
        case_id=case,
        value_id=carried.value,
        correction_id=carried.correction,
        carried_from_id=origin.item_id,
        outcome=Outcome.SCORED,
    )
    if carried.is_same:
        for name in ("outcome", "agree", "disagree", "missing", "inattentive"):
            setattr(item, name, getattr(origin, name))
    return item
