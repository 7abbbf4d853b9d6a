"""A study's edits, each with what has become of it."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from django.db.models import QuerySet

from extraction.schema.lineage import counterparts
from extraction.values import Content
from reviewapp.bulk import batches
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.models import Edit
from reviewapp.datasets.snapshots import CASES_AT_ONCE
from reviewapp.datasets.values import edits_in_force
from reviewapp.studies.models import Study


class Fate(StrEnum):
    IN_FORCE = "in_force"
    REPLACED = "replaced"  # by a later edit
    UNDONE = "undone"
    FIELD_GONE = "field_gone"


class Listed(NamedTuple):
    """`key` and `content` are in the present schema's words, if that still has the field."""

    edit: Edit
    key: str
    content: Content
    fate: Fate


def edits_of(study: Study) -> QuerySet[Edit]:
    """Oldest first. An undoing shows as the fate of the edit that it undid."""
    edits = study.edits.filter(undoes=None).select_related("case", "author", "undoing")
    return edits.prefetch_related("schema_version")


def with_fates(dataset: Dataset, edits: Iterable[Edit]) -> Iterator[Listed]:
    renamed = cache(lambda version: counterparts(version.schema, dataset.schema))
    for chunk in batches(edits, CASES_AT_ONCE):
        standing = edits_in_force(dataset, {edit.case_id for edit in chunk})
        last = {(edit.case_id, key): edit for key, edit, _ in standing}
        for edit in chunk:
            counterpart = renamed(edit.schema_version).get(edit.key)
            if counterpart is None:
                yield Listed(edit, edit.key, edit.content, Fate.FIELD_GONE)
                continue
            key = counterpart.field.key
            fate = Fate.UNDONE if hasattr(edit, "undoing") else Fate.REPLACED
            if last.get((edit.case_id, key)) == edit:
                fate = Fate.IN_FORCE
            yield Listed(edit, key, counterpart.carry(edit.content), fate)
