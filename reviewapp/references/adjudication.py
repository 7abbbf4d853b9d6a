"""Settling the values that a panel rejected or gave no majority, or that someone disagreed with."""

from django.db import transaction
from django.db.models import Q, QuerySet

from reviewapp.access.actors import Actor
from reviewapp.access.models import User
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.references.models import Adjudication
from reviewapp.references.standings import Standing, can_be_settled, items_of, standings_of
from reviewapp.reviews.answers import canonical_answer, storable
from reviewapp.reviews.judgements import in_words_of
from reviewapp.reviews.models import Item, Round
from reviewapp.studies.operations import lock
from reviewapp.studies.permissions import require


def disputes_of(*, actor: Actor, round_: Round) -> list[Standing]:
    """Settled or not, by case id and then in the schema's order."""
    return standings_of(items_of(actor=actor, round_=round_).filter(can_be_settled()))


def decisions_on(round_: Round) -> QuerySet[Adjudication]:
    """Those on carried values are stored with the round that first judged them."""
    origins = Item.objects.filter(case__round=round_).exclude(carried_from=None)
    return Adjudication.objects.filter(
        Q(item__case__round=round_) | Q(item__in=origins.values("carried_from"))
    )


@transaction.atomic
def settle(
    *, actor: Actor, item: Item, answer: str, revision: int, reason: str = ""
) -> Adjudication:
    """`revision` counts the decisions on the item that the adjudicator was looking at."""
    dispute = _begin(actor, item)
    if not (answer := canonical_answer(dispute.field, answer)):
        raise Refused("Give the right answer, which may be Not inferred, or exclude the value.")
    return _decide(actor, dispute, answer, reason, revision)


@transaction.atomic
def exclude(*, actor: Actor, item: Item, reason: str, revision: int) -> Adjudication:
    """Leave the value without an answer, so that no model is scored on it."""
    dispute = _begin(actor, item)
    if not reason.strip():
        raise Refused("Say why this value has no right answer.")
    return _decide(actor, dispute, "", reason, revision)


def _begin(actor: Actor, item: Item) -> Standing:
    round_ = Round.objects.get(cases=item.case_id)
    require(actor, Permission.MANAGE, round_.study)
    lock(round_.study, overtakes=False)
    items = items_of(actor=actor, round_=round_).filter(can_be_settled(), pk=item.pk)
    if disputes := standings_of(items):
        return disputes[0]
    raise Refused("Nobody disagreed with this value, so there is nothing to settle.")


def _decide(
    actor: Actor, dispute: Standing, answer: str, reason: str, revision: int
) -> Adjudication:
    reason = storable(reason, "A reason")
    if dispute.history and (dispute.answer, dispute.history[0].reason) == (answer, reason):
        return dispute.history[0]  # a replayed request
    if revision != dispute.revision:
        raise Refused(
            "This value was decided from another page in the meantime, so yours was not saved. "
            "Read that decision, then make yours again if it still stands."
        )
    if origin := dispute.item.carried_from:  # so that every round which shares it follows
        then = origin.case.round.run.schema_version.schema
        answer = in_words_of(answer, field=dispute.field, source=dispute.schema, target=then)
    decision = (origin or dispute.item).adjudications.create(
        revision=revision + 1,
        answer=answer,
        reason=reason,
        adjudicator=actor if isinstance(actor, User) else None,
    )
    record(actor, "value.adjudicate", dispute.case.study_id, adjudication=decision.pk)
    return decision
