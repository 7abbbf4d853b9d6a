"""What an adoption, or its undoing, would do to the dataset."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from extraction.fields import Field
from reviewapp.datasets.adopting import Source
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.differences import Difference, differences
from reviewapp.datasets.wording import cases_moved, certificates_lost
from reviewapp.references.models import Reference
from reviewapp.studies.models import Case
from reviewapp.web.datasets.sources import edits_by_field

EXAMPLES = 3


@dataclass
class FieldChanges:
    field: Field
    changed: int = 0
    new: int = 0
    lost: int = 0
    examples: tuple[Difference, ...] = ()

    def add(self, difference: Difference) -> None:
        self.new += difference.before is None
        self.lost += difference.after is None
        self.changed += bool(difference.before and difference.after)
        if len(self.examples) < EXAMPLES:
            self.examples += (difference,)


@dataclass(frozen=True)
class Preview:
    before: Dataset
    after: Dataset

    @cached_property
    def fields(self) -> list[FieldChanges]:
        by_key = {field.key: FieldChanges(field) for field in self.after.schema.fields}
        for difference in differences(self.before, self.after):
            by_key[difference.field.key].add(difference)
        return [changes for changes in by_key.values() if changes.examples]

    @property
    def totals(self) -> dict[str, int]:
        kinds = ("changed", "new", "lost")
        return {kind: sum(getattr(changes, kind) for changes in self.fields) for kind in kinds}

    @cached_property
    def example_cases(self) -> dict[int, Case]:
        shown = {example.case for changes in self.fields for example in changes.examples}
        return self.before.study.cases.in_bulk(shown)

    @property
    def rows(self) -> list[tuple[FieldChanges, list[tuple[Case, Difference]]]]:
        cases = self.example_cases
        return [
            (changes, [(cases[one.case], one) for one in changes.examples if one.case in cases])
            for changes in self.fields
        ]

    @property
    def cautions(self) -> list[str]:
        return certificates_lost(self.before, self.after) + cases_moved(self.before, self.after)

    @property
    def is_idle(self) -> bool:
        """The sources would stay as they are."""
        return self.before.shares == self.after.shares

    @property
    def stamp(self) -> str:
        """Says which preview a person agreed to. A run that reads on does not outdate it."""
        sources = [
            [(share.source._meta.label, share.source.pk, share.field_keys) for share in shares]
            for shares in (self.before.shares, self.after.shares)
        ]
        return hashlib.sha256(repr((self.after.schema_version.pk, sources)).encode()).hexdigest()

    def outranking(self, source: Source, keys: Collection[str]) -> list[Reference]:
        """The references whose answers to these fields would stand in place of the source's."""
        above = []
        for share in reversed(self.after.references):
            if share.source == source:
                break
            if not share.keys_in(self.after.schema).isdisjoint(keys):
                above.append(share.source)
        return above

    def edits_of(self, keys: Collection[str]) -> int:
        edits = edits_by_field(self.after)
        return sum(edits[key] for key in keys)
