"""A date that is no more exact than it was written."""

import datetime
from calendar import monthrange
from dataclasses import dataclass
from typing import Self

from extraction.values.content import Content


@dataclass(frozen=True, slots=True)
class PartialDate(Content):
    year: int
    month: int | None = None
    day: int | None = None

    @classmethod
    def load(cls, stored: str) -> Self:
        return cls(*map(int, stored.split("-")))

    @classmethod
    def of(cls, date: datetime.date) -> Self:
        return cls(date.year, date.month, date.day)

    @property
    def stored(self) -> str:
        """ISO 8601."""
        return "-".join(f"{part:02}" for part in (self.year, self.month, self.day) if part)

    @property
    def first(self) -> datetime.date:
        """The earliest day that it could be."""
        return datetime.date(self.year, self.month or 1, self.day or 1)

    @property
    def last(self) -> datetime.date:
        month = self.month or 12
        return datetime.date(self.year, month, self.day or monthrange(self.year, month)[1])

    def middle(self, known_by: datetime.date | None = None) -> datetime.date:
        """The one day that stands for it. It had come to pass by the day that it was `known_by`."""
        last = max(self.first, min(self.last, known_by or self.last))
        return self.first + (last - self.first) // 2

    def holds(self, other: "PartialDate") -> bool:
        """As a month holds each of its days, and itself."""
        return self.first <= other.first and other.last <= self.last
