"""Things that a patient can have several of, each with its dates: recurrences, or treatments."""

import datetime
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Self

from extraction.text.words import fold
from extraction.values.content import Content
from extraction.values.dates import PartialDate
from extraction.values.worded import LIST_SEPARATOR

NO_RECORDS = "none"
UNSPECIFIED = "unspecified"
_JOINER = " + "
_STORED = re.compile(r"(?P<what>.*?)(?: \((?P<start>[\d-]*) ?(?:to (?P<end>[\d-]+))?\))?")


@dataclass(frozen=True, slots=True)
class Record:
    """Stored as `lung (2021-03-10)`, or `carboplatin + paclitaxel (2021-03 to 2021-07-02)`."""

    # A site, or the drugs of a regimen. Empty if the reports do not say.
    terms: tuple[str, ...]
    start: PartialDate | None = None
    end: PartialDate | None = None

    @classmethod
    def load(cls, stored: str) -> Self:
        parts = _STORED.fullmatch(stored)
        what, *dates = parts.groups() if parts else (stored,)
        terms = () if what == UNSPECIFIED else tuple(what.split(_JOINER))
        return cls(terms, *(PartialDate.load(date) if date else None for date in dates))

    @property
    def what(self) -> str:
        return _JOINER.join(self.terms) or UNSPECIFIED

    @property
    def stored(self) -> str:
        start = self.start.stored if self.start else ""
        dates = f"{start} to {self.end.stored}".strip() if self.end else start
        return f"{self.what} ({dates})" if dates else self.what

    @property
    def subject(self) -> frozenset[str]:
        """Equal for two of the same thing, whenever they were."""
        return frozenset(map(fold, self.terms))

    @property
    def identity(self) -> Hashable:
        return self.subject, self.start, self.end

    def allows(self, other: "Record") -> bool:
        """Whether the other says all that this one does, and is perhaps more exact."""
        dates = [(self.start, other.start), (self.end, other.end)]
        return (not self.terms or self.subject == other.subject) and all(
            not own or (its and own.holds(its)) for own, its in dates
        )


@dataclass(frozen=True, slots=True)
class Records(Content):
    """Without any, it says that the reports deny them."""

    records: tuple[Record, ...]

    @classmethod
    def of(cls, records: Iterable[Record]) -> Self:
        """Each once, in order of date, with the undated ones last."""
        distinct = {record.identity: record for record in records}
        return cls(tuple(sorted(distinct.values(), key=_place)))

    @classmethod
    def load(cls, stored: str) -> Self:
        listed = () if stored == NO_RECORDS else stored.split(LIST_SEPARATOR)
        return cls(tuple(map(Record.load, listed)))

    @property
    def stored(self) -> str:
        return LIST_SEPARATOR.join(record.stored for record in self.records) or NO_RECORDS

    @property
    def identity(self) -> Hashable:
        return frozenset(record.identity for record in self.records)

    def matches(self, other: Content, *, in_part: bool = False) -> bool:
        if in_part and isinstance(other, Records):
            return len(self.records) == len(other.records) == self.count_in(other)
        return self.identity == other.identity

    def count_in(self, other: "Records") -> int:
        """How many of these the other has too. Each of its own can stand for only one."""
        left = list(other.records)
        for record in sorted(self.records, key=lambda record: -len(record.stored)):
            if found := next(filter(record.allows, left), None):
                left.remove(found)
        return len(other.records) - len(left)


def _place(record: Record) -> tuple[datetime.date, str]:
    date = record.start or record.end
    return date.first if date else datetime.date.max, record.stored
