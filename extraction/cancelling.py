"""Ending work that another thread is waiting for, such as a model's reply."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Cancelled(Exception):
    """Nobody wants the result any more."""


class Cancellation:
    """Any thread may cancel. Work that waits says, with `ending`, how its wait is ended."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_cancelled = False
        self._endings: list[Callable[[], object]] = []

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            for end in self._endings:
                end()

    def check(self) -> None:
        if self._is_cancelled:
            raise Cancelled from None

    @contextmanager
    def ending(self, end: Callable[[], object]) -> Iterator[None]:
        """Raises Cancelled in place of whatever `end` made of the work: an error, or a part."""
        with self._lock:
            self.check()
            self._endings.append(end)
        try:
            yield
        finally:
            with self._lock:
                self._endings.remove(end)
            self.check()
