"""What a sentence tells of something that lasts, such as a regimen: when it began and ended."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from extraction.fields import Field
from extraction.parsing.records import read_terms
from extraction.parsing.times import RANGE_LINK, Time
from extraction.patterns.findings import Finding
from extraction.patterns.sentences import Range, Sentence
from extraction.resolve.records import Telling, is_under_way
from extraction.text.cues import mentions
from extraction.text.triggers import Modifier, word_regex
from extraction.values import PartialDate, Record

_VERB = re.compile(
    rf"(?P<start>{word_regex('beginning')})|(?P<end>{word_regex('ending')})"
    rf"|(?P<neither>{word_regex('going_on')})"
)
_MARK = re.compile(r"\b(?:(?P<start>from|since)|(?P<end>until|till|through|to))(?: the)? \Z")
_PLANNED = re.compile(word_regex("planning"))
_PLANNED_AFTER = re.compile(rf"(?: (?:is|was|are|were|has been))? {word_regex('planned')}")
_GIVEN = re.compile("|".join(map(word_regex, ["given", "under_way", "earlier"])))
_DONE = re.compile(
    r"(?<!\bbe )\b(?:started|began|commenced|initiated|received|stopped|completed)\b"
)
_OF_THE_DISEASE = re.compile(word_regex("finding_out"))
_DOSE = r"\([^()]{0,30}\)|auc ?\d+|\d[\d.]* ?(?:mg|g)\S*|weekly|daily|q\d\w+"
_COMBINES = re.compile(rf"(?:[ ,/+&-]|and|with|plus|combined|in combination|{_DOSE})*")
_PLUS = re.compile(r" ?(?:[+/]|plus) ?")
_PASSIVE = re.compile(r" (?:was|is|has been) ")
_NEXT_PART = re.compile(r",|\b(?:and|but|then|followed by|before|after|so)\b")
_OPENS_WITH = re.compile(r",? ?(?:and|but|then) (?:then )?(?:(?:on|in|from|since) )?")
_SWITCH_FROM = re.compile(r"\b(?:switch|chang|transition)\w* (?:\w+ )?from \Z")
_SWITCH_TO = re.compile(r" (?:was |has been )?(?:switched|changed|replaced) (?:to|by|with) ")


@dataclass
class _Regimen:
    terms: set[str]
    where: Range


def courses_in(field: Field, sentence: Sentence, findings: Sequence[Finding]) -> Iterator[Telling]:
    regimens, text = _regimens(field, sentence, findings), sentence.text
    cuts = [_cut(sentence, old.where[1], new.where[0]) for old, new in pairwise(regimens)]
    parts = pairwise([sentence.start, *cuts, sentence.end])
    told = [_course(sentence, one, part) for one, part in zip(regimens, parts, strict=True)]
    for at, (old, new) in enumerate(pairwise(regimens)):
        if _SWITCH_FROM.search(text, sentence.start, old.where[0]) or _SWITCH_TO.fullmatch(
            text, old.where[1], new.where[0]
        ):
            told[at : at + 2] = _switched(sentence, told[at], told[at + 1])
    yield from filter(None, told)


def _switched(sentence: Sentence, old: Telling | None, new: Telling | None) -> list[Telling | None]:
    """One ends when the other begins."""
    if not (old and new):
        return [None, None]
    date = new.record.start or old.record.start or old.record.end
    date = date or next(
        (one.date for one in sentence.times if one.date == sentence.calendar.now), None
    )
    return [
        replace(old, record=Record(old.record.terms, None, date), begins=False, ends=not date),
        replace(new, record=replace(new.record, start=date), begins=not date),
    ]


def _regimens(field: Field, sentence: Sentence, findings: Sequence[Finding]) -> list[_Regimen]:
    """Drugs that are joined make one. A word such as "chemotherapy" counts where none is named."""
    regimens: list[_Regimen] = []
    listed = _after_commas_of_a_list(sentence, findings)
    for finding in findings:
        words = finding.fixed_value or finding.text(finding.words)
        is_general = field.options and mentions(words, field.cues, stems=True)
        terms = set() if is_general else set(read_terms(field, words))
        if regimens and _is_joined(sentence, regimens[-1].where, finding.words, listed):
            last = regimens[-1]
            last.terms |= terms
            last.where = last.where[0], max(last.where[1], finding.words[1])
        else:
            regimens.append(_Regimen(terms, finding.words))
    return [regimen for regimen in regimens if regimen.terms] or regimens[:1]


def _after_commas_of_a_list(sentence: Sentence, findings: Sequence[Finding]) -> set[int]:
    """In "CAPOX, FOLFIRI + cetuximab, FOLFOX" the plus joins, so the commas must part."""
    gaps = {
        other.words[0]: sentence.text[one.words[1] : other.words[0]]
        for one, other in pairwise(findings)
        if one.words[1] <= other.words[0]
    }
    commas = {start for start, gap in gaps.items() if gap.strip() == ","}
    last = max(commas, default=0)
    is_list = any(start < last and _PLUS.fullmatch(gap) for start, gap in gaps.items())
    return commas if is_list else set()


def _is_joined(sentence: Sentence, one: Range, other: Range, listed: set[int]) -> bool:
    """Not in "stopped cisplatin and cetuximab was started", or "cisplatin (2019), cetuximab"."""
    text = sentence.text
    if other[0] < one[1]:  # two patterns found the same word
        return True
    is_dated = any(one[1] <= time.start < other[0] for time in sentence.times)
    is_passive = (passive := _PASSIVE.match(text, other[1])) and _VERB.match(text, passive.end())
    has_own_verb = is_passive and _VERB.search(text, sentence.start, one[0])
    is_next = _COMBINES.fullmatch(text, one[1], other[0])
    return bool(is_next) and not (is_dated or has_own_verb or other[0] in listed)


def _cut(sentence: Sentence, start: int, end: int) -> int:
    """Where the words about one regimen give way to those about the next."""
    cuts = sentence.outside_times(_NEXT_PART, start, end)
    for cut in cuts:  # "..., and in May, after a scan, she began"
        opening = _OPENS_WITH.match(sentence.text, cut.start())
        if opening and any(time.start == opening.end() for time in sentence.times):
            return cut.start()
    return cuts[-1].start() if cuts else start


def _course(sentence: Sentence, regimen: _Regimen, part: Range) -> Telling | None:
    """None if it is denied, doubted, only planned, or only named."""
    where, calendar = regimen.where, sentence.calendar
    if sentence.applies(Modifier.NEGATED, where) or sentence.applies(Modifier.UNCERTAIN, where):
        return None
    verbs = list(_VERB.finditer(sentence.text, *part))
    dates = _dates(sentence, where, part, verbs)
    undated = {verb.lastgroup for verb in verbs} - {"neither", *dates}
    start, end = dates.get("start"), dates.get("end")
    is_today = calendar.now and calendar.now in (start, end)
    if calendar.is_future(start) or (_is_planned(sentence, where) and not is_today):
        return None
    if not (regimen.terms or start or end or undated):
        return None
    if not (verbs or dates or _GIVEN.search(sentence.text, sentence.start, part[1])):
        return None
    if is_past := sentence.applies(Modifier.PAST, where) or sentence.is_of_earlier_day(where):
        undated = set()
    record = Record(tuple(sorted(regimen.terms)), start, None if calendar.is_future(end) else end)
    begins = undated == {"start"} and not end
    goes_on = not (is_past or dates or undated) and is_under_way(sentence.text[part[0] : part[1]])
    return sentence.telling(record, begins=begins, ends="end" in undated, goes_on=goes_on)


def _is_planned(sentence: Sentence, where: Range) -> bool:
    text = sentence.text
    plans = list(_PLANNED.finditer(text, sentence.start, where[0]))
    is_done = plans and _DONE.search(text, plans[-1].end(), sentence.clause(where)[1])
    return bool((plans and not is_done) or _PLANNED_AFTER.match(text, where[1]))


def _dates(
    sentence: Sentence, where: Range, part: Range, verbs: Sequence[re.Match[str]]
) -> dict[str, PartialDate | None]:
    """Its "start" and its "end", where it has them."""
    times = [time for time in sentence.times if part[0] <= time.start < part[1]]
    for one, other in pairwise(times):
        if RANGE_LINK.fullmatch(sentence.text, one.end, other.start):
            return {"start": one.date, "end": other.date}
    dates: dict[str, PartialDate | None] = {}
    for time in times:
        role = _role(sentence, time, where, verbs)
        if role in ("start", "end"):
            dates.setdefault(role, time.date)
    return dates


def _role(
    sentence: Sentence, time: Time, where: Range, verbs: Sequence[re.Match[str]]
) -> str | None:
    text = sentence.text
    before = [verb for verb in verbs if verb.end() <= time.start]
    # As in "started cetuximab for a recurrence that was found in May".
    since = max([where[1] * (where[1] <= time.start), *(verb.end() for verb in before)])
    if _OF_THE_DISEASE.search(text, max(since, sentence.clause(time[:2])[0]), time.start):
        return None
    if mark := _MARK.search(text, sentence.start, time.start):
        return mark.lastgroup
    if verbs:
        return (before[-1] if before else verbs[0]).lastgroup
    # "Cisplatin in 2019", but not "pembrolizumab was given today".
    return "start" if time.date != sentence.calendar.now else None
