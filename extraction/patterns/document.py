"""A report made ready for patterns: plain text, its kind and its sections."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from extraction.parsing.quantities import UNIT
from extraction.patterns.spelling import speller
from extraction.schema.patterns import OPENING, PatternSpec
from extraction.schema.regexes import BODY
from extraction.text.amendments import amended_ranges, superseded_edits
from extraction.text.context import NO_FINDING, Context
from extraction.text.cues import mentions
from extraction.text.forms import blank_edits, box_edits, code_edits, unit_edits
from extraction.text.language import Knowledge, read_languages
from extraction.text.rewriting import Edit, Rewritten, edited, plain
from extraction.text.staging import descriptor_edits, nerve_code_edits
from extraction.text.triggers import word_list
from extraction.values import Report, Source, Span

_UNKNOWN_HEADING = re.compile(
    r"(?<!\d)[.\n] ?(?P<words>[a-z-]{2,20}(?: [a-z&/-]{1,20}){1,6})(?::| ?1\.)"
)


class Section(NamedTuple):
    name: str
    start: int
    end: int


def _matching(patterns: dict[str, re.Pattern[str]], text: str, place: int) -> Iterator[str]:
    return (name for name, pattern in patterns.items() if pattern.match(text, place))


class Document:
    def __init__(
        self,
        spec: PatternSpec,
        number: int,
        report: Report,
        known: Knowledge,
        *,
        amend: bool = True,
    ) -> None:
        self._given = spec, number, report, known
        self.number = number
        self.report = report
        self.text = report.text
        self._steps: list[Rewritten] = []
        self._named: dict[frozenset[str], tuple[list[Section], str]] = {}
        # UTF-16 that was taken for single bytes.
        if "\0" in self.text:
            self._rewrite((*null.span(), "") for null in re.finditer("\0", self.text))
        self._rewrite(nerve_code_edits(self.text))
        if spec.vocabulary:
            self._rewrite(speller(spec.vocabulary, spec.never_mend).lost_breaks(self.text))
        self._steps.append(plain(self.text))
        self.text = self._steps[-1].text
        # Before words are mended, which would turn "carcinome" into English.
        language, foreign_sentences = read_languages(self.text, known, report.text)
        self.unknown_language = None if language in known.languages else language
        self._rewrite(foreign_sentences)
        if spec.vocabulary:
            self._rewrite(speller(spec.vocabulary, spec.never_mend).edits(self.text))
        self._put_forms_as_prose(spec)
        self.context = Context(self.text)
        self.amendments = [self.span(*where) for where in amended_ranges(self.context)]
        if mentions(report.kind, word_list("amendment")):
            self.amendments.insert(0, Span(number, 0, len(report.text)))
        self._is_amended = amend and self._rewrite(superseded_edits(self.context))
        if self._is_amended:
            self.context = Context(self.text)
        self.non_findings = list(filter(self.context.has, NO_FINDING))
        self._index = spec.regexes.index
        self._places = self._index.places(self.text)
        place, self.kind = self._kind(spec)
        self.source = Source(number, report.kind, report.date, self.kind, place)
        sections = () if self.unknown_language else self._sections(spec)
        self.sections = [part for whole in sections for part in self._cut(spec, whole)]

    def unamended(self) -> "Document":
        """For a history, in which "changed from A to B" takes nothing back."""
        return Document(*self._given, amend=False) if self._is_amended else self

    def _put_forms_as_prose(self, spec: PatternSpec) -> None:
        if not spec.reads_boxes:
            self._rewrite(box_edits(self.text))
        for source in spec.ignore:
            ignored = spec.regexes.plain(source).finditer(self.text)
            self._rewrite((*match.span(), "") for match in ignored)
        self._rewrite(blank_edits(self.text))
        self._rewrite(code_edits(self.text))
        self._rewrite(unit_edits(self.text, UNIT))
        self._rewrite(descriptor_edits(self.text))

    def _rewrite(self, edits: Iterable[Edit]) -> bool:
        """Whether there was anything to change."""
        if changes := list(edits):
            self._steps.append(edited(self.text, changes))
            self.text = self._steps[-1].text
        return bool(changes)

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

    def sections_named(self, names: frozenset[str], needs: Sequence[str]) -> list[Section]:
        """Those that hold one of `needs`, if there are any."""
        if names not in self._named:
            sections = [section for section in self.sections if section.name in names]
            self._named[names] = sections, "\n".join([self.text[s.start : s.end] for s in sections])
        sections, text = self._named[names]
        if not needs:
            return sections
        # Most reports hold none of them at all.
        held = list(filter(text.__contains__, needs))
        if not held or len(sections) == 1:
            return sections if held else []
        return [section for section in sections if self._holds(section, held)]

    def _holds(self, section: Section, strings: Sequence[str]) -> bool:
        return any(map(self.text[section.start : section.end].__contains__, strings))

    def lacks(self, pattern: re.Pattern[str]) -> bool:
        """Whether it is known at a glance that the pattern has no match."""
        return self._places.get(pattern.pattern) == []

    def search(
        self, pattern: re.Pattern[str], sections: Sequence[Section], needs: Sequence[str] = ()
    ) -> Iterator[tuple[Section, re.Match[str]]]:
        """The matches of a pattern from the start of a word, in the sections that hold a need."""
        text, places = self.text, self._places.get(pattern.pattern)
        if places is None:
            sections = [one for one in sections if not needs or self._holds(one, needs)]
            if sections:
                self._index.note_search(pattern.pattern)
            for section in sections:
                for found in pattern.finditer(text, section.start - 1, section.end):
                    yield section, found
            return
        for section in sections if places else ():
            _, start, end = section
            done, is_wanted = 0, not needs
            for place in places[bisect_left(places, start - 1) : bisect_left(places, end)]:
                if place >= done and (match := pattern.match(text, place, end)):
                    if not (is_wanted := is_wanted or self._holds(section, needs)):
                        break
                    done = match.end()
                    yield section, match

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
            for every, by_name in spec.headings
            for _, heading in self.search(every, [Section(OPENING, 1, len(self.text))])
            for name in islice(_matching(by_name, self.text, heading.start()), 1)
        ]
        name, start, heading_end = OPENING, 1, 0
        for next_start, end, next_name in sorted(headings, key=lambda heading: heading[0]):
            if next_start >= heading_end:  # Not "history:" within "family history:".
                yield Section(name, start, next_start)
                name, start, heading_end = next_name, next_start, end
        yield Section(name, start, len(self.text))

    def _cut(self, spec: PatternSpec, section: Section) -> list[Section]:
        ends = () if section.name == OPENING else self._early_ends(spec, section)
        if (end := min(ends, default=section.end)) == section.end:
            return [section]
        return [section._replace(end=end), Section(OPENING, end, section.end)]

    def _early_ends(self, spec: PatternSpec, section: Section) -> Iterator[int]:
        name, start, end = section
        given = spec.sections[name]
        if given.ends_after and (
            own := spec.regexes.plain(given.ends_after).match(self.text, start, end)
        ):
            yield own.end()
        if given.ends_at_capitals:
            for heading in _UNKNOWN_HEADING.finditer(self.text, start, end):
                if self.wording(*heading.span("words")).isupper():
                    yield heading.start("words")
                    return
