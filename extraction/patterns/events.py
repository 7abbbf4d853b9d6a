"""What a sentence tells of an event, such as a recurrence: where it was, and when."""

import re
from collections.abc import Iterator, Sequence

from extraction.fields import Field
from extraction.parsing.records import read_terms, term_phrases
from extraction.parsing.times import Time
from extraction.patterns.findings import Finding
from extraction.patterns.sentences import Range, Sentence
from extraction.resolve.records import Telling
from extraction.text.triggers import Modifier, word_regex
from extraction.values import Record

_LOOKED_FOR = re.compile(word_regex("looking_for"))
_KNOWN = re.compile(word_regex("known_already"))
_AGAIN = re.compile(r"\band again (?:(?:in|on) )?\Z")
_NEW = re.compile(r"\bnew(?:ly)?\b")
# To deny only these is not to deny the event.
_FURTHER = re.compile(r"\b(?:new|other|further|additional|elsewhere|progressi\w+)\b")
_OTHER_EVENT = re.compile("|".join(map(word_regex, ["beginning", "ending", "other_event"])))
_ORGAN_OF = word_regex("has_a_site")
_AFTER_ANOTHER_THING = re.compile(
    rf"{_ORGAN_OF}(?: of)?(?: the)? (?:\w+(?:, | and |, and |/))*(?:left |right )?\Z"
)
_BEFORE_ANOTHER_THING = re.compile(
    rf"[ -]{_ORGAN_OF}|(?: (?:is|are|was|were|remains?))? {word_regex('clear')}"
)
_ATTACHED = re.compile(r"(?:[ ,/-]|and|(?:lymph )?nod\w+)*")
_JUST_AFTER = re.compile(r"[(,] ?(?:(?:on|in|first|found|seen|diagnosed|confirmed) )*")


def events_in(field: Field, sentence: Sentence, findings: Sequence[Finding]) -> Iterator[Telling]:
    """One for each site, which goes with the nearest word for the event."""
    sites = _sites(field, sentence, findings)
    for finding in findings:
        where, text = finding.words, sentence.text
        start, end = sentence.clause(where)
        own = [(term, at) for term, at, owner in sites if owner is finding]
        if sentence.applies(Modifier.NEGATED, where):
            if not _FURTHER.search(text, start, end):
                terms = tuple(sorted({term for term, _ in own}))
                yield sentence.telling(Record(terms), is_denial=True)
            continue
        if sentence.applies(Modifier.UNCERTAIN, where) or _LOOKED_FOR.search(text, start, where[0]):
            continue
        named: list[tuple[tuple[str, ...], Range]] = [
            ((term,), at) for term, at in own if not sentence.applies(Modifier.NEGATED, at)
        ]
        unnamed = read_terms(field, finding.fixed_value)
        is_known = _KNOWN.search(text, start, end) and not _NEW.search(text, start, end)
        is_past = sentence.applies(Modifier.PAST, where) or sentence.is_of_earlier_day(where)
        for terms, at in named or [(unnamed, where)]:
            time = _own_time(sentence, at, findings) or _any_time(sentence, where, findings)
            date = time.date if time and not is_known else None
            yield sentence.telling(
                Record(terms, date), begins=not (date or is_past), is_weak=finding.reading.rank < 0
            )
            for later in sentence.times:
                if later != time and _AGAIN.search(text, where[1], later.start):
                    yield sentence.telling(Record(terms, later.date))


def _sites(
    field: Field, sentence: Sentence, findings: Sequence[Finding]
) -> list[tuple[str, Range, Finding]]:
    """Not the neck of "CT neck", or the lung of "metastatic lung cancer"."""
    text, sites = sentence.text, []
    hits = list(term_phrases(field).find(text[sentence.start : sentence.end]))
    # With the sites taken out, only joining words part "lung and liver" from "metastases".
    bare = list(text[sentence.start : sentence.end])
    for _, start, end in hits:
        bare[start:end] = " " * (end - start)
    rest = " " * sentence.start + "".join(bare)
    for term, *offsets in hits:
        start, end = (sentence.start + offset for offset in offsets)
        first, last = sentence.clause((start, end))
        qualified = [
            one
            for one in findings
            if _ATTACHED.fullmatch(rest, end, one.words[0]) and end <= one.words[0]
        ]
        if qualified:
            sites.append((term, (start, end), qualified[0]))
        elif not (
            _BEFORE_ANOTHER_THING.match(text, end)
            or _AFTER_ANOTHER_THING.search(text, sentence.start, start)
        ):
            nearest = min(
                findings,
                key=lambda one: (not first <= one.words[0] < last, abs(one.words[0] - start)),
            )
            sites.append((term, (start, end), nearest))
    return sites


def _own_time(sentence: Sentence, where: Range, events: Sequence[Finding]) -> Time | None:
    start, end = sentence.clause(where)
    own = [
        time
        for time in _times(sentence, events)
        if start <= time.start < end or _JUST_AFTER.fullmatch(sentence.text, end, time.start)
    ]
    return min(own, key=lambda time: abs(time.start - where[0]), default=None)


def _any_time(sentence: Sentence, where: Range, events: Sequence[Finding]) -> Time | None:
    """That of its own clause, or else the last before it, or else the first after it."""
    times = list(_times(sentence, events))
    earlier = [time for time in times if time.end <= where[0]]
    return _own_time(sentence, where, events) or next(iter(earlier[-1:] or times), None)


def _times(sentence: Sentence, events: Sequence[Finding]) -> Iterator[Time]:
    """Not that of "resected in 2019, and now has a recurrence"."""
    for time in sentence.times:
        if sentence.calendar.is_future(time.date):
            continue
        start, _ = sentence.clause(time[:2])
        # The word for the event may stand nearer to the time than any other does.
        start = max([start, *(one.words[1] for one in events if one.words[1] <= time.start)])
        is_after_event = any(one.words[1] == start for one in events)
        lead = sentence.text[start : time.start]
        if (
            is_after_event
            and re.fullmatch(r"(?: was| were)?(?: first)? (?:diagnosed \w+|since) ", lead)
        ) or not (_OTHER_EVENT.search(lead) or sentence.is_another_things(time, since=start)):
            yield time
