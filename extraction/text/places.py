"""Where in a text a pattern may match, so that it need not be tried at every word.

One pass over a plain text gives each pattern the words that it could open with. That rules out no
match, so it changes no result.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, compress

from extraction.text.openings import FOREIGN, LONGEST, SORTS, openings_of

# Taking in new patterns costs about as much as this many searches of a whole text,
WORTH_LEARNING = 100
# and one more for so many words that must then be looked up anew.
_WORDS_IN_A_SEARCH = 10
_MOST_REMEMBERED = 100_000

_TO_SORTS = "".join(SORTS.get(chr(code), FOREIGN) for code in range(256)).encode()
_SIGNS_END_LINES = re.sub(rb"[^a-z0-9]", b"\n", bytes(range(256)))


class _Fitting(dict[int, tuple[int, ...]]):
    """By the window at a word's start, the numbers of the regexes that can open with them."""

    def __init__(self, regexes: Sequence[str]) -> None:
        self.regexes = regexes
        self._by_opening: dict[bytes, tuple[int, ...]] = defaultdict(tuple)
        for number, regex in enumerate(regexes):
            for opening in openings_of(regex):
                self._by_opening[opening.encode()] += (number,)

    def __missing__(self, window: int) -> tuple[int, ...]:
        first, get = window.to_bytes(LONGEST, sys.byteorder), self._by_opening.get
        numbers = get(first[:1], ()) + get(first[:2], ()) + get(first[:3], ()) + get(first, ())
        if len(self) < _MOST_REMEMBERED:
            self[window] = numbers
        return numbers


class Index:
    """Of the regexes that have been searched for. Each must begin with the sign before a word."""

    def __init__(self) -> None:
        self._fitting = _Fitting([])
        self._searched: list[str] = []
        self._tried: set[str] = set()

    def note_search(self, regex: str) -> None:
        if regex in self._tried:
            return
        self._searched.append(regex)
        if len(self._searched) >= WORTH_LEARNING + len(self._fitting) // _WORDS_IN_A_SEARCH:
            new, self._searched = set(self._searched), []
            self._tried |= new
            self._fitting = _Fitting([*self._fitting.regexes, *filter(openings_of, new)])

    def places(self, text: str) -> dict[str, list[int]]:
        """For each regex that is known, every place in the text where a match might begin."""
        # As bytes, and with no loop over all the words, this is several times quicker.
        sorts = text.encode("ascii", "replace").translate(_TO_SORTS)
        words = sorts.translate(_SIGNS_END_LINES).splitlines(keepends=True)
        starts = list(accumulate(map(len, words)))
        fitting = list(map(self._fitting.__getitem__, map(_windows(sorts).__getitem__, starts)))
        places: list[list[int]] = [[] for _ in self._fitting.regexes]
        for start, numbers in compress(zip(starts, fitting, strict=True), fitting):
            for number in numbers:
                places[number].append(start - 1)
        return dict(zip(self._fitting.regexes, places, strict=True))


def _windows(sorts: bytes) -> Sequence[int]:
    """For each place up to the end, the four bytes from there on as one number."""
    padded, count = sorts + b"x" * LONGEST, len(sorts) + 1
    windows = bytearray(LONGEST * count)
    for shift in range(LONGEST):
        windows[shift::LONGEST] = padded[shift : shift + count]
    return memoryview(windows).cast("I")
