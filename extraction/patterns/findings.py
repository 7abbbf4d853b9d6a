"""Finds a field's mentions in a report and reads each in its context."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from extraction.patterns.document import Document, Section
from extraction.patterns.passages import rest_of_sentence, sentence_round
from extraction.schema.patterns import REACH, Interpretation, Mention, PatternSpec
from extraction.schema.regexes import BODY, Regexes, captured
from extraction.text.context import Scope
from extraction.text.forms import has_own_answer
from extraction.text.triggers import Modifier
from extraction.text.words import singular
from extraction.values import Span

# How often one mention is read in one report. The limit caps the work on a runaway text.
MOST_MENTIONS = 1000

_CHANGES = (Modifier.STOPPED, Modifier.RESUMED)

Range = tuple[int, int]


class Finding(NamedTuple):
    """One mention with the reading that fitted it. Ranges are in the document's plain text."""

    document: Document
    section: Section
    mention: Mention
    reading: Interpretation
    # The value that the patterns give, if they do not take it from the text.
    fixed_value: str
    words: Range
    extent: Range
    matches: tuple[re.Match[str], ...]

    @property
    def position(self) -> tuple[int, int]:
        return self.document.number, self.words[0]

    @property
    def evidence(self) -> list[Span]:
        return [self.document.span(*where) for where in self._groups("evidence") or [self.extent]]

    @property
    def value_range(self) -> Range:
        if self.mention.quote:
            return self.extent
        if self.mention.split or self.mention.widen:
            return self.words
        return self.group("value") or self.words

    @property
    def wording(self) -> str:
        return self.document.wording(*self.value_range)

    @property
    def detail(self) -> str:
        found = self.group("detail")
        return self.reading.detail or (self.document.wording(*found) if found else "")

    def group(self, name: str) -> Range | None:
        for match in self.matches:
            if found := captured(match, name):
                return found[0]
        return None

    def _groups(self, name: str) -> list[Range]:
        return [where for match in self.matches for where in captured(match, name)]

    def text(self, where: Range) -> str:
        return self.document.text[where[0] : where[1]]


class Search(NamedTuple):
    findings: list[Finding]
    cut_short: bool


def find(
    spec: PatternSpec,
    mentions: Sequence[Mention],
    documents: Sequence[Document],
    names: Collection[str],
    disregard: Collection[Modifier],
    needs: Sequence[str] = (),
) -> Search:
    """The findings within the named sections, in the order of the text.

    One that a modifier of `disregard` covers is left out.
    """
    findings = []
    cut_short = False
    for document in documents if names else ():
        sections = _holding(needs, document, [s for s in document.sections if s.name in names])
        if not sections:
            continue
        modifiers = [modifier for modifier in disregard if document.context.has(modifier)]
        for mention in mentions:
            if mention.kinds and document.kind not in mention.kinds:
                continue
            if not (own := _own_sections(mention, document, sections)):
                continue
            places = list(islice(_places(spec, mention, document, own), MOST_MENTIONS + 1))
            cut_short |= len(places) > MOST_MENTIONS
            readings = spec.readings_of(mention) if places else []
            for section, match, words in places[:MOST_MENTIONS]:
                finding = _read(spec, document, section, mention, readings, match, words)
                if finding and not any(_is_unasked(finding, modifier) for modifier in modifiers):
                    findings.append(finding)
    return Search(sorted(findings, key=lambda finding: finding.position), cut_short)


def _own_sections(mention: Mention, document: Document, sections: list[Section]) -> list[Section]:
    if mention.sections:
        sections = [section for section in sections if section.name in mention.sections]
    return _holding(mention.needs, document, sections)


def _places(
    spec: PatternSpec, mention: Mention, document: Document, sections: list[Section]
) -> Iterator[tuple[Section, re.Match[str], Range]]:
    pattern = spec.regexes.word(mention.find)
    for section in sections:
        for match in pattern.finditer(document.text, section.start - 1, section.end):
            if mention.split or mention.widen:
                for words in _items(spec, mention, match, section):
                    yield section, match, words
            elif match[BODY].strip():
                yield section, match, match.span(BODY)


def _holding(needs: Sequence[str], document: Document, sections: list[Section]) -> list[Section]:
    if not needs or not sections:
        return sections
    # Most reports hold none of them at all.
    searched = document.text_of(tuple(sections))
    held = list(filter(searched.__contains__, map(str.lower, needs)))
    if not held or len(sections) == 1:
        return sections if held else []
    return [
        section
        for section in sections
        if any(document.text.find(string, section.start, section.end) >= 0 for string in held)
    ]


