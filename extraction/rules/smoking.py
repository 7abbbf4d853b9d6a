"""How much someone smoked and for how long, from the words of a history."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from extraction.parsing.quantities import NUMBER, in_digits
from extraction.text.forms import unit_edits
from extraction.text.rewriting import rewrite
from extraction.text.triggers import exact_regex
from extraction.values.quantities import number_text

CIGARETTES_IN_A_PACK = 20

_PACK = r"(?:packs?|packets?|packages?|pks?|paquets?|ppd)"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\bp\.p\.d\b\.?", "ppd"),
        (rf"\b(?:(\d{{1,2}}) |an? )?({_PACK})[ -]and[ -]a[ -]half", r"0\1+0.5 \2"),
        (r"\b0\+0\.5", "1.5"),
        (r"\b0(\d{1,2})\+0\.5", r"\1.5"),
        (r"\b(?:(?:a|1|un)[ -])?(?:half|demi)\b(?: of)?(?:[ -]a\b)?-?", "0.5 "),
        (r"\b3[ -](?:quarters?|fourths?)\b", "3/4"),
        (r"\b(?:(?:a|1)[ -])?quarter\b", "1/4"),
        (r"\b(?:a|1)[ -]third\b", "1/3"),
        (r"\b2[ -]thirds\b", "2/3"),
        (rf"(?<=\d) +(?:of )?a (?={_PACK})", " "),
        (rf"\b(?:a|un)[ -](?={_PACK}\b|cigarette|year\b|decade)", "1 "),
        (r"\bevery other\b", "every 2"),
        (r" {2,}", " "),
    )
]


def _amount(name: str) -> str:
    number = rf"{NUMBER}(?:/[1-9]\d?)?"
    return rf"(?P<{name}>{number})(?:\ ?(?:-|to|or|a)\ ?(?P<{name}_high>{number}))?\+?"


_RATE = re.compile(
    rf"""{_amount("amount")}[ -]?(?:
        (?P<short>ppd|cpd)\b
      | (?:(?P<pack>{_PACK})(?:\ of\ cigarettes)?|(?P<single>cig(?:arette)?s?\.?))?[ -]?
        (?:(?:/\ ?|(?:per|a|par|each|every)[ -])(?:(?P<every>[1-9])\ )?
           (?P<period>day|d|jour|j|week|wk|semaine|month)s?|(?P<adverb>daily|weekly))\b
    )""",
    re.VERBOSE,
)
_DAYS = {"week": 7, "wk": 7, "semaine": 7, "weekly": 7, "month": 30}
_LENGTH = re.compile(
    rf"{_amount('length')}[ -]?(?:plus )?(?P<unit>years?|yrs?|y|ans|months?|decades?)\b"
    r"(?![ -](?:ago|old|of age|prior|earlier|before (?:diag|pres)|back|since quit)|/o|\.o)"
)
_NOT_SMOKING = re.compile(
    rf"(?:\b{exact_regex('not_smoking')}(?: \w+){{0,2}}"
    r"|\baged?(?: of)?|\bat|\bil y a)[ ~>]*$"
)
_POINT = r"(?:the )?(?:ages? (?:of )?)?(\d\d(?:\d\d)?)\b(?![/.]\d| ?(?:pack|cig|ppd|%))"
_SPAN = re.compile(
    rf"(?:\b(?:from|since|between|de)\b|(?=\bage)|(?=\b(?:19|20)\d\d\b)) ?{_POINT}"
    rf" ?(?:-|to|until|till|through|and|a) ?{_POINT}(?! ?(?:years?|yrs?)\b(?! old| of age))"
)
_START = re.compile(
    rf"\b(?:since|from|start\w*|beg[ai]n\w*)(?: smoking)?(?: at| in)? {_POINT}( years ago)?"
)
_END = re.compile(
    rf"\b(?:until|till|quit\w*|stopp\w+)(?: smoking)?(?: at| in)? {_POINT}( years ago)?"
)
_NEXT_PERIOD = re.compile(r"\b(?:then|and|plus|followed|later|before|after|previously|puis)\b|[+;]")
# On a form, where the unit is the label: "Packs/day: 1.5, Years smoked: 20".
_LABELS = rf"(?:(?:{_PACK}|cig(?:arette)?s?)(?: ?/ ?| per | a )day|ppd|(?<!pack.)years)"
_CONTEXT = 40


@dataclass(frozen=True, slots=True)
class Amount:
    """A number or a stated range, and where in the text it ends."""

    low: Decimal
    high: Decimal
    end: int

    @property
    def middle(self) -> Decimal:
        return (self.low + self.high) / 2

    def __str__(self) -> str:
        low, high, middle = (rounded(number) for number in (self.low, self.high, self.middle))
        return low if self.low == self.high else f"{middle} (the middle of {low} to {high})"


@dataclass(frozen=True, slots=True)
class Period:
    packs_a_day: Amount
    years: Amount


def rounded(number: Decimal) -> str:
    return number_text(round(number, 2))


def read_periods(wording: str) -> list[Period]:
    """Each rate with its duration; nothing unless every rate has exactly one."""
    text = re.sub(r"\byears (?:smoked|(?:of )?smoking)", "years", in_digits(wording))
    text = rewrite(text, unit_edits(text, _LABELS))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    rates, lengths = list(_rates(text)), list(_lengths(text))
    if len(lengths) < len(rates):
        lengths = sorted([*lengths, *_spans(text)], key=lambda length: length.end)
    if len(_without_repeats(rates)) == 1 and not (len(rates) == len(lengths) and "then" in text):
        rates = rates[:1]
        lengths = _without_repeats(lengths) or _start_to_end(text)
    if len(rates) != len(lengths):
        return []
    periods = [Period(*pair) for pair in zip(rates, lengths, strict=True)]
    for first, second in pairwise(periods):
        # Otherwise the second may be the first one again, in a model's faulty arithmetic.
        between = text[
            max(first.packs_a_day.end, first.years.end) : min(
                second.packs_a_day.end, second.years.end
            )
        ]
        if not _NEXT_PERIOD.search(between):
            return []
    return periods


def _rates(text: str) -> Iterator[Amount]:
    for match in _RATE.finditer(text):
        in_packs = match["pack"] or match["short"] == "ppd"
        days = _DAYS.get(match["period"] or match["adverb"], 1) * int(match["every"] or 1)
        rate = _scaled(match, "amount", 1, days * (1 if in_packs else CIGARETTES_IN_A_PACK))
        # "20 a day" can only be cigarettes; "2 a day" could be either.
        if in_packs or match["single"] or match["short"] or _number(match["amount"]) >= 5:
            yield rate


def _lengths(text: str) -> Iterator[Amount]:
    for match in _LENGTH.finditer(text):
        before = text[max(0, match.start() - _CONTEXT) : match.start()]
        if not _NOT_SMOKING.search(before) or before.endswith("after "):
            months = {"m": 1, "d": 120}.get(match["unit"][0], 12)
            yield _scaled(match, "length", months, 12)


def _spans(text: str) -> Iterator[Amount]:
    """From one age to another, or one year to another."""
    for match in _SPAN.finditer(text):
        yield from _between(int(match[1]), int(match[2]), match.end())


def _start_to_end(text: str) -> list[Amount]:
    starts, ends = _START.findall(text), _END.findall(text)
    if len(starts) != 1 or len(ends) != 1:
        return []
    (start, start_ago), (end, end_ago) = starts[0], ends[0]
    if start_ago != end_ago:
        return []
    sign = -1 if start_ago else 1
    return _between(sign * int(start), sign * int(end), len(text))


def _between(start: int, stop: int, end: int) -> list[Amount]:
    years = Decimal(stop - start)
    return [Amount(years, years, end)] if 0 < years < 100 else []


def _scaled(match: re.Match[str], name: str, times: int, over: int) -> Amount:
    ends = (match[name], match[f"{name}_high"] or match[name])
    low, high = sorted(_number(end) * times / over for end in ends)
    return Amount(low, high, match.end())


def _number(text: str) -> Decimal:
    top, _, bottom = text.partition("/")
    return Decimal(top) / int(bottom or 1)


def _without_repeats(amounts: list[Amount]) -> list[Amount]:
    """One amount said again, as in "10 cigarettes a day (half a pack a day)", is one amount."""
    return amounts[:1] if len({(amount.low, amount.high) for amount in amounts}) == 1 else amounts
