"""A date that is no more exact than it was written."""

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

    @property
    def stored(self) -> str:
        """ISO 8601."""
        return "-".join(f"{part:02}" for part in (self.year, self.month, self.day) if part)
