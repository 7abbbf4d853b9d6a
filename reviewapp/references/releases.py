"""Free text stays out of a reference's exports until a coordinator has read and released it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction

from extraction.fields import Field
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.bulk import insert, listed
from reviewapp.errors import Refused
from reviewapp.references.answers import refuse_if_withdrawn
from reviewapp.references.digest import seal_of
from reviewapp.references.models import Reference, Release
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.studies.operations import lock

KEY_LENGTH = 16


class Use(NamedTuple):
    case_id: int
    seal: str


@dataclass(frozen=True)
class FreeText:
    """One wording of one field, however many answers have it, so that it is read only once."""

    field: Field
    text: str
    uses: list[Use]
    is_released: bool

    @property
    def key(self) -> str:
        """Made from the text, so a page that is out of date cannot release another."""
        return self.uses[0].seal[:KEY_LENGTH]

    @property
    def case_ids(self) -> set[int]:
        return {use.case_id for use in self.uses}


def free_texts(*, actor: Actor, reference: Reference) -> list[FreeText]:
    """In the schema's order. Whoever shows them records the reading."""
    require_off_panel(actor, Permission.READ, reference.study)
    refuse_if_withdrawn(reference)
    uses: dict[str, dict[str, list[Use]]] = defaultdict(lambda: defaultdict(list))
    for answer in reference.answers.exclude(salts={}).iterator():
        for column in sorted(answer.salts):
            use = Use(answer.case_id, seal_of(answer, column))
            uses[answer.field][getattr(answer, column)].append(use)
    released = set(_released(reference))
    return [
        FreeText(field, text, its_uses, released.issuperset(its_uses))
        for field in reference.fields
        for text, its_uses in uses[field.key].items()
    ]


def decide_texts(
    *,
    actor: Actor,
    reference: Reference,
    release: Collection[str] = (),
    withhold: Collection[str] = (),
) -> None:
    """By their keys. A decision holds in every version of the set that has the same text."""
    require_off_panel(actor, Permission.MANAGE, reference.study)
    texts = {text.key: text for text in free_texts(actor=actor, reference=reference)}
    if unknown := [key for key in [*release, *withhold] if key not in texts]:
        raise Refused(f"“{reference}” has no free text with the key {unknown[0][:40]}.")
    if both := set(release) & set(withhold):
        raise Refused(f"The text {min(both)} cannot be both released and withheld.")

    going = [texts[key] for key in set(release) if not texts[key].is_released]
    staying = [texts[key] for key in set(withhold)]
    with transaction.atomic():
        lock(reference.study, overtakes=False)
        reference.refresh_from_db(fields=["withdrawn_at"])  # a case can have been erased since
        refuse_if_withdrawn(reference)
        released = _released(reference)
        insert(Release, sorted(_uses(going) - released.keys()))
        withheld = listed(released[use] for use in _uses(staying) & released.keys())
        Release.objects.filter(pk__in=withheld).delete()
        for action, decided in [("reference.release", going), ("reference.withhold", staying)]:
            if decided:
                detail = {"reference": reference.pk, "texts": len(decided)}
                record(actor, action, reference.study_id, **detail)


def _released(reference: Reference) -> dict[Use, int]:
    """The primary key of each release in its study."""
    releases = Release.objects.filter(case__study=reference.study)
    return {Use(case, seal): pk for pk, case, seal in releases.values_list("pk", "case", "seal")}


def _uses(texts: list[FreeText]) -> set[Use]:
    return {use for text in texts for use in text.uses}
