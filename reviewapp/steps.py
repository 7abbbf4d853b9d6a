"""Long work says how far it has got, to whoever is waiting for it."""

from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from operator import length_hint
from typing import TypeVar

T = TypeVar("T")


@dataclass
class Steps:
    doing: str = "Reading the study"
    done: int = 0
    total: int = 0  # none where that is not known


watched: ContextVar[Steps] = ContextVar("steps")


def in_steps(doing: str, things: Iterable[T], total: int = 0) -> Iterator[T]:
    """Of two that go on together, the one that knows its total is shown."""
    steps, total = watched.get(Steps()), total or length_hint(things)
    for done, thing in enumerate(things):
        if total or not steps.total:
            steps.doing, steps.done, steps.total = doing, done, total
        yield thing
    steps.doing, steps.done, steps.total = "Working", 0, 0
