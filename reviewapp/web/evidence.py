"""Reports cut into pieces for highlighting.

The cutting is done here because a browser counts characters differently, and would misplace every
highlight after an emoji.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from extraction.fields import Field
from extraction.values import Span
from reviewapp.studies.models import Report

_LETTER = r"[^\W\d_]"
_STEM_FROM = 4
_AROUND = 80  # characters


@dataclass(frozen=True)
class Piece:
    text: str
    marks: str  # the keys of the spans that cover it, with spaces between


@dataclass(frozen=True)
class MarkedReport:
    report: Report
    pieces: list[Piece]


def mark_reports(
    reports: Iterable[Report], spans: Mapping[str, Iterable[Span]]
) -> list[MarkedReport]:
    changes: dict[int, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for key, field_spans in spans.items():
        for span in field_spans:
            changes[span.report][span.start][key] += 1
            changes[span.report][span.end][key] -= 1
    return [MarkedReport(report, _cut(report.text, changes[report.pk])) for report in reports]


def excerpts(reports: Iterable[Report], spans: Iterable[Span]) -> list[tuple[str, str, str]]:
    """Each span's text, between what comes just before and just after it."""
    texts = {report.pk: report.text for report in reports}
    return [
        (
            text[max(0, span.start - _AROUND) : span.start],
            text[span.start : span.end],
            text[span.end : span.end + _AROUND],
        )
        for span in spans
        for text in [texts[span.report]]
    ]


def cue_spans(field: Field, reports: Iterable[Report]) -> list[Span]:
    """Where the field's cue words occur."""
    if not field.cues:
        return []
    cues = "|".join(map(_pattern_of, sorted(field.cues, key=len, reverse=True)))
    pattern = re.compile(f"(?<!{_LETTER})(?:{cues})", re.IGNORECASE)
    return [
        Span(report.pk, *match.span())
        for report in reports
        for match in pattern.finditer(report.text)
    ]


def _pattern_of(cue: str) -> str:
    """Unless it is short, a cue may begin a longer word, and hold a hyphen or a scan's spaces."""
    if len(cue) < _STEM_FROM:
        return f"{re.escape(cue)}(?!{_LETTER})"
    words = (" ?-?".join(map(re.escape, word)) for word in re.split(r"[\s-]+", cue))
    return r"[\s-]+".join(words) + f"{_LETTER}*"


def _cut(text: str, changes: Mapping[int, Counter[str]]) -> list[Piece]:
    pieces = []
    covering: Counter[str] = Counter()
    for start, end in pairwise(sorted({0, len(text), *changes})):
        covering.update(changes.get(start, {}))
        pieces.append(Piece(text[start:end], " ".join(+covering)))
    return pieces
