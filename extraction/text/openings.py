"""Where in a text a pattern may match, so that it need not be tried at every word.

One pass over a text gives each pattern the words whose first three characters it could take. That
rules out no match, so it changes no result.
"""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from re import _parser  # type: ignore[attr-defined]  # There is no public way to see into a regex.
from typing import Any

_LENGTH = 3
# With more, a pattern fits too many words for this to save anything.
_MOST_OPENINGS = 2000
# Working out a pattern's openings costs about as much as this many searches.
WORTH_LEARNING = 30

# A letter stands for itself, 0 for any digit, ? for anything beyond ASCII and a space for the rest.
_SORTS = {
    **dict.fromkeys(map(chr, range(128)), " "),
    **dict.fromkeys(string.digits, "0"),
    **{letter: letter for letter in string.ascii_lowercase + "?"},
}
_TO_SORTS = bytes.maketrans("".join(_SORTS).encode(), "".join(_SORTS.values()).encode())
_ANY = frozenset(_SORTS.values())
# Fills up an opening of which no more is known.
_ENDED = "."
_CATEGORIES = {"CATEGORY_DIGIT": "0?", "CATEGORY_SPACE": " ?"}

_Steps = Iterable[tuple[Any, Any]]


class Openings:
    """Of the regexes that are used often. Each must begin with the sign before a word."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()
        self._known: list[str] = []
        self._by_opening: dict[str, list[int]] = defaultdict(list)
        self._fitting = _Fitting(self._by_opening)

    def note_search(self, regex: str) -> None:
        self._uses[regex] += 1
        if self._uses[regex] == WORTH_LEARNING and (openings := _openings(regex)):
            for opening in openings:
                self._by_opening[opening].append(len(self._known))
            self._known.append(regex)
            self._fitting.clear()

    def places(self, text: str) -> dict[str, list[int]]:
        """For each regex that is known, every place in the text where a match might begin."""
        if not self._known:
            return {}
        sorts = text.encode("ascii", "replace").translate(_TO_SORTS).decode()
        lengths = [len(word) + 1 for word in sorts.replace("?", " ").split(" ")[:-1]]
        sorts, fitting = sorts + " " * _LENGTH, self._fitting
        places: list[list[int]] = [[] for _ in self._known]
        for start in accumulate(lengths):
            if numbers := fitting[sorts[start : start + _LENGTH]]:
                for number in numbers:
                    places[number].append(start - 1)
        return dict(zip(self._known, places, strict=True))


class _Fitting(dict[str, tuple[int, ...]]):
    """By a word's first characters, the regexes that can open with them."""

    def __init__(self, by_opening: dict[str, list[int]]) -> None:
        self._by_opening = by_opening

    def __missing__(self, first: str) -> tuple[int, ...]:
        listed = (self._by_opening.get(first[:length], ()) for length in range(_LENGTH + 1))
        self[first] = tuple(set().union(*listed))
        return self[first]


@lru_cache(maxsize=1024)
def _openings(regex: str) -> frozenset[str]:
    """Every match goes on from its sign with one of these. Empty if that cannot be told."""
    after_sign = _parser.parse(regex)[1:]
    if after_sign.state.flags != re.UNICODE:
        return frozenset()
    try:
        return frozenset(start.rstrip(_ENDED) for start in _walk(after_sign, {""}))
    except _Unknown:
        return frozenset()


class _Unknown(Exception):
    """The pattern may open in too many ways, or in a way that is not followed here."""


def _walk(steps: _Steps, starts: set[str]) -> set[str]:
    """Each of `starts` with whatever the steps can add to it."""
    whole: set[str] = set()
    for operation, argument in steps:
        whole.update(start for start in starts if len(start) == _LENGTH)
        if not (starts := starts - whole):
            break
        starts = _step(operation.name, argument, starts)
        if len(starts) > _MOST_OPENINGS:
            raise _Unknown
    return whole | starts


def _step(operation: str, argument: Any, starts: set[str]) -> set[str]:
    match operation, argument:
        case "ASSERT", (1, ahead) if "" not in starts:
            return {start.ljust(_LENGTH, _ENDED) for start in _walk(ahead, starts)}
        case "AT" | "ASSERT" | "ASSERT_NOT" | "FAILURE", _:  # which can only rule out more
            return starts
        case "LITERAL" | "NOT_LITERAL" | "ANY" | "IN", _:
            return {start + sort for sort in _sorts(operation, argument) for start in starts}
        case ("SUBPATTERN", (_, 0, 0, steps)) | ("ATOMIC_GROUP", steps):  # with no flags
            return _walk(steps, starts)
        case "BRANCH", (_, branches):
            return set().union(*(_walk(steps, starts) for steps in branches))
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT", (least, most, steps):
            found = set() if least else set(starts)
            for times in range(1, min(most, _LENGTH) + 1):
                starts = _walk(steps, starts)
                if times >= min(least, _LENGTH):
                    found |= starts
            return found
    raise _Unknown


def _sorts(operation: str, argument: Any) -> frozenset[str]:
    match operation, argument:
        case "LITERAL", code:
            return frozenset(_SORTS.get(chr(code), "?"))
        case "RANGE", (low, high):
            codes = range(min(low, 128), min(high, 128) + 1)
            return frozenset(_SORTS.get(chr(code), "?") for code in codes)
        case "CATEGORY", category:
            return frozenset(_CATEGORIES.get(category.name, _ANY))
        case "IN", members:
            return frozenset().union(*(_sorts(kind.name, member) for kind, member in members))
    return _ANY
