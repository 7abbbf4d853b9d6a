"""Adds up counts that are spread over a report, and often stated more than once."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby

from extraction.patterns.answers import Answer
from extraction.patterns.document import Section

_MOST_PARTS = 16
# The parts of a total seldom add up exactly: one is misread, or left out for being empty.
_TOLERANCE = 0.15
_BRACKETS = re.compile(r"\)?[^.()]{0,60}+\((?:[^()]|\([^()]{0,40}+\)){7,600}+\)")


def addends(counts: Sequence[Answer], restated_in: Collection[str]) -> list[Answer]:
    """The counts to add. A section that restates the rest is used if it adds up to more."""
    accounts = defaultdict(list)
    for count in counts:
        name = count.finding.section.name
        accounts[name if name in restated_in else None].append(count)
    return max(map(_without_repeats, accounts.values()), key=_sum)


def _sum(counts: Sequence[Answer]) -> float:
    return sum(count.number for count in counts)


def _without_repeats(counts: Sequence[Answer]) -> list[Answer]:
    """Two specimens may both have 1 of 3. The same figures under a new heading are a repeat."""
    kept: list[Answer] = []
    seen: set[tuple[str, float | None]] = set()
    total = 0.0
    for (_, section), within in groupby(counts, _place):
        found = _without_parts(_without_parts(_unbracketed(list(within)))[::-1])[::-1]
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
