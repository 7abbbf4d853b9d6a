"""Text that a note has copied forward from an earlier one.

A short sentence such as "ECOG 1" is often written afresh, so only a passage that is too long to be
a coincidence counts as a copy.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from extraction.text.rewriting import fold_in_place
from extraction.text.sentences import SENTENCE_END

# In words. To mistake news for a copy costs more where it bears on a field.
SHORTEST_COPY = 8
SHORTEST_COPY_THAT_MATTERS = 25

_WORD = re.compile(r"\w+|[<>+?]|-(?!\w)")


class Copy(NamedTuple):
    """`text[start:end]` of one note, which stood in the `source` note before."""

    note: int
    start: int
    end: int
    source: int


class Unit(NamedTuple):
    """A sentence, or a part of one between semicolons."""

    start: int
    end: int
    words: tuple[str, ...]
    opens_line: bool
    is_heading: bool


def units_of(text: str) -> list[Unit]:
    folded = fold_in_place(text)
    cuts = [0, *(end.end() for end in SENTENCE_END.finditer(folded)), len(text)]
    units: list[Unit] = []
    for start, end in pairwise(cuts):
        piece = folded[start:end]
        if words := tuple(_WORD.findall(piece)):
            start, end = end - len(piece.lstrip()), start + len(piece.rstrip())
            opens_line = not units or "\n" in text[units[-1].end : start]
            units.append(Unit(start, end, words, opens_line, folded[end - 1] == ":"))
    return units


def find_copies(notes: Mapping[int, list[Unit]], matters: Callable[[str], bool]) -> list[Copy]:
    """`notes` are in order of date. What is found in one depends only on those before it."""
    last_seen: dict[tuple[str, ...], tuple[int, int]] = {}
    copies: list[Copy] = []
    for note, units in notes.items():
        seen = [last_seen.get(unit.words) for unit in units]
        sources: dict[int, int] = {}
        for source, run in _shared_runs(units, seen, notes):
            # Words that a later note has too are no sign that this was their source. So a form's
            # "ECOG 1" is news when it comes back after an "ECOG 2".
            own = sum(
                len(units[at].words) for at in run if (last := seen[at]) and last[0] == source
            )
            if own >= SHORTEST_COPY_THAT_MATTERS:
                sources |= dict.fromkeys(_less_new_lines(units, run), source)
        for at, (unit, last) in enumerate(zip(units, seen, strict=True)):
            is_long = len(unit.words) >= SHORTEST_COPY
            if last and is_long and at not in sources and not matters(" ".join(unit.words)):
                sources[at] = last[0]
        copies += _joined(note, units, sources)
        last_seen |= {unit.words: (note, at) for at, unit in enumerate(units)}
    return copies


def _shared_runs(
    units: list[Unit], seen: list[tuple[int, int] | None], notes: Mapping[int, list[Unit]]
) -> Iterator[tuple[int, range]]:
    """Round each unit, all that it has in common with the note in which it was last seen."""
    reached: dict[int, int] = {}
    for at, last in enumerate(seen):
        if last is None or at < reached.get(last[0], 0):
            continue
        source, shift = last[0], last[1] - at
        start = stop = at
        while _is_same(units, start - 1, notes[source], shift):
            start -= 1
        while _is_same(units, stop, notes[source], shift):
            stop += 1
        reached[source] = stop
        yield source, range(start, stop)


def _is_same(units: list[Unit], at: int, others: list[Unit], shift: int) -> bool:
    is_in_both = 0 <= at < len(units) and 0 <= at + shift < len(others)
    return is_in_both and units[at].words == others[at + shift].words


def _less_new_lines(units: list[Unit], run: range) -> range:
    """A new line that begins as the last note's did is no part of the copy above it."""
    start, stop = run.start, run.stop
    openings = [at for at in run[1:] if units[at].opens_line]

    def is_short(first: int, last: int) -> bool:
        return sum(len(unit.words) for unit in units[first:last]) < SHORTEST_COPY_THAT_MATTERS

    if openings and stop < len(units) and not units[stop].opens_line:
        stop = openings[-1] if is_short(openings[-1], stop) else stop
    if openings and not units[start].opens_line and is_short(start, openings[0]):
        start = openings[0]
    return range(start, stop)


def _joined(note: int, units: list[Unit], sources: Mapping[int, int]) -> list[Copy]:
    copies: list[Copy] = []
    for at in sorted(sources):
        unit = units[at]
        if unit.is_heading and at + 1 not in sources:  # what is new beneath it needs it
            continue
        if copies and sources.get(at - 1) == sources[at]:
            copies[-1] = copies[-1]._replace(end=unit.end)
        else:
            copies.append(Copy(note, unit.start, unit.end, sources[at]))
    return copies
