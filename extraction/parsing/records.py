"""Records as people and other tools write them: "cisplatin (March 2019 to 2019-05-20); ..."."""

import re
from functools import lru_cache

from extraction.fields import Field
from extraction.parsing.layout import Parsed
from extraction.parsing.times import Calendar
from extraction.text.cues import Phrases
from extraction.text.triggers import exact_regex
from extraction.text.words import fold
from extraction.values import PartialDate, Record, Records
from extraction.values.records import NO_RECORDS, UNSPECIFIED

_BETWEEN_TERMS = re.compile(r"\s*(?:[+,/&]|\b(?:and|plus|with)\b)\s*", re.IGNORECASE)
_NO_TERM = re.compile(rf"|{UNSPECIFIED}|unknown|not (?:stated|specified|given|known)")
_NOTHING = re.compile(exact_regex("nothing"))
_LEAD_IN = re.compile(r"(?:[\s,:(-]|\b(?:on|in|from|since|until|till|to)\b)*\Z")
_UNTIL = re.compile(r"\b(?:to|until|till)\b")
_AROUND_DATES = re.compile(r"(?:[\s,.()?-]|\b(?:to|until|till|through|now|present|ongoing)\b)*")


@lru_cache(maxsize=64)
def term_phrases(field: Field) -> Phrases[str]:
    """Every word for each of the field's options."""
    return Phrases(
        (word, option.value)
        for option in field.options
        for word in (*option.synonyms, option.value)
    )


def read_terms(field: Field, what: str) -> tuple[str, ...]:
    """The options that it names. Anything else is kept as written, since no list has every drug."""
    terms = []
    for piece in _BETWEEN_TERMS.split(" ".join(re.sub(r"[();]", " ", what).split())):
        if not _NO_TERM.fullmatch(folded := fold(piece)):
            terms += [hit.meaning for hit in term_phrases(field).find(folded)] or [piece.lower()]
    return tuple(sorted(set(terms)))


def says_none(words: str) -> bool:
    return bool(_NOTHING.fullmatch(fold(words).rstrip(".")))


def read_records(field: Field, text: str) -> Parsed | None:
    if says_none(text):
        return Parsed(NO_RECORDS)
    records = [_record(field, item) for item in re.split(r"[;\n]", text) if item.strip()]
    if not records or None in records:
        return None
    return Parsed(Records.of(filter(None, records)).stored)


def _record(field: Field, item: str) -> Record | None:
    """None unless all that follows its name is one date, or a start and an end in that order."""
    text = fold(item)
    times = Calendar(None).times(text)
    name = _LEAD_IN.sub("", text[: times[0].start]) if times else text
    dates, done = list[PartialDate](), len(name)
    for time in times:
        is_either_way = (
            time.date and not time.date.month and not text[time.start : time.end].isdigit()
        )
        if (
            time.date is None
            or is_either_way
            or (dates and not _AROUND_DATES.fullmatch(text, done, time.start))
        ):
            return None
        dates.append(time.date)
        done = time.end
    if not _AROUND_DATES.fullmatch(text, done) or re.search(r"\d[-/.]\d|\(.*\d", name):
        return None
    if says_none(name):
        return None
    terms = read_terms(field, name)
    match dates:
        case []:
            return Record(terms)
        case [end] if _UNTIL.search(text, len(name), times[0].start):
            return Record(terms, None, end) if field.lasting else None
        case [start]:
            return Record(terms, start)
        case [start, end] if field.lasting and start.first <= end.last:
            return Record(terms, start, end)
    return None
