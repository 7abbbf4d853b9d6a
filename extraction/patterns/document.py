"""A report made ready for patterns: plain text, its kind and its sections."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from extraction.patterns.regexes import BODY
from extraction.patterns.spec import OPENING, PatternSpec
from extraction.patterns.spelling import speller
from extraction.patterns.text import Rewritten, plain
from extraction.values import Report, Source, Span

_UNKNOWN_HEADING = re.compile(
    r"(?<!\d)[.\n] ?(?P<words>[a-z-]{2,20}(?: [a-z&/-]{1,20}){1,6})(?::| ?1\.)"
)


class Section(NamedTuple):
    name: str
    start: int
    end: int


class Document:
    def __init__(self, spec: PatternSpec, number: int, report: Report) -> None:
        self.number = number
        self.report = report
        self._steps = [plain(report.text)]
        if spec.vocabulary:
            text = self._steps[-1].text
            self._steps.append(
                Rewritten(text, speller(spec.vocabulary, spec.never_mend).edits(text))
            )
        for source in spec.ignore:
            text = self._steps[-1].text
            ignored = spec.regexes.plain(source).finditer(text)
            self._steps.append(Rewritten(text, ((*each.span(), "") for each in ignored)))
        self.text = self._steps[-1].text
        place, self.kind = self._kind(spec)
        self.source = Source(number, report.kind, report.date, self.kind, place)
        self.sections = [part for each in self._sections(spec) for part in self._cut(spec, each)]

    def span(self, start: int, end: int) -> Span:
        """Where `text[start:end]`, less the white space around it, stands in the original."""
        for step in reversed(self._steps):
            start, end = step.source_range(start, end)
        original = self.report.text
        found = original[start:end]
        start, end = end - len(found.lstrip()), start + len(found.rstrip())
        while end < len(original) and unicodedata.combining(original[end]):
            end += 1
        return Span(self.number, start, end)

    def wording(self, start: int, end: int) -> str:
        """The report's own words for `text[start:end]`, on one line."""
        span = self.span(start, end)
        return " ".join(self.report.text[span.start : span.end].split())

    def _kind(self, spec: PatternSpec) -> tuple[int, str]:
        called = self.report.kind.lower()
        for place, kind in enumerate(spec.kinds):
            if spec.regexes.plain(kind.called).search(called) and (
                spec.regexes.word(kind.contains).search(self.text)
            ):
                return place, kind.name
        return len(spec.kinds), ""

    def _sections(self, spec: PatternSpec) -> Iterator[Section]:
        headings = [
            (*heading.span(BODY), name)
            for every, each in spec.headings
            for heading in every.finditer(self.text)
            for name in each
            if each[name].match(self.text, heading.start())
        ]
        name, start, heading_end = OPENING, 1, 0
        for next_start, end, next_name in sorted(headings, key=lambda heading: heading[0]):
            if next_start >= heading_end:  # Not "history:" within "family history:".
                yield Section(name, start, next_start)
                name, start, heading_end = next_name, next_start, end
        yield Section(name, start, len(self.text))

    def _cut(self, spec: PatternSpec, section: Section) -> list[Section]:
        if section.name != OPENING and spec.sections[section.name].ends_at_capitals:
            for heading in _UNKNOWN_HEADING.finditer(self.text, section.start, section.end):
                start, end = heading.span("words")
                if self.wording(start, end).isupper():
                    return [section._replace(end=start), Section(OPENING, start, section.end)]
        return [section]
