"""Finds a field's mentions in a report and reads each in its context."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple

from extraction.patterns.document import Document, Section
from extraction.patterns.passages import rest_of_sentence, sentence_round
from extraction.schema.patterns import REACH, Interpretation, Mention, PatternSpec
from extraction.schema.regexes import BODY, captured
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
        marked = [
            where
            for match in self.matches
            if match.lastindex
            for where in captured(match, "evidence")
        ]
        return [self.document.span(*where) for where in marked or [self.extent]]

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
            if match.lastindex and (found := captured(match, name)):
                return found[0]
        return None

    def text(self, where: Range) -> str:
        return self.document.text[where[0] : where[1]]


class Search(NamedTuple):
    findings: list[Finding]
    cut_short: bool


def find(
    spec: PatternSpec,
    mentions: Sequence[Mention],
    documents: Sequence[Document],
    names: frozenset[str],
    disregard: Collection[Modifier],
    needs: Sequence[str] = (),
) -> Search:
    """The findings within the named sections, in the order of the text.

    One that a modifier of `disregard` covers is left out.
    """
    findings = []
    cut_short = False
    for document in documents:
        if not (sections := document.sections_named(names, needs)):
            continue
        modifiers = [modifier for modifier in document.non_findings if modifier in disregard]
        for mention in mentions:
            if mention.kinds and document.kind not in mention.kinds:
                continue
            if not (places := _places(spec, mention, document, sections)):
                continue
            cut_short |= len(places) > MOST_MENTIONS
            readings = spec.readings_of(mention)
            for section, match, words in places[:MOST_MENTIONS]:
                finding = _read(spec, document, section, mention, readings, match, words)
                if finding and not (modifiers and _is_disregarded(finding, modifiers)):
                    findings.append(finding)
    findings.sort(key=attrgetter("position"))
    return Search(findings, cut_short)


def _places(
    spec: PatternSpec, mention: Mention, document: Document, sections: list[Section]
) -> list[tuple[Section, re.Match[str], Range]]:
    """Up to one more than the limit."""
    if mention.sections:
        sections = [section for section in sections if section.name in mention.sections]
    if not sections or document.lacks(pattern := spec.regexes.word(mention.find)):
        return []
    places = []
    for section, match in document.search(pattern, sections, mention.needs):
        if mention.split or mention.widen:
            items = islice(_items(spec, mention, match, section), MOST_MENTIONS + 1)
            places += [(section, match, words) for words in items]
        elif match[BODY].strip():
            places.append((section, match, match.span(BODY)))
        if len(places) > MOST_MENTIONS:
            break
    return places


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
    """With the first reading that fits. This is the innermost loop, so it makes few calls."""
    plain, leading, text = spec.regexes.plain, spec.regexes.before, document.text
    start, end = words
    stands_before = text[max(0, start - REACH) : start].__contains__
    earliest, latest = section.start - 1, min(section.end, end + REACH)
    for reading in readings:
        item = after = before = scope = None
        if reading.item and not (item := plain(reading.item).match(text, start, end)):
            continue
        if reading.needs and not any(map(stands_before, reading.needs)):
            continue
        if reading.after and not (after := plain(reading.after).match(text, end, latest)):
            continue
        if reading.when and not (scope := _modifying(document, mention, match, words, reading)):
            continue
        if reading.before:
            since = earliest if start - reading.reach < earliest else start - reading.reach
            if not (before := leading(reading.before).search(text, since, start)):
                continue
            # In "Years: 20, Pack years: 30", the number before a label is not its own.
            if has_own_answer(text, end) and captured(before, "value"):
                continue
        if reading.skip:
            break
        first, last = before.start(BODY) if before else start, after.end() if after else end
        extent = (min(first, scope.start), max(last, scope.end)) if scope else (first, last)
        value = reading.value or _named_value(spec, mention, match)
        matches = (match, *filter(None, (item, after, before)))
        return Finding(document, section, mention, reading, value, words, extent, matches)
    return None


def _scopes(
    document: Document, mention: Mention, match: re.Match[str], words: Range, modifier: Modifier
) -> list[Scope]:
    """A trigger within an item bears on it, as in "Dad had a stroke"; one in `find` does not."""
    if mention.split:
        return document.context.covering_item(modifier, *words)
    if mention.widen:  # By its cue, since the sentence may begin before the trigger does.
        return document.context.covering(modifier, *_value_range(match))
    scopes = document.context.covering(modifier, *words)
    return [scope for scope in scopes if scope.end <= words[0] or scope.start >= words[1]]


def _modifying(
    document: Document,
    mention: Mention,
    match: re.Match[str],
    words: Range,
    reading: Interpretation,
) -> Scope | None:
    scopes = _scopes(document, mention, match, words, reading.when) if reading.when else []
    if reading.trigger:
        scopes = [s for s in scopes if (s.start <= words[0]) == (reading.trigger == "before")]
    if reading.when in _CHANGES and scopes:
        changes = [
            s for change in _CHANGES for s in _scopes(document, mention, match, words, change)
        ]
        latest = document.context.latest(changes)
        return latest if latest in scopes else None
    return scopes[-1] if scopes else None


def _is_disregarded(finding: Finding, modifiers: Sequence[Modifier]) -> bool:
    return any(_is_unasked(finding, modifier) for modifier in modifiers)


def _is_unasked(finding: Finding, modifier: Modifier) -> bool:
    """Whether the modifier covers it, though its own patterns did not ask for the trigger."""
    if finding.reading.when is modifier:
        return False
    scopes = _scopes(finding.document, finding.mention, finding.matches[0], finding.words, modifier)
    return any(not any(_spells_out(match, scope) for match in finding.matches) for scope in scopes)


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
