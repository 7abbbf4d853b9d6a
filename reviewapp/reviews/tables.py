"""A closed round's verdicts, in the forms that `analytics` takes."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from django.db import connection
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from extraction.values import State, load, load_answer
from reviewapp.access.actors import Actor
from reviewapp.reviews.judgements import Judgement, counted_items, is_plainly_right, judgements_of
from reviewapp.reviews.models import Outcome, Plant, Round, Verdict
from reviewapp.reviews.visibility import require_figures

_OF_CASE = ["case_id", "stratum", "weight"]


def counted_verdicts(*, actor: Actor, round_: Round) -> QuerySet[Verdict]:
    """One for each vote on each item, blanks included. Every figure and answer starts here."""
    require_figures(actor, round_)
    return _counted(round_)


def verdict_table(*, actor: Actor, round_: Round) -> pd.DataFrame:
    """The round's own verdicts. Carried ones were counted in the round that gave them."""
    return table_of(counted_verdicts(actor=actor, round_=round_), round_)


def table_of(verdicts: QuerySet[Verdict], round_: Round) -> pd.DataFrame:
    """With the keys of each one's `item` and `seat`, and whether it `could_be_first`.

    Cases, items and verdicts are each read once, and labels are categories, for speed.
    """
    items = _frame(
        counted_items(round_).filter(carried_from=None),
        item="pk",
        case="case__run_case__case",
        field="value__field",
        state=Coalesce("correction__state", "value__state"),
        answer_first="answer_first",
        could_be_first="answer_first_eligible",
    ).astype({"field": "category", "answer_first": bool, "could_be_first": bool})
    items["abstained"] = items.pop("state") == State.NOT_INFERRED.value
    seats = {seat.pk: f"seat {number}" for number, seat in enumerate(round_.seats.all(), start=1)}
    given = pd.concat([_votes_of(seat, verdicts) for seat in seats], ignore_index=True)
    given["reviewer"] = given["seat"].map(seats).astype("category")
    table = given.merge(items.join(cases_of(round_), on="case"), on="item")
    return table.sort_values(["case_id", "field", "reviewer"], ignore_index=True)


def cases_of(round_: Round) -> pd.DataFrame:
    """The id, stratum and weight of each, by the primary key of the study's case."""
    cases = _frame(
        round_.cases.all(),
        case="run_case__case",
        case_id="run_case__case__identifier",
        stratum="stratum",
        probability="probability",
    ).astype({"case_id": "category", "stratum": "category", "probability": float})
    return cases.assign(weight=1 / cases["probability"]).set_index("case")[_OF_CASE]


def exceptions_in(round_: Round) -> list[Judgement]:
    """Of every value but those that are plainly right, and that no rule had changed."""
    is_plain = is_plainly_right() & Q(correction=None)
    return list(judgements_of(counted_items(round_).exclude(is_plain).order_by("pk")))


def scored_table(
    verdicts: pd.DataFrame, exceptions: Sequence[Judgement], round_: Round
) -> pd.DataFrame:
    """For accuracy: its verdict table with `settled`, and with one row for each carried value."""
    rows = [
        (one.item_id, one.case_id, one.field.key, one.is_right, one.shown.state)
        for one in exceptions
        if one.is_carried
    ]
    table = verdicts
    if rows:
        more = pd.DataFrame(rows, columns=["item", "case", "field", "agrees", "state"])
        more = more.join(cases_of(round_), on="case").astype({"agrees": "boolean"})
        more = more.assign(reviewer="carried", abstained=more["state"] == State.NOT_INFERRED)
        table = pd.concat([part for part in (verdicts, more) if len(part)], ignore_index=True)
    settled = pd.Series({one.item_id: _settled(one) for one in exceptions}, dtype="boolean")
    return table.assign(settled=settled.reindex(table["item"], fill_value=True).array)


def cause_table(*, actor: Actor, round_: Round) -> pd.DataFrame:
    """Each Disagree that gave a cause."""
    return _frame(
        counted_verdicts(actor=actor, round_=round_).filter(agrees=False).exclude(cause=""),
        case_id="item__case__run_case__case__identifier",
        field="item__value__field",
        cause="cause",
    )


def answer_first_table(verdicts: pd.DataFrame, round_: Round) -> pd.DataFrame:
    """Those of its verdict table on a value that was, or could have been, answered first."""
    fields = round_.run.schema_version.schema.by_key

    @cache
    def matched(own_answer: str, key: str, text: str, state: str) -> bool:
        return load_answer(fields[key], own_answer).matches(load(fields[key], text, state))

    answered = _counted(round_).exclude(own_answer="")
    answers = answered.values_list(
        *("item", "assignment__seat", "own_answer", "item__value__field"),
        Coalesce("item__correction__text", "item__value__text"),
        Coalesce("item__correction__state", "item__value__state"),
    )
    matches = pd.DataFrame(
        [(item, seat, matched(*answer)) for item, seat, *answer in answers],
        columns=["item", "seat", "matched"],
    ).astype({"item": int, "seat": int, "matched": "boolean"})
    # Whoever has been told that a value is the real one is no longer a fair comparison.
    plants = Plant.objects.filter(assignment__seat__round=round_)
    planted = _frame(plants, item="item", seat="assignment__seat").astype(int).assign(told=True)
    columns = ["item", "seat", "case_id", "answer_first", "agrees"]
    table = verdicts.loc[verdicts["could_be_first"], columns].merge(planted, how="left")
    return table[table["told"].isna()].merge(matches, how="left")


def _counted(round_: Round) -> QuerySet[Verdict]:
    verdicts = Verdict.objects.filter(
        assignment__seat__round=round_, assignment__is_withdrawn=False
    )
    return verdicts.exclude(item__outcome=Outcome.SPARE) if round_.certifies else verdicts


def _votes_of(seat: int, verdicts: QuerySet[Verdict]) -> pd.DataFrame:
    """Nearly all are Agree, and a list of keys alone is read much faster."""
    own = verdicts.filter(assignment__seat=seat)
    items = np.fromiter(own.values_list("item", flat=True).iterator(), int)
    others = pd.Series(
        dict(own.exclude(agrees=True).values_list("item", "agrees")), dtype="boolean"
    )
    agrees = others.reindex(items, fill_value=True).array
    return pd.DataFrame({"item": items, "seat": seat, "agrees": agrees})


def _frame(rows: QuerySet[Any], **columns: str | Coalesce) -> pd.DataFrame:
    """As the database gives them, so a boolean can be 0 or 1. Django's converting is slow."""
    with connection.cursor() as cursor:
        cursor.execute(*rows.values_list(*columns.values()).query.sql_with_params())
        return pd.DataFrame(cursor.fetchall(), columns=list(columns))


def _settled(judgement: Judgement) -> bool | None:
    """Where only an inattentive seat made the majority, the value is not right until settled."""
    if judgement.outcome is Outcome.UNRESOLVED and not judgement.answer:
        return False if judgement.agree > judgement.disagree + judgement.missing else None
    return judgement.is_right
