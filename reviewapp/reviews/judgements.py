"""What a closed round's verdicts, and the decisions on them, say of each value.

A carried item has neither of its own, and follows the item that it was carried from. So one
question has one right answer, in whichever round it is settled.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from functools import cache
from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce

from extraction.fields import Field
from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from extraction.values import Content, load, load_answer
from reviewapp.bulk import batches
from reviewapp.reviews.models import Item, Outcome, Round, SampledCase, Verdict
from reviewapp.studies.models import SchemaVersion

# Of an item: the key of its field, and the text and state that the panel saw.
SHOWN = (
    "value__field",
    Coalesce("correction__text", "value__text"),
    Coalesce("correction__state", "value__state"),
)


class Status(StrEnum):
    """Where a value's right answer comes from. A reference's answers have the same words."""

    ACCEPTED = "accepted"
    PROPOSED = "proposed"
    ADJUDICATED = "adjudicated"
    CARRIED = "carried"
    EXCLUDED = "excluded"
    UNSETTLED = "unsettled"

    @staticmethod
    def of_decision(answer: str) -> "Status":
        return Status.ADJUDICATED if answer else Status.EXCLUDED


@dataclass(frozen=True)
class Judgement:
    item_id: int
    case_id: int  # of the study's case
    schema: Schema
    field: Field
    shown: Content
    outcome: Outcome
    agree: int
    disagree: int
    missing: int
    inattentive: int
    is_carried: bool
    status: Status
    answer: str  # blank where the right answer is not known

    @property
    def is_disputed(self) -> bool:
        return self.status is not Status.ACCEPTED

    @property
    def is_unsettled(self) -> bool:
        return self.status is Status.UNSETTLED

    @property
    def is_right(self) -> bool | None:
        """By the settled answer, or else by the majority."""
        if self.answer and self.is_disputed:
            return load_answer(self.field, self.answer).matches(self.shown)
        return {Outcome.ACCEPTED: True, Outcome.REJECTED: False}.get(self.outcome)


def counted_items(round_: Round) -> QuerySet[Item]:
    return Item.objects.filter(case__round=round_).exclude(outcome=Outcome.SPARE)


def is_decided() -> Q:
    """A filter on items."""
    return Q(pk__in=_with_decisions()) | Q(carried_from__in=_with_decisions())


def decided_items(round_: Round, since: datetime | None = None) -> QuerySet[Item]:
    # With the OR of `is_decided`, PostgreSQL would go through all the items.
    decided = _with_decisions(since)
    carried = Item.objects.filter(carried_from__in=decided).values("pk")
    return Item.objects.filter(of_round(round_), pk__in=decided.union(carried))


def _with_decisions(since: datetime | None = None) -> QuerySet[Item, Any]:
    """Decisions belong to the app above, so they are reached by relation."""
    which = Q(adjudications__made_at__gte=since) if since else Q(adjudications__isnull=False)
    return Item.objects.filter(which).values("pk")


def of_round(round_: Round) -> Exists:
    """A filter on a few items. With a join, SQLite would go through all the round's."""
    return Exists(SampledCase.objects.filter(pk=OuterRef("case"), round=round_))


def is_plainly_right() -> Q:
    """A filter on items: those that their own panel accepted, and that nobody has decided since.

    Most are, so a reader of a whole round need make judgements only of the others.
    """
    return Q(outcome=Outcome.ACCEPTED, carried_from=None) & ~is_decided()


def in_words_of(answer: str, *, field: Field, source: Schema, target: Schema) -> str:
    """An answer to a field of `source`, with its options as `target` names them."""
    counterpart = counterparts(source, target)[field.key]
    return answer and counterpart.carry(load_answer(field, answer)).answer


def judgements_of(items: QuerySet[Item]) -> Iterator[Judgement]:
    """In the order of `items`, in a few queries for each batch."""
    schema_of = cache(lambda version: SchemaVersion.objects.get(pk=version).schema)

    @cache
    def shown(version: int, key: str, text: str, state: str) -> tuple[Schema, Field, Content]:
        field = (schema := schema_of(version)).by_key[key]
        return schema, field, load(field, text, state)

    def judged(rows: list[Any]) -> Iterator[Judgement]:
        """By their own verdicts and decisions, of which a carried item has none."""
        proposals = _proposals([item for item, *_, has_proposals in rows if has_proposals])
        for item, origin, case, version, key, text, state, outcome, *votes, decision, _ in rows:
            schema, field, content = shown(version, key, text, state)
            agree, disagree, missing, inattentive = votes
            if decision is not None:
                status, answer = Status.of_decision(decision), decision
            elif outcome == Outcome.ACCEPTED and origin is None:
                status, answer = Status.ACCEPTED, content.answer
            else:
                answer = _majoritys_proposal(field, proposals[item], agree + disagree + missing)
                status = Status.PROPOSED if answer else Status.UNSETTLED
            yield Judgement(
                *(item, case, schema, field, content, Outcome(outcome)),
                *(agree, disagree, missing, inattentive),
                is_carried=origin is not None,
                status=status,
                answer=answer,
            )

    for rows in batches(_rows(items).iterator(2000)):
        origins = {item: origin for item, origin, *_ in rows if origin}
        earlier = list(_rows(Item.objects.filter(pk__in=origins.values()))) if origins else []
        by_item = {one.item_id: one for one in judged(earlier)}
        for one in judged(rows):
            yield _following(one, by_item[origins[one.item_id]]) if one.is_carried else one


def judgements_among(items: Iterable[int]) -> Iterator[Judgement]:
    """By primary key, and in no order."""
    for some in batches(items):
        yield from judgements_of(Item.objects.filter(pk__in=some))


def _rows(items: QuerySet[Item]) -> QuerySet[Item, Any]:
    decided = Item.objects.filter(pk=OuterRef("pk"), adjudications__isnull=False)
    in_force = decided.order_by("-adjudications__revision").values("adjudications__answer")[:1]
    has_proposals = Exists(_proposing().filter(item=OuterRef("pk")))
    return items.values_list(
        *("pk", "carried_from", "case__run_case__case", "case__round__run__schema_version"),
        *SHOWN,
        *("outcome", "agree", "disagree", "missing", "inattentive"),
        Subquery(in_force),
        Case(When(outcome=Outcome.REJECTED, then=has_proposals), default=False),
    )


def _proposing() -> QuerySet[Verdict]:
    return Verdict.objects.filter(assignment__is_withdrawn=False).exclude(proposed="")


def _proposals(items: list[int]) -> defaultdict[int, list[str]]:
    proposals = defaultdict(list)
    if items:
        for item, proposed in _proposing().filter(item__in=items).values_list("item", "proposed"):
            proposals[item].append(proposed)
    return proposals


def _majoritys_proposal(field: Field, proposals: list[str], panel: int) -> str:
    contents = [load_answer(field, proposal) for proposal in sorted(proposals)]
    return next((one.answer for one in contents if sum(map(one.matches, contents)) > panel / 2), "")


def _following(carried: Judgement, origin: Judgement) -> Judgement:
    is_scored = carried.outcome is Outcome.SCORED
    if origin.status is Status.ACCEPTED and not is_scored:
        return replace(carried, status=Status.ACCEPTED, answer=carried.shown.answer)
    by_the_panel = origin.status in (Status.ACCEPTED, Status.PROPOSED)
    return replace(
        carried,
        status=Status.CARRIED if is_scored and by_the_panel else origin.status,
        answer=in_words_of(
            origin.answer, field=origin.field, source=origin.schema, target=carried.schema
        ),
    )
