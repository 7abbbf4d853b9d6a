"""On a terminal, a command shows the progress that a page would."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import TypeVar

from reviewapp.steps import Steps, watching

T = TypeVar("T")

QUIET_SECONDS = 1


class Bars(Steps):
    def through(self, doing: str, things: Iterable[T], total: int) -> Iterator[T]:
        from tqdm import tqdm  # it loads slowly

        shown = "{l_bar}{bar}| {remaining}" if total else "{desc}: {n:,}"
        yield from tqdm(things, doing, total, leave=False, bar_format=shown, delay=QUIET_SECONDS)


def shown_on_a_terminal() -> AbstractContextManager[None]:
    return watching(Bars() if sys.stderr.isatty() else Steps())
