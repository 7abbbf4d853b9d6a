"""From a closed round to its reference."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from django.db.models import QuerySet
from django.utils import timezone

from extraction.values import State, load
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.references.manifest import Origin
from reviewapp.references.models import Answer, NewAnswer, Reference
from reviewapp.references.standings import count_standings, is_disputed, items_of
from reviewapp.references.versions import add_version, name_set
from reviewapp.reviews.judgements import SHOWN, Judgement, Status, decided_items, judgements_of
from reviewapp.reviews.models import Item, Round
from reviewapp.runs.keeping import DECISIONS, kept, was_erased_from
from reviewapp.studies.long_writes import (
    begin_writing,
    long_write,
    publish,
)
from reviewapp.studies.permissions import require


@dataclass(frozen=True)
class Draft:
    """The reference as it would be frozen now."""

    actor: Actor
    round: Round
    items: QuerySet[Item]
    versions: list[Reference]  # those frozen so far, newest first

    @cached_property
    def counts(self) -> dict[str, int]:
        """By status."""
        counts = count_standings(actor=self.actor, round_=self.round).counts
        total = kept(self.round.study_id, ("counted items", self.round.pk), self.items.count)
        counts[Status.ACCEPTED] += total - counts.total()
        return {status: counts[status] for status in Answer.Status.values}

    @cached_property
    def disputes(self) -> list[Judgement]:
        return list(judgements_of(self.items.filter(is_disputed()).order_by()))

    @property
    def answers(self) -> Iterator[NewAnswer]:
        disputed = {one.item_id: (one.answer, one.status.value) for one in self.disputes}
        fields = self.round.run.schema_version.schema.by_key

        @cache
        def shown(key: str, text: str, state: str) -> tuple[str, bool]:
            content = load(fields[key], text, state)
            return content.answer, content.state is State.UNREADABLE

        accepted = Status.ACCEPTED.value
        rows = self.items.values_list(
            "pk", "case__run_case__case", *SHOWN, "agree", "disagree", "missing"
        )
        for item, case, key, text, state, agree, disagree, missing in rows:
            reviewed, is_unreadable = shown(key, text, state)
            value, status = disputed.get(item, (reviewed, accepted))
            yield NewAnswer(
                case, key, value, status, reviewed, is_unreadable, agree, disagree, missing
            )

    @cached_property
    def is_frozen(self) -> bool:
        if not self.versions:
            return False
        latest = self.versions[0]
        return kept(latest.study_id, ("is frozen", latest.pk), self._is_latest, also=DECISIONS)

    def _is_latest(self) -> bool:
        """Only a decision or an erasure changes a closed round, and never its tallies."""
        latest = self.versions[0]
        if not (
            decided_items(self.round, since=latest.frozen_at).exists()
            or was_erased_from(latest.study_id, since=latest.frozen_at)
        ):
            return True
        if latest.answers.count() != self.items.count():
            return False
        frozen = latest.answers.exclude(status=Answer.Status.ACCEPTED)
        return set(frozen.values_list("case", "field", "status", "value")) == {
            (one.case_id, one.field.key, one.status.value, one.answer) for one in self.disputes
        }

    @property
    def total(self) -> int:
        return sum(self.counts.values())


def draft_reference(*, actor: Actor, round_: Round) -> Draft:
    return Draft(
        actor,
        round_,
        items_of(actor=actor, round_=round_),
        list(round_.references.order_by("-version")),
    )


@long_write
def freeze_reference(
    *, actor: Actor, round_: Round, name: str = "", even_if_untrusted: bool = False
) -> Reference:
    """The round's reference. If its answers have not changed, that is the one already frozen.

    The first version names the set, after the round unless `name` is given. It enters the dataset,
    but that of a panel which cannot be trusted only if someone has chosen so.
    """
    require(actor, Permission.MANAGE, round_.study)
    began = timezone.now()  # it has every decision made by then, and others can be made meanwhile
    begin_writing(round_.study)
    draft = draft_reference(actor=actor, round_=round_)
    if not draft.is_frozen and (unsettled := sum(one.is_unsettled for one in draft.disputes)):
        raise Refused(
            f"“{round_}” cannot be frozen while values are in dispute: {unsettled:,} left. "
            "Settle or exclude each of them on the round's page of disputes."
        )
    reference = Reference(
        study=round_.study,
        kind=Reference.Kind.REVIEW,
        schema_version=round_.run.schema_version,
        round=round_,
        origin=_origin(round_).model_dump(mode="json"),
    )
    named = draft.versions[0].name if draft.versions else ""
    name_set(reference, name or named or round_.name)
    if named and named != reference.name:
        raise Refused(f"The reference of “{round_}” is named “{named}”, and keeps that name.")
    if draft.is_frozen:
        return draft.versions[0]
    add_version(reference, list(draft.answers))
    reference.frozen_at = began
    publish(reference)
    is_in_use = round_.references.filter(adoptions__isnull=False, adoptions__undone_at=None)
    if even_if_untrusted or not round_.cannot_be_trusted or is_in_use.exists():
        reference.adoptions.create(field_keys=reference.field_keys, is_automatic=True)
    record(
        actor, "reference.freeze", round_.study_id, reference=reference.pk, digest=reference.digest
    )
    return reference


def _origin(round_: Round) -> Origin:
    run = round_.run
    return Origin(
        model=run.model,
        model_digest=run.model_digest,
        panel=round_.panel.count(),
        sample=round_.method.label if round_.method else "",
        is_synthetic=round_.study.is_synthetic,
        cannot_be_trusted=round_.cannot_be_trusted,
    )
