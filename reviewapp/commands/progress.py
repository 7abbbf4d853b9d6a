"""On a terminal, a command shows the progress that a page would."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from reviewapp.steps import Steps, watched

T = TypeVar("T")

QUIET_SECONDS = 1


class Bars(Steps):
    def through(self, doing: str, things: Iterable[T], total: int) -> Iterator[T]:
        from tqdm import tqdm  # it loads slowly

        shown = "{l_bar}{bar}| {remaining}" if total else "{desc}: {n:,}"
        yield from tqdm(things, doing, total, leave=False, bar_format=shown, delay=QUIET_SECONDS)


@contextmanager
def shown_on_a_terminal() -> Iterator[None]:
    token = watched.set(Bars() if sys.stderr.isatty() else Steps())
    try:
        yield
    finally:
        watched.reset(token)
