"""The listed phrases that occur in a run of words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from extraction.text.words import words

__all__ = ["Phrases", "words"]

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Hit(Generic[T]):
    """A phrase at `words[start:end]`."""

    meaning: T
    start: int
    end: int


class Phrases(Generic[T]):
    """Phrases with their meanings. Of a phrase listed twice, the later meaning holds."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._meanings = {words(phrase): meaning for phrase, meaning in entries}
        self._longest: dict[str, int] = {}
        for phrase in filter(None, self._meanings):
            self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))

    def find(self, text: Sequence[str]) -> Iterator[Hit[T]]:
        """Left to right, the longest phrase at each place, so "not seen" hides "seen"."""
        start = 0
        while start < len(text):
            furthest = min(len(text), start + self._longest.get(text[start], 0))
            for end in range(furthest, start, -1):
                if (phrase := tuple(text[start:end])) in self._meanings:
                    yield Hit(self._meanings[phrase], start, end)
                    start = end
                    break
            else:
                start += 1