def _items(
    spec: PatternSpec, mention: Mention, match: re.Match[str], section: Section
) -> Iterator[Range]:
    text = match.string
    start, end = _widened(spec, mention, match, section) if mention.widen else _value_range(match)
    cuts = spec.regexes.plain(mention.split).finditer(text, start, end) if mention.split else ()
    for stop, resume in chain((cut.span() for cut in cuts), [(end, end)]):
        start = stop - len(text[start:stop].lstrip())
        if lead_in := spec.regexes.plain(mention.trim).match(text, start, stop):
            start = lead_in.end()
        if item := text[start:stop].rstrip(" \n.,;:-"):
            yield start, start + len(item)
        start = resume


def _widened(spec: PatternSpec, mention: Mention, match: re.Match[str], section: Section) -> Range:
    widen = sentence_round if mention.widen == "sentence" else rest_of_sentence
    cue = _value_range(match)
    start, end = widen(match.string, cue, (section.start, section.end))
    if mention.until and (
        stop := spec.regexes.word(mention.until).search(match.string, cue[1], end)
    ):
        end = stop.start()
    return start, end


def _read(
    spec: PatternSpec,
    document: Document,
    section: Section,
    mention: Mention,
    readings: Sequence[Interpretation],
    match: re.Match[str],
    words: Range,
) -> Finding | None:
    regexes = spec.regexes
    stands_before = document.text[max(0, words[0] - REACH) : words[0]].__contains__
    for reading in readings:
        if reading.needs and not any(map(stands_before, reading.needs)):
            continue
        scope = None
        if reading.when and not (scope := _modifying(document, mention, words, reading)):
            continue
        if not (fit := _fit(regexes, document.text, section, reading, words)):
            continue
        if reading.skip:
            break
        (start, end), matches = fit
        if scope:
            start, end = min(start, scope.start), max(end, scope.end)
        value = reading.value or _named_value(spec, mention, match)
        return Finding(
            document, section, mention, reading, value, words, (start, end), (match, *matches)
        )
    return None


def _fit(
    regexes: Regexes, text: str, section: Section, reading: Interpretation, words: Range
) -> tuple[Range, list[re.Match[str]]] | None:
    """The stretch that a reading's `before`, `item` and `after` take in, if they all match."""
    (start, end), matches = words, []
    if reading.item:
        if not (item := regexes.plain(reading.item).match(text, start, end)):
            return None
        matches.append(item)
    if reading.after:
        latest = min(section.end, end + REACH)
        if not (after := regexes.plain(reading.after).match(text, end, latest)):
            return None
        matches.append(after)
        end = after.end()
    if reading.before:
        earliest = max(section.start - 1, start - reading.reach)
        if not (before := regexes.before(reading.before).search(text, earliest, start)):
            return None
        # In "Years: 20, Pack years: 30", the number before a label is not its own.
        if has_own_answer(text, words[1]) and captured(before, "value"):
            return None
        matches.append(before)
        start = before.start(BODY)
    return (start, end), matches


def _scopes(document: Document, mention: Mention, words: Range, modifier: Modifier) -> list[Scope]:
    """A trigger within an item bears on it, as in "Dad had a stroke"; one in `find` does not."""
    if mention.split:
        return document.context.covering_item(modifier, *words)
    scopes = document.context.covering(modifier, *words)
    if mention.widen:
        return scopes
    return [scope for scope in scopes if scope.end <= words[0] or scope.start >= words[1]]


def _modifying(
    document: Document, mention: Mention, words: Range, reading: Interpretation
) -> Scope | None:
    scopes = _scopes(document, mention, words, reading.when) if reading.when else []
    if reading.trigger:
        scopes = [s for s in scopes if (s.start <= words[0]) == (reading.trigger == "before")]
    if reading.when in _CHANGES and scopes:
        changes = [s for change in _CHANGES for s in _scopes(document, mention, words, change)]
        latest = document.context.latest(changes)
        return latest if latest in scopes else None
    return scopes[-1] if scopes else None


def _is_unasked(finding: Finding, modifier: Modifier) -> bool:
    """Whether the modifier covers it, though its own patterns did not ask for the trigger."""
    if finding.reading.when is modifier:
        return False
    return any(
        not any(_spells_out(match, scope) for match in finding.matches)
        for scope in _scopes(finding.document, finding.mention, finding.words, modifier)
    )


def _spells_out(match: re.Match[str], scope: Scope) -> bool:
    """As `before = 'mother had '` does, where a relative's illness is what is wanted."""
    is_matched = match.start() <= scope.start and scope.end <= match.end()
    first_word = singular(scope.words.split()[0])
    return is_matched and bool(re.search(rf"\b{re.escape(first_word)}s?\b", match.re.pattern))


def _named_value(spec: PatternSpec, mention: Mention, match: re.Match[str]) -> str:
    for value, source in mention.values.items():
        if spec.regexes.plain(source).search(match.string, *_value_range(match)):
            return value
    return mention.value


def _value_range(match: re.Match[str]) -> Range:
    return [*captured(match, "value"), match.span(BODY)][0]
