"""One case's values as the rules see them, and what the rules make of them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from extraction.fields import Field
from extraction.values import NO_ANSWER, Basis, Flag, Quantity, Stage, State, Value, load

# The source of a flag on a value that people gave, where a rule gives another.
CONFLICT = "conflict"


@dataclass(frozen=True, slots=True)
class Correction:
    rule: str
    value: Value
    reason: str


@dataclass(frozen=True, slots=True)
class Outcome:
    corrections: Mapping[str, Correction]
    flags: Mapping[str, tuple[Flag, ...]]


@dataclass(slots=True)
class Case:
    """Holds every rule to the same limits: it touches only values that are there and not failed."""

    fields: Mapping[str, Field]
    values: Mapping[str, Value]
    imported: bool = False
    as_published: bool = False
    settled: Collection[str] = ()
    corrections: dict[str, Correction] = field(default_factory=dict)
    flags: dict[str, tuple[Flag, ...]] = field(default_factory=dict)

    def value(self, key: str | None) -> Value | None:
        """The value as corrected so far; None if the case has none or the rule names no field."""
        if key in self.corrections:
            return self.corrections[key].value
        return self.values.get(key) if key else None

    def state(self, key: str | None) -> State | None:
        value = self.value(key)
        return value.state if value else None

    def text(self, key: str | None) -> str:
        """Canonical text; empty unless the value was found."""
        value = self.value(key)
        return value.text if value and value.found else ""

    def which_of(self, key: str | None, *names: str) -> str:
        """The one of these names that a choice's option has or once had; else empty."""
        if not key or not (chosen := self.text(key)):
            return ""
        return next((name for name in names if self.fields[key].option_called(name) == chosen), "")

    def number(self, key: str | None) -> Decimal | None:
        quantity = self.quantity(key)
        return quantity.number if quantity else None

    def quantity(self, key: str | None) -> Quantity | None:
        value = self.value(key)
        return value.content if value and isinstance(value.content, Quantity) else None

    def stage(self, key: str | None) -> Stage | None:
        value = self.value(key)
        return value.content if value and isinstance(value.content, Stage) else None

    def basis(self, key: str | None) -> Basis | None:
        value = self.value(key)
        return value.basis if value and value.found else None

    def wording(self, key: str | None) -> str:
        """All that the source said of a value, with nothing twice."""
        value = self.values.get(key) if key else None
        if value is None or value.state is State.FAILED:
            return ""
        written = value.written or value.text
        return written if value.detail in written else f"{written} ({value.detail})"

    def correct(
        self,
        rule: str,
        key: str,
        text: str,
        reason: str,
        *,
        detail: str = "",
        sources: tuple[str | None, ...] = (),
    ) -> None:
        """Change a value to `text`, or to Not inferred if that is empty."""
        old = self.values.get(key)
        if old is None or old.state is State.FAILED:
            return
        content = load(self.fields[key], text) if text else NO_ANSWER
        if content == old.content:
            return
        if key in self.settled:
            self.flag(CONFLICT, key, f"The other values give {content.shown}. {reason}")
            return
        spans = {span for source in map(self.value, sources) if source for span in source.evidence}
        new = Value(content, detail, Basis.COMPUTED, tuple(sorted(spans)), written=old.written)
        self.corrections[key] = Correction(rule, new, reason)

    def flag(self, rule: str, key: str | None, message: str) -> None:
        if key and self.state(key) not in (None, State.FAILED):
            self.flags[key] = (*self.flags.get(key, ()), Flag(rule, message))
