"""What a field holds for a case: a subclass for each type of field, and each way to lack one."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

NOT_INFERRED = "Not inferred"


class State(StrEnum):
    FOUND = "found"
    NOT_INFERRED = "not_inferred"
    UNREADABLE = "unreadable"
    FAILED = "failed"


class Content(ABC):
    __slots__ = ()
    state: ClassVar[State] = State.FOUND

    @property
    @abstractmethod
    def stored(self) -> str:
        """All of it, as `load` reads it back. Empty if it is not inferred or has failed."""

    @property
    def text(self) -> str:
        """Without a number's bound or a stage's c and p, for where those stand apart."""
        return self.stored

    @property
    def answer(self) -> str:
        """As stored, for a column that has no state beside it. `load_answer` reads it back."""
        return self.stored

    @property
    def plain_answer(self) -> str:
        """`answer`, less what `text` leaves out."""
        return self.text or self.answer

    @property
    def shown(self) -> str:
        """As a person reads it, on any page."""
        return self.answer

    @property
    def identity(self) -> Hashable:
        """Equal for two that match, so that answers can be counted by it."""
        return self

    def matches(self, other: "Content", *, in_part: bool = False) -> bool:
        """Whether `other` is the same answer.

        `in_part` says that this one may be silent on parts of it, as a registry is.
        """
        return self.identity == other.identity

    def contradicts(self, other: "Content") -> bool:
        """Both ways round, so that a stage with a part missing does not contradict the whole."""
        return not (self.matches(other, in_part=True) or other.matches(self, in_part=True))


@dataclass(frozen=True, slots=True)
class NotInferred(Content):
    state = State.NOT_INFERRED

    @property
    def stored(self) -> str:
        return ""

    @property
    def answer(self) -> str:
        return NOT_INFERRED


@dataclass(frozen=True, slots=True)
class Unreadable(Content):
    state = State.UNREADABLE
    written: str

    @property
    def stored(self) -> str:
        return self.written


@dataclass(frozen=True, slots=True)
class Failed(Content):
    state = State.FAILED

    @property
    def stored(self) -> str:
        return ""

    @property
    def shown(self) -> str:
        return "Failed"


NO_ANSWER, FAILED = NotInferred(), Failed()
