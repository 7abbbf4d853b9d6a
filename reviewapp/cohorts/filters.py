"""Narrowing a cohort. A case must meet every condition."""

from collections.abc import Sequence

from django.db import transaction
from pydantic import BaseModel, ConfigDict

from extraction.text.words import fold
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.cohorts.models import Filter
from reviewapp.names import new_name
from reviewapp.studies.models import Study
from reviewapp.studies.operations import lock
from reviewapp.studies.permissions import require


class Condition(BaseModel):
    """Any of some levels, a range of numbers, or words in a field's value."""

    model_config = ConfigDict(frozen=True)

    on: str  # the key of a column, or with `contains` of a field
    label: str
    levels: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None
    contains: str = ""

    def __str__(self) -> str:
        if self.contains:
            return f"{self.label} mentions “{self.contains}”"
        limits = [
            f"{word} {each:g}"
            for word, each in [("from", self.low), ("up to", self.high)]
            if each is not None
        ]
        return f"{self.label}: {' or '.join(filter(None, [' '.join(limits), *self.levels]))}"

    def admits(self, cell: str | float) -> bool:
        if isinstance(cell, str):
            return fold(self.contains) in fold(cell) if self.contains else cell in self.levels
        if self.low is None and self.high is None:
            return False
        return (self.low is None or cell >= self.low) and (self.high is None or cell <= self.high)


def conditions_of(filter_: Filter | None) -> list[Condition]:
    return list(map(Condition.model_validate, filter_.conditions)) if filter_ else []


@transaction.atomic
def store_filter(
    *, actor: Actor, study: Study, conditions: Sequence[Condition], name: str = ""
) -> Filter:
    """With a name, it is saved for everyone who may read the study."""
    require(actor, Permission.READ, study)
    lock(study)
    stored = [each.model_dump(mode="json") for each in conditions]
    if not name.strip():
        same = study.filters.filter(conditions=stored).last()
        return same or study.filters.create(conditions=stored)
    saved = study.filters.create(name=new_name(name, among=study.filters.all()), conditions=stored)
    record(actor, "filter.save", study.pk, filter=saved.pk)
    return saved


@transaction.atomic
def forget_filter(*, actor: Actor, filter_: Filter) -> None:
    """Only its name goes, since analyses may have used it."""
    require(actor, Permission.READ, filter_.study)
    filter_.name = ""
    filter_.save(update_fields=["name"])
    record(actor, "filter.forget", filter_.study_id, filter=filter_.pk)
