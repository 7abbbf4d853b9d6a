"""A closed round's verdicts, in the forms that `analytics` takes."""

import pandas as pd
from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from extraction.fields import Field
from extraction.values import State, load_answer
from reviewapp.access.actors import Actor
from reviewapp.errors import Refused
from reviewapp.reviews.models import Round, Verdict
from reviewapp.reviews.visibility import require_results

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
    require_results(actor, round_)
    if round_.is_practice:
        raise Refused(f"“{round_}” was for practice, so it has no figures and no reference.")
    return Verdict.objects.filter(item__case__round=round_, assignment__is_withdrawn=False)


def verdict_table(*, actor: Actor, round_: Round) -> pd.DataFrame:
    rows = (
        counted_verdicts(actor=actor, round_=round_)
        .annotate(shown_state=Coalesce("item__correction__state", "item__value__state"))
        .values_list(*_SOURCES.values())
    )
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
    verdicts = (
        counted_verdicts(actor=actor, round_=round_)
        .filter(item__answer_first_eligible=True)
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


def _matched(field: Field, verdict: Verdict) -> bool:
    return load_answer(field, verdict.own_answer).matches(verdict.item.shown.content(field))
