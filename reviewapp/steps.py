"""Long work says how far it has got, to whoever is waiting for it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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

    def through(self, doing: str, things: Iterable[T], total: int) -> Iterator[T]:
        """Of two that go on together, the one that knows its total is shown."""
        for done, thing in enumerate(things):
            if total or not self.total:
                self.doing, self.done, self.total = doing, done, total
            yield thing
        self.doing, self.done, self.total = "Working", 0, 0


_watched: ContextVar[Steps] = ContextVar("steps")


@contextmanager
def watching(steps: Steps) -> Iterator[None]:
    token = _watched.set(steps)
    try:
        yield
    finally:
        _watched.reset(token)


def in_steps(doing: str, things: Iterable[T], total: int = 0) -> Iterator[T]:
    yield from _watched.get(Steps()).through(doing, things, total or length_hint(things))
