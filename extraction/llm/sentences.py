"""Reports as sentences: what the model is shown, and the smallest thing that it can cite."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from extraction.values import Report, Span

# A number costs tokens, so a scrap such as "2." or one scanned word joins what follows it.
_SHORTEST = 20
_LONGEST = 400
# A line this long that ends without a full stop was probably wrapped.
_WRAPPED_LINE = 60

_END = re.compile(
    r"""
      (?P<line>\n|\r(?!\n))
    | (?<!\bDr)(?<!\bMr)(?<!\bMs)(?<!\bMrs)(?<!\bSt)(?<!\bNo)(?<!\bvs)(?<!\b[A-Za-z])
      [.!?]
      (?: (?=[ \t]{0,9}[A-Z])               # some notes have no space after the full stop
        | (?<!\d.)(?=[ \t]{0,9}\d{1,2}\.\D)  # the next item of a list, but not a decimal
      )
    """,
    re.VERBOSE,
)
_WORDS = re.compile(r"\S(?:.*\S)?", re.DOTALL)
_NEXT_WORD = re.compile(r"\s{0,40}(\S)")
_ITEM = r"(?:\(?(?:[A-Z]|\d{1,2})[.):]\s|(?i:part|specimen)\s+\w{1,2}\b)"
_HEADING = r"[A-Z][A-Z /&-]{3,40}:"
_OPENING = re.compile(rf"\s{{0,40}}(?:{_ITEM}|{_HEADING})")


class Boundary(IntEnum):
    """What comes before a sentence. The higher, the better a place to split a long case."""

    SENTENCE = 0
    PARAGRAPH = 1
    SECTION = 2
    REPORT = 3


@dataclass(frozen=True, slots=True)
class Sentence:
    span: Span
    # On one line, with each run of white space as one space.
    text: str
    kind: str
    boundary: Boundary
    date: datetime.date | None = None  # of its report
    # The fields for which `patterns` read a value here. The model is not shown them.
    tells_of: frozenset[str] = frozenset()


def split_sentences(reports: Sequence[Report]) -> list[Sentence]:
    """Every character but white space is in exactly one sentence, so a blank report has none."""
    return [
        sentence
        for index, report in enumerate(reports)
        for sentence in split_stretches(reports, index, [(0, len(report.text))])
    ]


def split_stretches(
    reports: Sequence[Report], index: int, stretches: Sequence[tuple[int, int]]
) -> list[Sentence]:
    """The sentences of some parts of one report."""
    report, sentences = reports[index], list[Sentence]()
    for first, last in stretches:
        for start, end in _extents(report.text[first:last]):
            span = Span(index, first + start, first + end)
            text = " ".join(report.text[span.start : span.end].split())
            if not sentences:
                boundary = Boundary.REPORT
            elif _OPENING.match(text):
                boundary = Boundary.SECTION
            elif report.text.count("\n", sentences[-1].span.end, span.start) > 1:
                boundary = Boundary.PARAGRAPH
            else:
                boundary = Boundary.SENTENCE
            sentences.append(Sentence(span, text, report.kind, boundary, report.date))
    return sentences


def _extents(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in (*_ends(text), len(text)):
        while start < end:
            stop = end if end - start <= _LONGEST else _last_space(text, start)
            if words := _WORDS.search(text, start, stop):
                yield words.span()
            start = stop


def _last_space(text: str, start: int) -> int:
    limit = start + _LONGEST
    space = max(text.rfind(blank, start + _LONGEST // 2, limit) for blank in " \n")
    return limit if space < 0 else space


def _ends(text: str) -> Iterator[int]:
    line_start = scanned = length = 0
    last = ""
    for match in _END.finditer(text):
        piece = text[scanned : match.end()].strip()
        scanned, length, last = match.end(), length + len(piece), piece[-1:] or last
        if match["line"]:
            line, line_start = text[line_start:scanned].strip(), scanned
            if _runs_on(text, scanned, line, last):
                continue
        if length >= _SHORTEST:
            yield scanned
            length = 0


def _runs_on(text: str, position: int, line: str, last: str) -> bool:
    """Whether the sentence goes on after the line that ends at `position`."""
    if last in ".!?" or _OPENING.match(text, position):
        return False
    following = _NEXT_WORD.match(text, position)
    return last in ":,(" or len(line) >= _WRAPPED_LINE or bool(following and following[1].islower())
