"""A closed round's verdicts, in the forms that `analytics` takes."""

from functools import cache

import pandas as pd
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from extraction.values import State, load, load_answer
from reviewapp.access.actors import Actor
from reviewapp.reviews.judgements import Judgement, counted_items, is_plainly_right, judgements_of
from reviewapp.reviews.models import Outcome, Plant, Round, Verdict
from reviewapp.reviews.visibility import require_figures

_OF_ITEM: dict[str, str | Coalesce] = {
    "case_id": "case__run_case__case__identifier",
    "field": "value__field",
    "state": Coalesce("correction__state", "value__state"),
    "stratum": "case__stratum",
    "probability": "case__probability",
}
_COLUMNS = ["case_id", "field", "reviewer", "agrees", "stratum", "abstained", "weight"]


def counted_verdicts(*, actor: Actor, round_: Round) -> QuerySet[Verdict]:
    """One for each vote on each item, blanks included. Every figure and answer starts here."""
    require_figures(actor, round_)
    verdicts = Verdict.objects.filter(item__case__round=round_, assignment__is_withdrawn=False)
    return verdicts.exclude(item__outcome=Outcome.SPARE)


def verdict_table(*, actor: Actor, round_: Round) -> pd.DataFrame:
    """The round's own verdicts. Carried ones were counted in the round that gave them."""
    return table_of(counted_verdicts(actor=actor, round_=round_), round_)


def scored_table(verdicts: pd.DataFrame, round_: Round) -> pd.DataFrame:
    """For accuracy: its verdict table with `settled`, and with one row for each carried value."""
    sampled = round_.cases.values_list(
        "run_case__case", "run_case__case__identifier", "stratum", "probability"
    )
    cases = {case: (name, stratum, chance) for case, name, stratum, chance in sampled}
    settled, carried = {}, []
    for one in judgements_of(counted_items(round_).exclude(is_plainly_right())):
        case_id, stratum, probability = cases[one.case_id]
        settled[case_id, one.field.key] = _settled(one)
        if one.is_carried:
            abstained = one.shown.state is State.NOT_INFERRED
            row = case_id, one.field.key, "carried", one.is_right, stratum, abstained
            carried.append((*row, 1 / probability))
    more = pd.DataFrame(carried, columns=_COLUMNS).astype({"agrees": "boolean"})
    parts = [part for part in (verdicts, more) if len(part)] or [verdicts]
    table = pd.concat(parts, ignore_index=True)
    items = zip(table["case_id"].tolist(), table["field"].tolist(), strict=True)
    return table.assign(settled=pd.array([settled.get(item, True) for item in items], "boolean"))


def table_of(verdicts: QuerySet[Verdict], round_: Round) -> pd.DataFrame:
    """Items are read apart from their verdicts, and labels are categories, for speed."""
    rows = counted_items(round_).filter(carried_from=None).values_list("pk", *_OF_ITEM.values())
    items = pd.DataFrame(list(rows), columns=["item", *_OF_ITEM]).astype(
        {"case_id": "category", "field": "category", "stratum": "category"}
    )
    items = items.assign(
        abstained=items["state"] == State.NOT_INFERRED.value, weight=1 / items["probability"]
    )
    given = verdicts.values_list("item", "assignment__seat", "agrees")
    table = pd.DataFrame(list(given), columns=["item", "reviewer", "agrees"]).merge(items)
    seats = {seat.pk: f"seat {number}" for number, seat in enumerate(round_.seats.all(), start=1)}
    table = table.assign(
        reviewer=table["reviewer"].map(seats).astype("category"),
        agrees=table["agrees"].astype("boolean"),
    )
    return table[_COLUMNS].sort_values(["case_id", "field", "reviewer"], ignore_index=True)


def cause_table(*, actor: Actor, round_: Round) -> pd.DataFrame:
    """Each Disagree that gave a cause."""
    given = counted_verdicts(actor=actor, round_=round_).filter(agrees=False).exclude(cause="")
    rows = given.values_list(
        "item__case__run_case__case__identifier", "item__value__field", "cause"
    )
    return pd.DataFrame(list(rows), columns=["case_id", "field", "cause"])


def answer_first_table(*, actor: Actor, round_: Round) -> pd.DataFrame:
    """The verdicts on every value that was, or could have been, answered first."""
    fields = round_.run.schema_version.schema.by_key
    # Whoever has been told that a value is the real one is no longer a fair comparison.
    planted = Plant.objects.filter(assignment=OuterRef("assignment"), item=OuterRef("item"))
    verdicts = counted_verdicts(actor=actor, round_=round_).filter(
        ~Exists(planted), item__answer_first_eligible=True
    )

    @cache
    def matched(own_answer: str, key: str, text: str, state: str) -> bool:
        return load_answer(fields[key], own_answer).matches(load(fields[key], text, state))

    answered = verdicts.exclude(own_answer="").values_list(
        *("pk", "own_answer", "item__value__field"),
        Coalesce("item__correction__text", "item__value__text"),
        Coalesce("item__correction__state", "item__value__state"),
    )
    matches = {pk: matched(*answer) for pk, *answer in answered}
    columns = verdicts.order_by("pk").values_list(
        "pk", "item__case", "item__answer_first", "agrees"
    )
    rows = [(case, is_first, matches.get(pk), agrees) for pk, case, is_first, agrees in columns]
    return pd.DataFrame(rows, columns=["case_id", "answer_first", "matched", "agrees"]).astype(
        {"answer_first": bool, "matched": "boolean", "agrees": "boolean"}
    )


def _settled(judgement: Judgement) -> bool | None:
    """Where only an inattentive seat made the majority, the value is not right until settled."""
    if judgement.outcome is Outcome.UNRESOLVED and not judgement.answer:
        return False if judgement.agree > judgement.disagree + judgement.missing else None
    return judgement.is_right
