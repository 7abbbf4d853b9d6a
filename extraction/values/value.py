"""What goes into extraction (reports) and what comes out (values with their evidence)."""

import datetime
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self, TypeVar

from extraction.values.content import Content, State
from extraction.values.dates import PartialDate
from extraction.values.signs import NO_SIGNS, Sign

C = TypeVar("C", bound=Content)


@dataclass(frozen=True, slots=True)
class Report:
    kind: str
    text: str
    date: datetime.date | None = None
    # That of its case, for the merging rule `nearest`.
    index_date: datetime.date | None = None
    # After the landmark, and so only for dated fields to read.
    is_late: bool = False


class Basis(StrEnum):
    STATED = "stated"
    INFERRED = "inferred"
    COMPUTED = "computed"


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """`reports[report].text[start:end]`, in the text exactly as it was given."""

    report: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Flag:
    """A request that a person look at a value. `source` names the check that raised it."""

    source: str
    message: str


@dataclass(frozen=True, slots=True)
class Value:
    """One field of one case.

    `detail` is shown but never compared; of a failed value it gives the reason. `written` keeps the
    source's own words, so that rules can be applied again without asking the source.
    """

    content: Content
    detail: str = ""
    basis: Basis | None = None
    evidence: tuple[Span, ...] = ()
    flags: tuple[Flag, ...] = ()
    written: str = ""
    vote_share: float | None = None  # where the model was asked several times
    candidates: tuple["Candidate", ...] = ()  # the answers that it was resolved from
    signs: Sign = field(default=NO_SIGNS, compare=False)  # that it may be wrong

    @property
    def state(self) -> State:
        return self.content.state

    @property
    def text(self) -> str:
        """Canonical if found, as written if unreadable, and otherwise empty."""
        return self.content.text

    @property
    def found(self) -> bool:
        return self.state is State.FOUND

    def content_as(self, kind: type[C]) -> C:
        """For code that knows the field's type, and that the value was found."""
        if not isinstance(self.content, kind):
            raise TypeError(f"a {type(self.content).__name__} is no {kind.__name__}")
        return self.content

    def flagged(self, flag: Flag) -> Self:
        return replace(self, flags=(*self.flags, flag))


@dataclass(frozen=True, slots=True)
class Source:
    """The report that an answer came from."""

    report: int
    kind: str  # as it was imported
    date: datetime.date | None = None
    # Which of the schema's kinds of report it was recognised as, and that kind's place among them.
    known_as: str = ""
    place: int = 0


@dataclass(frozen=True, slots=True)
class Candidate:
    """What one report, or one part of a long case, gives for a field."""

    value: Value
    source: Source
    # Only hinted at, so it counts where nothing else is said.
    is_weak: bool = False
    # Its say in a vote.
    weight: int = 1
    # For a sum: whether it is stated as the whole case's, and each specimen's name and number.
    is_total: bool = False
    specimens: tuple[tuple[str, str], ...] = ()
    # Of a dated field: the day, month or year that it is about.
    about: PartialDate | None = None
