"""Pinning exactly what a new round's panel is shown."""

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery

from reviewapp.bulk import insert_for_each
from reviewapp.reviews.carrying import Carried, to_carry
from reviewapp.reviews.models import Item, Method, Outcome, Round
from reviewapp.reviews.sampling import Sampling
from reviewapp.runs.models import Run, Value
from reviewapp.runs.values import current_flags, values_under
from reviewapp.studies.long_writes import (
    create_in_batches,
    in_batches,
)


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
    case = round_.cases.filter(run_case=OuterRef("run_case")).values("pk")
    values = values_to_judge(round_.run, sampling).annotate(sampled=Subquery(case))
    carried = Item.objects.filter(case=OuterRef("sampled"), value=OuterRef("pk"))
    asked = values.filter(~Exists(carried)).order_by("run_case__case__identifier", "pk")

    def create(run_cases: list[int]) -> None:
        theirs = asked.filter(run_case__in=run_cases)
        insert_for_each(theirs, Item, case=F("sampled"), value=F("pk"), correction=F("rule__pk"))

    in_order = round_.cases.order_by("run_case__case__identifier")
    in_batches(in_order.values_list("run_case", flat=True), create)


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
