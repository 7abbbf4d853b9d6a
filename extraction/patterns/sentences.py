"""The sentence round a mention, and which of its times the mention is about."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

from extraction.parsing.times import Calendar, Time
from extraction.patterns.document import Document
from extraction.patterns.findings import Finding
from extraction.resolve.notes import Notes
from extraction.resolve.records import Telling
from extraction.text.sentences import sentence_end, sentence_start
from extraction.text.triggers import Modifier, word_regex
from extraction.values import Basis, Record, Records, Value

LONGEST_SENTENCE = 400
_MOST_WORDS_BETWEEN = 5

Range = tuple[int, int]

_BREAK = re.compile(r"[,()]|\b(?:and|but|then|now|whereas|while|followed by|before|after)\b")
_OTHER_TIME = re.compile(word_regex("other_time"))
_NOT_ITS_OWN = re.compile(rf"(?:{word_regex('other_time')}|\bwith)(?: \w+){{0,2}} \Z")
_FROM = re.compile(r"\b(?:(?:up|down|improved|declined|changed) from|than|compared \w+) \Z")
_EARLIER_DAY = re.compile(word_regex("earlier_day"))
_ONLY_LINKS = re.compile(
    r"(?:[\s,:()-]|\b(?:on|in|at|as|of|the|back|when|seen|her|his|visit|clinic|review|assessed)\b)*"
)


class Sentence:
    """Positions are in the document's plain text."""

    def __init__(self, document: Document, where: Range, calendar: Calendar) -> None:
        self.document, self.text, self.calendar = document, document.text, calendar
        self.start = sentence_start(self.text, where[0], max(0, where[0] - LONGEST_SENTENCE))
        self.end = sentence_end(self.text, where[1], where[1] + LONGEST_SENTENCE)

    @cached_property
    def times(self) -> list[Time]:
        return self.calendar.times(self.text, self.start, self.end)

    def applies(self, modifier: Modifier, where: Range) -> bool:
        return self.document.context.applies(modifier, *where)

    def clause(self, where: Range) -> Range:
        """As far as the commas and conjunctions on either side, which a date's own are not."""
        cuts = [cut.span() for cut in self.outside_times(_BREAK, self.start, self.end)]
        start = max((end for _, end in cuts if end <= where[0]), default=self.start)
        return start, min((start for start, _ in cuts if start >= where[1]), default=self.end)

    def outside_times(self, words: re.Pattern[str], start: int, end: int) -> list[re.Match[str]]:
        found = words.finditer(self.text, start, end)
        return [one for one in found if not any(t.start <= one.start() < t.end for t in self.times)]

    def is_another_things(self, time: Time, since: int = 0) -> bool:
        """As the March is in "weaker since March", or in "compared with the scan of March"."""
        return bool(_OTHER_TIME.search(self.text, max(since, self.clause(time[:2])[0]), time.start))

    def time_beside(self, where: Range) -> Time | None:
        """The one that stands next to a value: "ECOG 1 in March", or "In March, ECOG was 1"."""
        start, end = self.clause(where)
        for time in sorted(self.times, key=lambda time: not start <= time.start < end):
            gap = self.text[min(time.end, where[1]) : max(time.start, where[0])]
            is_near = start <= time.start < end and len(gap.split()) <= _MOST_WORDS_BETWEEN
            opens = _ONLY_LINKS.fullmatch(self.text, self.start, time.start) and time.end <= start
            follows = time.start >= end and gap.lstrip().startswith("(")
            is_linked = (opens or follows) and _ONLY_LINKS.fullmatch(gap)
            if (is_near or is_linked) and not self.is_another_things(time):
                return None if self.calendar.is_future(time.date) else time
        return None

    def is_of_earlier_day(self, where: Range) -> bool:
        start, end = self.clause(where)
        opening = _EARLIER_DAY.match(self.text, self.start + self.text[self.start].isspace())
        is_opened_so = opening and _ONLY_LINKS.fullmatch(self.text, opening.end(), start)
        return bool(is_opened_so or _FROM.search(self.text, start, where[0])) or any(
            not _NOT_ITS_OWN.search(self.text, start, earlier.start())
            for earlier in _EARLIER_DAY.finditer(self.text, start, end)
        )

    def telling(self, record: Record, **kind: bool) -> Telling:
        evidence = self.document.span(self.start, self.end)
        value = Value(Records((record,)), basis=Basis.STATED, evidence=(evidence,))
        return Telling(record, value, self.document.number, **kind)


def by_sentence(
    findings: Sequence[Finding], notes: Notes
) -> Iterator[tuple[Sentence, Sequence[Finding]]]:
    """`findings` are in the order of the text."""
    pairs = [
        (Sentence(one.document, one.words, notes.calendar(one.document.number)), one)
        for one in findings
    ]
    for _, group in groupby(pairs, lambda pair: (pair[0].document, pair[0].start)):
        sentences, own = zip(*group, strict=True)
        yield sentences[0], own
