"""A closed round's verdicts, in the forms that `analytics` takes."""

import pandas as pd
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from extraction.fields import Field
from extraction.values import State, load_answer
from reviewapp.access.actors import Actor
from reviewapp.reviews.judgements import Judgement, counted_items, judgements_of
from reviewapp.reviews.models import Outcome, Plant, Round, Verdict
from reviewapp.reviews.visibility import require_figures

_SOURCES = {
    "case_id": "item__case__run_case__case__identifier",
    "field": "item__value__field",
    "reviewer": "assignment__seat",
    "agrees": "agrees",
    "state": "shown_state",
    "stratum": "item__case__stratum",
    "probability": "item__case__probability",
}


def counted_verdicts(*, actor: Actor, round_: Round) -> QuerySet[Verdict]:
    """One for each vote on each item, blanks included. Every figure and answer starts here."""
    require_figures(actor, round_)
    verdicts = Verdict.objects.filter(item__case__round=round_, assignment__is_withdrawn=False)
    return verdicts.exclude(item__outcome=Outcome.SPARE)


def verdict_table(*, actor: Actor, round_: Round) -> pd.DataFrame:
    """The round's own verdicts. Carried ones were counted in the round that gave them."""
    return table_of(counted_verdicts(actor=actor, round_=round_), round_)


def scored_table(*, actor: Actor, round_: Round) -> pd.DataFrame:
    """For accuracy: a verdict table with `settled`, and with one row for each carried value."""
    own = verdict_table(actor=actor, round_=round_)
    sampled = round_.cases.values_list(
        "run_case__case", "run_case__case__identifier", "stratum", "probability"
    )
    cases = {case: (name, stratum, chance) for case, name, stratum, chance in sampled}
    settled, carried = {}, []
    for one in judgements_of(counted_items(round_)):
        case_id, stratum, probability = cases[one.case_id]
        settled[case_id, one.field.key] = _settled(one)
        if one.is_carried:
            abstained = one.shown.state is State.NOT_INFERRED
            row = case_id, one.field.key, "carried", one.is_right, stratum, abstained
            carried.append((*row, 1 / probability))
    more = pd.DataFrame(carried, columns=own.columns).astype({"agrees": "boolean"})
    table = pd.concat([part for part in (own, more) if len(part)] or [own], ignore_index=True)
    items = zip(table["case_id"], table["field"], strict=True)
    return table.assign(settled=pd.array([settled[item] for item in items], "boolean"))


def table_of(verdicts: QuerySet[Verdict], round_: Round) -> pd.DataFrame:
    rows = verdicts.annotate(
        shown_state=Coalesce("item__correction__state", "item__value__state")
    ).values_list(*_SOURCES.values())
    table = pd.DataFrame(list(rows), columns=list(_SOURCES))
    seats = {seat.pk: f"seat {number}" for number, seat in enumerate(round_.seats.all(), start=1)}
    return (
        table.assign(
            reviewer=table["reviewer"].map(seats),
            agrees=table["agrees"].astype("boolean"),
            abstained=table["state"] == State.NOT_INFERRED,
            weight=1 / table["probability"],
        )
        .drop(columns=["state", "probability"])
        .sort_values(["case_id", "field", "reviewer"], ignore_index=True)
    )


def cause_table(*, actor: Actor, round_: Round) -> pd.DataFrame:
    """Each Disagree that gave a cause."""
    given = counted_verdicts(actor=actor, round_=round_).filter(agrees=False).exclude(cause="")
    rows = given.values_list(_SOURCES["case_id"], _SOURCES["field"], "cause")
    return pd.DataFrame(list(rows), columns=["case_id", "field", "cause"])


def answer_first_table(*, actor: Actor, round_: Round) -> pd.DataFrame:
    """The verdicts on every value that was, or could have been, answered first."""
    fields = round_.run.schema_version.schema.by_key
    # Whoever has been told that a value is the real one is no longer a fair comparison.
    planted = Plant.objects.filter(assignment=OuterRef("assignment"), item=OuterRef("item"))
    verdicts = (
        counted_verdicts(actor=actor, round_=round_)
        .filter(~Exists(planted), item__answer_first_eligible=True)
        .select_related("item__value", "item__correction")
    )
    rows = [
        (
            verdict.item.case_id,
            verdict.item.answer_first,
            _matched(fields[verdict.item.value.field], verdict) if verdict.own_answer else None,
            verdict.agrees,
        )
        for verdict in verdicts.order_by("pk")
    ]
    return pd.DataFrame(rows, columns=["case_id", "answer_first", "matched", "agrees"]).astype(
        {"answer_first": bool, "matched": "boolean", "agrees": "boolean"}
    )


def _settled(judgement: Judgement) -> bool | None:
    """Where only an inattentive seat made the majority, the value is not right until settled."""
    if judgement.outcome is Outcome.UNRESOLVED and not judgement.answer:
        return False if judgement.agree > judgement.disagree + judgement.missing else None
    return judgement.is_right


def _matched(field: Field, verdict: Verdict) -> bool:
    return load_answer(field, verdict.own_answer).matches(verdict.item.shown.content(field))
