"""Adds up counts that are spread over a report, and often stated more than once."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import Enum, auto
from itertools import accumulate, groupby

from extraction.patterns.answers import Answer
from extraction.patterns.document import Section
from extraction.text.triggers import word_regex

_MOST_PARTS = 16
# The parts of a total seldom add up exactly: one is misread, or left out for being empty.
_TOLERANCE = 0.15
_BRACKETS = re.compile(r"(?!\) and )\)?[^.()]{0,60}+\((?:[^()]|\([^()]{0,40}+\)){7,600}+\)")
_SPECIMEN = re.compile(rf"{word_regex('specimen')}|\n(?:[a-z][.):]|\(?(?:[a-z]|\d\d?)[.)] )")
_HEADING_REACH = 160
_ALL = (" all ", "\nall ", "total of ")
# As in "Lymph nodes: 0/9". A "Number examined" may stand under each specimen.
_SHORT_LABEL = re.compile(
    rf"\n(?![^:\n]*(?:{word_regex('label')}|{word_regex('whole')}))[a-z]+(?: [a-z]+){{1,2}} ?:"
)
# Two specimens may well have 1 of 3 each, but seldom 1 of 6.
_SELDOM_TWICE = 6


class _Heading(Enum):
    NONE = auto()
    SPECIMEN = auto()
    SUMMARY = auto()


def addends(counts: Sequence[Answer], restated_in: Collection[str]) -> list[Answer]:
    """The counts to add. A section that restates the rest is used if it adds up to more."""
    # Where a count is out of a total, the two figures together tell a repeat.
    has_ratios = any(count.out_of not in (None, count.number) for count in counts)
    accounts = defaultdict(list)
    for count in counts:
        name = count.finding.section.name
        accounts[name if name in restated_in else None].append(count)
    return max(map(_without_repeats if has_ratios else _each_once, accounts.values()), key=_sum)


def _sum(counts: Sequence[Answer]) -> float:
    return sum(count.number for count in counts)


def _each_once(counts: Sequence[Answer]) -> list[Answer]:
    """Leaves out totals, breakdowns and repeats, told from specimens by their headings."""
    counts = _unbracketed(counts)
    headings = list(map(_heading, counts, [None, *counts]))
    kept: list[Answer] = []
    index, last_heading = 0, _Heading.NONE
    while index < len(counts):
        run, heading = counts[index : index + _MOST_PARTS], headings[index]
        if heading is _Heading.SUMMARY and len(kept) > 1 and run[0].number > _sum(kept):
            kept = []  # The total is right, and one of its specimens could not be read.
        if not (restated := _restated(kept, run, heading, last_heading)):
            kept.append(run[0])
            last_heading = heading
        index += restated or 1
    return kept


def _restated(kept: list[Answer], run: list[Answer], heading: _Heading, last: _Heading) -> int:
    """How many of the counts that open `run` only say again what is kept."""
    if not kept:
        return 0
    numbers = [count.number for count in run]
    earlier = [count.number for count in kept[-_MOST_PARTS:]]
    sums = list(accumulate(numbers))
    is_specimen = heading is _Heading.SPECIMEN
    if len(set(earlier)) > 1 and all(earlier) and numbers[: len(earlier)] == earlier:
        return len(earlier)
    may_be_total = not is_specimen or (len(kept) > 1 and _is_of_all(run[0]))
    if (may_be_total or _place(run[0]) != _place(kept[-1])) and _sum(kept) in sums:
        return sums.index(_sum(kept)) + 1
    if not is_specimen and numbers[0] in accumulate(reversed(earlier)):
        return 1
    if not (is_specimen and last is _Heading.SPECIMEN) and earlier[-1] in sums[1:]:
        return sums.index(earlier[-1]) + 1
    return 0


def _is_of_all(count: Answer) -> bool:
    """As in "all 13 nodes"."""
    return count.finding.document.text.endswith(_ALL, 0, count.finding.words[0])


def _heading(count: Answer, before: Answer | None) -> _Heading:
    """What stands between a count and the one before it."""
    document, (start, end) = count.finding.document, count.finding.words
    text, since = document.text, max(start - _HEADING_REACH, count.finding.section.start - 1)
    if before and before.finding.document is document:
        since = max(since, before.finding.words[1])
    line = text.rfind("\n", since, start)
    if line >= 0 and _SHORT_LABEL.match(text, line, end) and not _SPECIMEN.search(text, line, end):
        return _Heading.SUMMARY
    return _Heading.SPECIMEN if _SPECIMEN.search(text, since, end) else _Heading.NONE


def _without_echoes(counts: Sequence[Answer]) -> list[Answer]:
    """The same two figures again, with no specimen named between, are the same count."""
    return [
        count
        for count, before in zip(counts, [None, *counts], strict=False)
        if not (
            before
            and (before.text, before.out_of) == (count.text, count.out_of)
            and (count.out_of or 0) >= _SELDOM_TWICE
            and _heading(count, before) is not _Heading.SPECIMEN
        )
    ]


def _without_repeats(counts: Sequence[Answer]) -> list[Answer]:
    """Two specimens may both have 1 of 3. The same figures under a new heading are a repeat."""
    kept: list[Answer] = []
    seen: set[tuple[str, float | None]] = set()
    total = 0.0
    for (_, section), within in groupby(counts, _place):
        found = _without_parts(_without_parts(_without_echoes(_unbracketed(list(within))))[::-1])[
            ::-1
        ]
        if total:
            ratios = [count for count in found if count.out_of]
            new = [count for count in ratios if (count.text, count.out_of) not in seen]
            # With mostly new figures the list goes on, as under a heading repeated on each page.
            found = ratios if 2 * len(new) >= len(ratios) else new
            if _sum(ratios) == total and section.name != kept[-1].finding.section.name:
                continue
        kept += found
        seen.update((count.text, count.out_of) for count in found)
        total += _sum(found)
    return kept


def _place(count: Answer) -> tuple[int, Section]:
    return count.finding.document.number, count.finding.section


def _unbracketed(counts: Sequence[Answer]) -> list[Answer]:
    """In "3 of 20 nodes (2 of 5 at level II, 1 at level III)" the brackets only give detail."""
    kept = []
    closed = (0, 0)
    for count in counts:
        if count.finding.position >= closed:
            kept.append(count)
            document, end = count.finding.document, count.finding.words[1]
            if count.number and count.out_of and (brackets := _BRACKETS.match(document.text, end)):
                closed = document.number, brackets.end()
    return kept


def _without_parts(counts: Sequence[Answer]) -> list[Answer]:
    """Leave out each run of counts that only breaks down the one before it."""
    kept = []
    index = 0
    while index < len(counts):
        kept.append(counts[index])
        index += 1 + _parts(counts[index], counts[index + 1 : index + 1 + _MOST_PARTS])
    return kept


def _parts(total: Answer, following: Sequence[Answer]) -> int:
    if not total.number or not total.out_of:
        return 0
    number = out_of = 0.0
    for length, part in enumerate(following, 1):
        if part.out_of is None:
            break
        number += part.number
        out_of += part.out_of
        if number > total.number or out_of > total.out_of * (1 + _TOLERANCE):
            break
        if length > 1 and number == total.number and out_of >= total.out_of * (1 - _TOLERANCE):
            return length
    return 0
