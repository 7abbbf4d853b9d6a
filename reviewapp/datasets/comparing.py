"""What differs between two versions of a dataset, or a version and now, through any renames."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from extraction.fields import Field
from extraction.schema.lineage import counterparts
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.differences import differences
from reviewapp.datasets.snapshots import Current, Entry, Snapshot
from reviewapp.files.writing import Cell, Table

COLUMNS = [
    *("case_id", "field", "change", "before", "after"),
    *("source_before", "source_after", "given_by_before", "given_by_after"),
]


class Change(NamedTuple):
    """A value that is new has no `before`, and one that has gone no `after`."""

    case: int
    case_id: str
    field: Field
    before: Entry | None
    after: Entry | None

    @property
    def kind(self) -> str:
        if self.before is None or self.after is None:
            return "added" if self.after else "removed"
        return "source" if self.before.content == self.after.content else "value"


def changes_between(older: Snapshot, newer: Snapshot) -> Iterator[Change]:
    """By case: the values whose content or kind of source differs, in the newer's names."""
    renamed = counterparts(older.dataset.schema, newer.dataset.schema)
    dropped = [field for field in older.fields if field.key not in renamed]
    fields, ids = newer.dataset.schema.fields, older.ids | newer.ids
    for old, new in zip(older.records(ids), newer.records(ids), strict=True):
        carried = {
            renamed[key].field.key: Entry(renamed[key].carry(entry.content), *entry[1:])
            for key, entry in old.entries.items()
            if key in renamed
        }
        for field in fields:
            before, after = carried.get(field.key), new.entries.get(field.key)
            if _compared(before) != _compared(after):
                yield Change(new.case, new.case_id, field, before, after)
        for field in dropped:
            if before := old.entries.get(field.key):
                yield Change(old.case, old.case_id, field, before, None)


def changes_in_shape(older: Snapshot, newer: Snapshot) -> Iterator[str]:
    """In sentences: what a list of values that differ does not show."""
    renamed = counterparts(older.dataset.schema, newer.dataset.schema)
    if older.dataset.schema_version != newer.dataset.schema_version:
        first, second = older.dataset.schema_version.number, newer.dataset.schema_version.number
        yield f"The schema went from version {first} to version {second}."
    for field in older.fields:
        if (counterpart := renamed.get(field.key)) and counterpart.field.key != field.key:
            yield f"The field {field.key} became {counterpart.field.key}."
    if added := len(newer.ids.keys() - older.ids.keys()):
        yield f"Cases added: {added:,}."
    if removed := len(older.ids.keys() - newer.ids.keys()):
        yield f"Cases removed: {removed:,}."


def changes_by_adoption(before: Dataset, after: Dataset) -> Iterator[Change]:
    """By field: the values whose content differs."""
    ids = dict(after.study.cases.values_list("pk", "identifier"))
    entry_of = Current(after).entry_of
    places = {key: place for place, key in enumerate(after.schema.by_key)}
    by_field = sorted(differences(before, after), key=lambda one: places[one.field.key])
    for case, field, old, new in by_field:
        yield Change(case, ids[case], field, old and entry_of(old), new and entry_of(new))


def table_of(changes: Iterable[Change]) -> Table:
    return Table(COLUMNS, map(_row, changes))


def _compared(entry: Entry | None) -> object:
    return entry and (entry.content, entry.origin, entry.part_origins)


def _row(change: Change) -> list[Cell]:
    sides = (change.before, change.after)
    return [
        *(change.case_id, change.field.key, change.kind),
        *(side and side.content.answer for side in sides),
        *(side and (side.part_origins or side.origin.value) for side in sides),
        *(side and side.given_by for side in sides),
    ]
