"""Long reading says how far it has got, to whoever is waiting for it."""

from collections.abc import Collection, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass
class Steps:
    doing: str = "Reading the study"
    done: int = 0
    total: int = 0  # none where that is not known


watched: ContextVar[Steps] = ContextVar("steps")


def in_steps(doing: str, things: Collection[T]) -> Iterator[T]:
    steps = watched.get(Steps())
    for done, thing in enumerate(things):
        steps.doing, steps.done, steps.total = doing, done, len(things)
        yield thing
    steps.doing, steps.done, steps.total = "Finishing", 0, 0
