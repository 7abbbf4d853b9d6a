"""A dataset case by case, as it is now or as it was frozen. A few cases are read at a time."""

import json
from abc import ABC, abstractmethod
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Collate

from extraction.fields import Field
from extraction.values import Content, Stage, load
from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.bulk import among
from reviewapp.datasets.adopting import newer_runs
from reviewapp.datasets.certificates import Certificates, FieldCertificate, certificates_in
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.held import Held, Origin, Values
from reviewapp.datasets.models import Edit, Version
from reviewapp.datasets.values import read_dataset
from reviewapp.datasets.wording import provenance
from reviewapp.runs.progress import progress_of
from reviewapp.steps import in_steps
from reviewapp.studies.models import Case

CASES_AT_ONCE = 2000


class Entry(NamedTuple):
    """A value, with its source in words that outlast the source."""

    content: Content
    origin: Origin
    part_origins: str = ""
    given_by: str = ""  # the name of the run, the reference or the editor


class Record(NamedTuple):
    case: int
    case_id: str
    entries: dict[str, Entry]  # by field key, in the schema's order


class Snapshot(ABC):
    dataset: Dataset

    @property
    @abstractmethod
    def fields(self) -> list[Field]: ...

    @property
    @abstractmethod
    def cases(self) -> QuerySet[Case]: ...

    @abstractmethod
    def read(self, cases: Collection[int]) -> dict[int, dict[str, Entry]]:
        """By case, and then by field key."""

    @abstractmethod
    def notes(self) -> list[str]:
        """Sentences that whatever is made from it should carry."""

    @abstractmethod
    def certificates(self) -> Certificates: ...

    @cached_property
    def ids(self) -> dict[int, str]:
        return dict(self.cases.values_list("pk", "identifier"))

    @cached_property
    def keys(self) -> "array[int]":
        return in_order(self.cases)

    def records(self, ids: dict[int, str] | None = None) -> Iterator[Record]:
        """Of its own cases or of these, in the order of their ids, whatever the database."""
        if ids is None:
            return self.records_of(self.keys)
        ordered = _in_batches(sorted(ids, key=ids.__getitem__))
        return self._records({case: ids[case] for case in some} for some in ordered)

    def records_of(self, cases: Sequence[int]) -> Iterator[Record]:
        return self._records(with_ids(cases))

    def _records(self, batches: Iterable[dict[int, str]]) -> Iterator[Record]:
        for ids in batches:
            entries = self.read(ids)
            yield from (Record(case, ids[case], entries.get(case, {})) for case in ids)


class Current(Snapshot):
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._editor = cache(_editor)

    def __str__(self) -> str:
        return "Now"

    @property
    def fields(self) -> list[Field]:
        return self.dataset.fields

    @property
    def cases(self) -> QuerySet[Case]:
        return self.dataset.cases

    def read(self, cases: Collection[int]) -> dict[int, dict[str, Entry]]:
        return self.entries_of(read_dataset(self.dataset, cases=cases))

    def entries_of(self, values: Values) -> dict[int, dict[str, Entry]]:
        entries: dict[int, dict[str, Entry]] = defaultdict(dict)
        for field in self.fields:
            # Cases that have the same value share one object, so it is described once.
            distinct = {id(held): held for held in values[field.key].values()}
            described = {identity: self.entry_of(held) for identity, held in distinct.items()}
            for case, held in values[field.key].items():
                entries[case][field.key] = described[id(held)]
        return entries

    def entry_of(self, held: Held) -> Entry:
        giver = held.giver
        name = self._editor(giver.author_id) if isinstance(giver, Edit) else str(giver or "")
        if held.parts and not held.origin.is_settled:
            name += f"; {held.run}"
        return Entry(held.content, held.origin, held.part_origins, name)

    def notes(self) -> list[str]:
        runs = dict.fromkeys(share.source for share in self.dataset.runs)
        return provenance(self.dataset) + [
            f"Cases that “{run}” has not finished: {left:,}."
            for run in runs
            if (left := progress_of(run).left)
        ]

    def certificates(self) -> Certificates:
        return certificates_in(self.dataset)


class Frozen(Snapshot):
    def __init__(self, version: Version) -> None:
        self.version = version
        self.dataset = Dataset.from_pinned(version.study, version.pinned)

    def __str__(self) -> str:
        return str(self.version)

    @cached_property
    def fields(self) -> list[Field]:
        return self.version.fields

    @property
    def cases(self) -> QuerySet[Case]:
        is_held = Exists(self.version.cases.filter(case=OuterRef("pk")))
        return Case.objects.filter(is_held, study=self.version.study_id)

    def read(self, cases: Collection[int]) -> dict[int, dict[str, Entry]]:
        by_key = self.dataset.schema.by_key

        @cache
        def entry_of(key: str, stored: str, place: int) -> Entry:
            state, origin, parts, given_by = self.version.legend[place]
            return Entry(load(by_key[key], stored, state), Origin(origin), parts, given_by)

        return {
            case: {
                key: entry_of(key, *value)
                for key, value in zip(self.version.field_keys, json.loads(packed), strict=True)
                if value
            }
            for case, packed in self.version.cases.filter(case__in=cases).values_list(
                "case", "packed"
            )
        }

    def notes(self) -> list[str]:
        version = self.version
        said = [f"{version}, frozen on {version.frozen_at:%Y-%m-%d}, SHA-256 {version.digest}."]
        if version.withdrawn_at:
            said.append(
                f"It was withdrawn on {version.withdrawn_at:%Y-%m-%d}, when a case of it was "
                "erased. What is left no longer gives that hash."
            )
        return said + self.notes_on_sources()

    def certificates(self) -> Certificates:
        tried = [FieldCertificate(**stored) for stored in self.version.certificates]
        return Certificates(self.fields, tried, predate_erasure=bool(self.version.withdrawn_at))

    def notes_on_sources(self) -> list[str]:
        said = list(self.version.notes)
        since = newer_runs(self.dataset).filter(created_at__gt=self.version.frozen_at)
        if names := ", ".join(f"“{run}”" for run in since):
            said.append(f"Runs made since it was frozen, which are not in it: {names}.")
        return said


def in_order(cases: QuerySet[Case]) -> "array[int]":
    """Their primary keys, in eight bytes each, as Python would sort their ids."""
    by_code = Collate("identifier", "BINARY" if connection.vendor == "sqlite" else "C")
    return array("q", cases.order_by(by_code).values_list("pk", flat=True).iterator())


def with_ids(cases: Sequence[int]) -> Iterator[dict[int, str]]:
    """A batch at a time, in the order given, without any that have been erased meanwhile."""
    for some in _in_batches(cases):
        ids = dict(Case.objects.filter(among("pk", some)).values_list("pk", "identifier"))
        yield {case: ids[case] for case in some if case in ids}


def _in_batches(cases: Sequence[int]) -> Iterator[Sequence[int]]:
    for start in in_steps("Reading the cases", range(0, len(cases), CASES_AT_ONCE)):
        yield cases[start : start + CASES_AT_ONCE]


def in_a_column(content: Content) -> str:
    """A number keeps its bound. A stage is plain, to be counted, and has another column in full."""
    return content.text if isinstance(content, Stage) else content.answer


def _editor(account: int | None) -> str:
    return str(User.objects.get(pk=account)) if account else SYSTEM.get_username()
