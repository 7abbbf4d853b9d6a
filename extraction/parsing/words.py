"""Text as plain words, and the listed phrases that occur in it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, TypeVar

T = TypeVar("T")
QUOTED_WORDS = 8

_SIGNS = str.maketrans(
    dict.fromkeys("‐‑‒–—−", "-")
    | {"×": "x", "’": "'", "⁄": "/", "≥": ">=", "≤": "<=", "œ": "oe", "_": " "}
    | {"½": " 1/2", "¼": " 1/4", "¾": " 3/4"}
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|[-+/]")
# A hyphen is a minus only in "ER-" and "-ve"; elsewhere it parts words as a space does.
_MINUS = re.compile(r"(?<=[a-z\d])-(?=$|[/,])|(?<=[a-z\d]) -$|-ve\b")


def fold(text: str) -> str:
    """Lower case, without accents or typographic signs, and singly spaced."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold().translate(_SIGNS)))
    return " ".join(plain.split())


def words(text: str) -> tuple[str, ...]:
    """The words, numbers and signs of a text. A plural or possessive reads as its stem."""
    folded = _MINUS.sub(" - ve ", fold(text).replace("n't", " not").replace("'s", ""))
    return tuple(_singular(word) for word in _WORD.findall(folded) if word != "-")


def _singular(word: str) -> str:
    # "aids" is not the plural of a hearing aid.
    return word[:-1] if len(word) > 3 and word.endswith("s") and word != "aids" else word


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


def mentions(text: str, phrases: tuple[str, ...]) -> bool:
    """Whether any of the phrases occurs in the text, as whole words."""
    return bool(phrases) and any(_phrase_book(phrases).find(words(text)))


@lru_cache(maxsize=256)
def _phrase_book(phrases: tuple[str, ...]) -> Phrases[str]:
    return Phrases((phrase, phrase) for phrase in phrases)


def passages(text: str) -> set[tuple[str, ...]]:
    """Each run of words that is long enough to be a quote, and no coincidence."""
    each = re.findall(r"\w+", text.casefold())
    return set(zip(*(each[start:] for start in range(QUOTED_WORDS)), strict=False))
