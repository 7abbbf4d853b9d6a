"""A number in its field's unit, which a report may give only as a bound."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Self

from extraction.values.content import Content


class Bound(StrEnum):
    EXACT = ""
    MORE_THAN = ">"
    AT_LEAST = ">="
    LESS_THAN = "<"
    AT_MOST = "<="

    @property
    def is_lower(self) -> bool:
        """The true number may be greater."""
        return self.startswith(">")

    @property
    def is_upper(self) -> bool:
        return self.startswith("<")


@dataclass(frozen=True, slots=True)
class Quantity(Content):
    number: Decimal
    unit: str = ""
    bound: Bound = Bound.EXACT

    @classmethod
    def load(cls, stored: str, unit: str) -> Self:
        digits = stored.lstrip("<>=")
        return cls(Decimal(digits), unit, Bound(stored.removesuffix(digits)))

    @property
    def text(self) -> str:
        return number_text(self.number)

    @property
    def stored(self) -> str:
        return self.bound + self.text

    @property
    def shown(self) -> str:
        return f"{self.stored} {self.unit}".strip().replace(">=", "≥").replace("<=", "≤")

    @property
    def identity(self) -> Hashable:
        return self.number, self.bound

    @property
    def plain(self) -> int | float:
        """The number, as a spreadsheet or JSON takes it."""
        return int(self.number) if self.number == int(self.number) else float(self.number)

    @property
    def position(self) -> float:
        """Where it stands among numbers: "over 40" is just above 40, and so in the next band."""
        towards = {Bound.MORE_THAN: math.inf, Bound.LESS_THAN: -math.inf}
        return math.nextafter(float(self.number), towards.get(self.bound, float(self.number)))

    def allows(self, number: Decimal) -> bool:
        if self.bound.is_lower:
            return float(number) >= self.position
        if self.bound.is_upper:
            return float(number) <= self.position
        return number == self.number


def number_text(number: Decimal | int) -> str:
    """Without an exponent or a needless `.0`."""
    return f"{Decimal(number).normalize() + 0:f}"
