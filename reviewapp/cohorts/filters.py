"""Narrowing a cohort. A case must meet every condition."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q
from pydantic import BaseModel, ConfigDict

from extraction.schema import Schema
from extraction.schema.cohort import GAPS
from extraction.text.words import fold
from extraction.variables.automatic import variables_of
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.cohorts.models import Filter
from reviewapp.cohorts.renames import is_of_schema
from reviewapp.errors import Refused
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
            f"{word} {limit:g}"
            for word, limit in [("from", self.low), ("up to", self.high)]
            if limit is not None
        ]
        return f"{self.label}: {' or '.join(filter(None, [' '.join(limits), *self.levels]))}"

    def admits(self, cell: str | float) -> bool:
        if isinstance(cell, str):
            return fold(self.contains) in fold(cell) if self.contains else cell in self.levels
        if self.low is None and self.high is None:
            return False
        return (self.low is None or cell >= self.low) and (self.high is None or cell <= self.high)

    def is_in_terms_of(self, schema: Schema) -> bool:
        if self.contains:
            return self.on in schema.by_key
        if variable := variables_of(schema).get(self.on):
            return set(self.levels) <= {*GAPS, *(level.label for level in variable.levels)}
        return not is_of_schema(self.on)


def conditions_of(filter_: Filter | None) -> list[Condition]:
    return list(map(Condition.model_validate, filter_.conditions)) if filter_ else []


def schema_of(filter_: Filter) -> Schema:
    """Whose names it uses. Where that is not on record, the newest that has them all."""
    if filter_.schema_version:
        return filter_.schema_version.schema
    conditions = conditions_of(filter_)
    for version in filter_.study.schema_versions.exclude(number=None).order_by("-number"):
        if all(condition.is_in_terms_of(version.schema) for condition in conditions):
            return version.schema
    return filter_.study.schema_version.schema


@transaction.atomic
def store_filter(
    *, actor: Actor, study: Study, conditions: Sequence[Condition], name: str = ""
) -> Filter:
    """With a name, it is saved for everyone who may read the study."""
    require(actor, Permission.READ, study)
    lock(study, overtakes=False)
    stored = _as_stored(study, conditions)
    if not name.strip():
        same = study.filters.filter(**stored, replaced_by=None).last()
        return same or study.filters.create(**stored)
    saved = study.filters.create(name=new_name(name, among=study.filters.all()), **stored)
    record(actor, "filter.save", study.pk, filter=saved.pk)
    return saved


@transaction.atomic
def change_filter(
    *, actor: Actor, filter_: Filter, conditions: Sequence[Condition], name: str = ""
) -> Filter:
    """Results keep the conditions that they used, and are out of date from then on."""
    study = filter_.study
    require(actor, Permission.READ, study)
    lock(study, overtakes=False)
    old = study.filters.exclude(name="").filter(pk=filter_.pk).first()
    if old is None:
        raise Refused("Someone has changed or deleted this filter meanwhile. Open it again.")
    if not conditions:
        raise Refused("A filter needs a condition. Tick a level, or delete the filter.")
    name = new_name(name.strip() or old.name, among=study.filters.exclude(pk=old.pk))
    study.filters.filter(pk=old.pk).update(name="")
    new = study.filters.create(name=name, **_as_stored(study, conditions))
    study.filters.filter(Q(pk=old.pk) | Q(replaced_by=old)).update(replaced_by=new)
    record(actor, "filter.change", study.pk, filter=new.pk)
    return new


@transaction.atomic
def forget_filter(*, actor: Actor, filter_: Filter) -> None:
    """Only its name goes, since analyses may have used it."""
    require(actor, Permission.READ, filter_.study)
    filter_.name = ""
    filter_.save(update_fields=["name"])
    record(actor, "filter.forget", filter_.study_id, filter=filter_.pk)


def _as_stored(study: Study, conditions: Sequence[Condition]) -> dict[str, Any]:
    stored = [condition.model_dump(mode="json") for condition in conditions]
    return {"conditions": stored, "schema_version": study.schema_version}
