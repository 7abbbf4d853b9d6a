"""Where the values of a closed round stand. Only those that are asked for are loaded."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from django.db.models import Case as Switch
from django.db.models import F, Q, QuerySet, When

from reviewapp.access.actors import Actor
from reviewapp.references.models import Adjudication, Answer
from reviewapp.reviews.judgements import (
    Judgement,
    Status,
    counted_items,
    in_words_of,
    is_decided,
    judgements_among,
    judgements_of,
    of_round,
)
from reviewapp.reviews.models import Item, Outcome, Round, Verdict
from reviewapp.reviews.visibility import require_figures
from reviewapp.runs.keeping import kept
from reviewapp.studies.models import Case


class Objection(NamedTuple):
    """What came with a Disagree. Nothing in it, or in the order of several, says whose it is."""

    proposed: str
    cause: str
    comment: str


@dataclass(frozen=True, kw_only=True)
class Standing(Judgement):
    """With all that an adjudicator is shown."""

    item: Item
    objections: list[Objection]
    history: list[Adjudication]  # newest first

    @property
    def case(self) -> Case:
        return self.item.case.run_case.case

    @property
    def revision(self) -> int:
        return len(self.history)

    @property
    def status_label(self) -> str:
        return Answer.Status(self.status).label


@dataclass(frozen=True)
class Standings:
    """A whole round, by the status of each value that was doubted."""

    # By primary key: the items that `can_be_settled` lets through. All others are accepted.
    doubted: dict[int, Status]

    @property
    def counts(self) -> Counter[str]:
        return Counter(self.doubted.values())

    @property
    def unsettled(self) -> list[int]:
        return [item for item, status in self.doubted.items() if status is Status.UNSETTLED]


def items_of(*, actor: Actor, round_: Round, by_field: bool = False) -> QuerySet[Item]:
    """By case id and then in the schema's order, or the other way about."""
    require_figures(actor, round_)
    keys = [field.key for field in round_.run.fields]
    place = Switch(*(When(value__field=key, then=number) for number, key in enumerate(keys)))
    order = ["case__run_case__case__identifier", place]
    return counted_items(round_).order_by(*(reversed(order) if by_field else order))


def is_disputed() -> Q:
    """A filter on items: those whose answer is not simply the accepted value."""
    return ~Q(outcome=Outcome.ACCEPTED) | is_decided()


def can_be_settled() -> Q:
    """A filter on items: the disputes, and the accepted values that someone disagreed with."""
    return _is_doubted() | is_decided()


def _is_doubted() -> Q:
    return ~Q(outcome=Outcome.ACCEPTED) | Q(disagree__gt=0)


def count_standings(*, actor: Actor, round_: Round) -> Standings:
    items = items_of(actor=actor, round_=round_).order_by()
    decided = _decided(round_)
    undecided = partial(_undecided, items.filter(_is_doubted()), decided)
    # Only a decision changes a closed round, so those are laid over what is kept.
    return Standings(kept(round_.study_id, ("doubted", round_.pk), undecided) | decided)


def _undecided(items: QuerySet[Item], decided: Container[int]) -> dict[int, Status]:
    """By item. One that its own panel accepted is accepted, and only the others need judging."""
    statuses: dict[int, Status] = {}
    to_judge = []
    for item, outcome, carried_from in items.values_list("pk", "outcome", "carried_from"):
        if item in decided:
            continue
        if outcome == Outcome.ACCEPTED and carried_from is None:
            statuses[item] = Status.ACCEPTED
        else:
            to_judge.append(item)
    return statuses | {one.item_id: one.status for one in judgements_among(to_judge)}


def _decided(round_: Round) -> dict[int, Status]:
    """By item. It starts from the decisions, which are far fewer."""
    decisions = Adjudication.objects.order_by("revision")  # so that the one in force is kept
    decided = {}
    for path in ("item", "item__carried_to"):
        rows = decisions.annotate(key=F(path), case=F(f"{path}__case")).filter(of_round(round_))
        for item, answer in rows.values_list("key", "answer"):
            decided[item] = Status.of_decision(answer)
    return decided


def standings_among(keys: Sequence[int]) -> list[Standing]:
    """Of a page of `items_of`, in the keys' order. Naming the round would have all of it read."""
    found = standings_of(Item.objects.filter(pk__in=keys))
    return sorted(found, key=lambda standing: keys.index(standing.item_id))


def standings_of(items: QuerySet[Item]) -> list[Standing]:
    """Of some of `items_of`, in their order."""
    judgements = list(judgements_of(items))
    loaded = Item.objects.select_related(
        "value", "correction", "case__run_case__case", "carried_from__case__round"
    ).in_bulk([judgement.item_id for judgement in judgements])
    origins = [item.carried_from_id or item.pk for item in loaded.values()]
    objections, history = defaultdict(list), defaultdict(list)
    against = Verdict.objects.filter(item__in=origins, agrees=False, assignment__is_withdrawn=False)
    for verdict in against:
        cause = verdict.get_cause_display().capitalize()
        objections[verdict.item_id].append(Objection(verdict.proposed, cause, verdict.comment))
    for decision in Adjudication.objects.filter(item__in=origins).select_related("adjudicator"):
        history[decision.item_id].append(decision)

    def standing(judgement: Judgement) -> Standing:
        item = loaded[judgement.item_id]
        origin = item.carried_from_id or item.pk
        # Objections to another value say nothing of this one.
        said = [] if judgement.outcome is Outcome.SCORED else sorted(objections[origin])
        if item.carried_from and (said or history[origin]):
            then = item.carried_from.case.round.run.schema_version.schema
            field = then.by_key[item.carried_from.value.field]

            def reworded(answer: str) -> str:
                return in_words_of(answer, field=field, source=then, target=judgement.schema)

            said = [one._replace(proposed=reworded(one.proposed)) for one in said]
            for decision in history[origin]:
                decision.answer = reworded(decision.answer)
        return Standing(**vars(judgement), item=item, objections=said, history=history[origin])

    return list(map(standing, judgements))
