"""From a closed round to its reference."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from django.db import transaction

from extraction.values import State
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.references.manifest import Origin
from reviewapp.references.models import Answer, Reference
from reviewapp.references.standings import standings_of
from reviewapp.references.versions import add_version, holds, name_set
from reviewapp.reviews.models import Round
from reviewapp.studies.operations import lock
from reviewapp.studies.permissions import require


@dataclass(frozen=True)
class Draft:
    """The reference as it would be frozen now."""

    answers: list[Answer]
    versions: list[Reference]  # those frozen so far, newest first

    @cached_property
    def is_frozen(self) -> bool:
        return bool(self.versions) and holds(self.versions[0], self.answers)

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(answer.status for answer in self.answers)
        return {status: counts[status] for status in Answer.Status.values}

    @property
    def disputed(self) -> int:
        return len(self.answers) - self.counts[Answer.Status.ACCEPTED]


def draft_reference(*, actor: Actor, round_: Round) -> Draft:
    answers = [
        Answer(
            case=standing.case,
            field=standing.field.key,
            value=standing.answer,
            status=standing.status.value,
            reviewed_value=standing.item.shown.answer,
            is_unreadable=standing.item.shown.state == State.UNREADABLE,
            agree=standing.agree,
            disagree=standing.disagree,
            missing=standing.missing,
        )
        for standing in standings_of(actor=actor, round_=round_)
    ]
    return Draft(answers, list(round_.references.order_by("-version")))


@transaction.atomic
def freeze_reference(*, actor: Actor, round_: Round, name: str = "") -> Reference:
    """The round's reference. If its answers have not changed, that is the one already frozen.

    It enters the dataset. The first version names the set, after the round unless `name` is given.
    """
    require(actor, Permission.MANAGE, round_.study)
    lock(round_.study)
    draft = draft_reference(actor=actor, round_=round_)
    if unsettled := draft.counts[Answer.Status.UNSETTLED]:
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
    add_version(reference, draft.answers)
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
    )
