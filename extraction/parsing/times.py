"""The times that a note speaks of, as dates: "3 May 2021", "last March" or "two years ago".

Each is as exact as its words. Days give a day, weeks and months a month, and years a year.
"""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from extraction.parsing.dates import MONTHS, read_date
from extraction.text.cues import mentions
from extraction.text.triggers import word_list
from extraction.text.words import fold
from extraction.values import PartialDate

_NUMBERS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty"""
_COUNTS = {word: count for count, word in enumerate(_NUMBERS.split(), 1)}
_COUNTS |= {"a": 1, "an": 1, "a couple of": 2}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_STEPS = {"last": -1, "this past": -1, "this": 0, "next": 1}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9}

_MONTH = rf"(?:{'|'.join(sorted(MONTHS, key=len, reverse=True))})(?![a-z])\.?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
_COUNT = rf"\d{{1,3}}|{'|'.join(sorted(_COUNTS, key=len, reverse=True))}"
_UNIT = r"day|week|wk|fortnight|month|mo|year|yr"
_STEP = "|".join(_STEPS)
_NO_AMOUNT = r"(?![\d/]|[.,]\d|\s?(?:mg|mcg|g|gy|cgy|ml|cc|iu|u|units?|mm|cm|kcal|hrs|hours|h)\b)"
RANGE_LINK = re.compile(r" ?(?:-|to|until|till|through|thru|and) ?")
# It has no groups, so that it can be part of a pattern.
RELATIVE = (
    rf"today|yesterday|this (?:morning|afternoon)|(?:{_COUNT}) (?:{_UNIT})s? ago"
    rf"|(?:last|this) (?:week|month|year|{_MONTH})"
)
_TIME = re.compile(
    rf"""(?<![\w/])(?<!\d\.)(?:
      (?P<iso>{_YEAR}[-/.]\d\d?[-/.]\d\d?)(?!\d)
    | (?P<one>\d\d?)(?P<sign>[-/.])(?P<two>\d\d?)(?P=sign)(?P<year>{_YEAR}|(?<=/)\d\d)(?![\d/])
    | (?P<whole>
          {_DAY}[\s-](?:of\s)?{_MONTH},?[\s-]{_YEAR} | {_MONTH}\s{_DAY},?\s{_YEAR}
        | {_MONTH},?[\s-](?:of\s)?{_YEAR} | (?:0?[1-9]|1[0-2])/{_YEAR} | {_YEAR}-(?:0[1-9]|1[0-2])
      ){_NO_AMOUNT}
    | (?P<month_of>{_MONTH})\s(?:of\s)?(?P<year_step>last|this)\syear
    | (?P<day_month>{_DAY}\s(?:of\s)?{_MONTH} | {_MONTH}\s{_DAY}(?![a-z]){_NO_AMOUNT})
    | (?P<ago>{_COUNT.replace(" ", "[ ]")})[\s-](?P<ago_unit>{_UNIT})s?\s(?:ago|back)
    | (?:in|within)\s(?P<ahead>{_COUNT.replace(" ", "[ ]")})[\s-](?P<ahead_unit>{_UNIT})s?\b
    | (?<!the\s)(?P<step>{_STEP.replace(" ", "[ ]")})\s
      (?P<period>week|month|year|{_MONTH}|{"|".join([*_WEEKDAYS, *_SEASON_STARTS])})\b(?!\s{_YEAR})
    | (?P<day>today|tonight|this\s(?:morning|afternoon|evening|visit)
        | yesterday|last\snight|tomorrow)\b
    | on\s(?P<weekday>{"|".join(_WEEKDAYS)})\b(?!,?\s(?:the\s)?(?:\d|{_MONTH}))
    | (?P<month>{_MONTH})
    | (?P<bare_year>{_YEAR})(?![a-z]){_NO_AMOUNT}
    )""",
    re.VERBOSE,
)
# "May" and "march" are other words too.
_BEFORE_A_MONTH = re.compile(
    r"(?:\A|\b(?:in|since|from|until|till|through|to|and|of|early|late|mid|during)[\s-]|[(-] ?)\Z"
)
_IN_FIGURES = re.compile(r"(?<![\d/.-])(\d\d?)([-/.])(\d\d?)\2(?:19|20)?\d\d(?![\d/])")
_DAYS_AHEAD = {"yesterday": -1, "last night": -1, "tomorrow": 1}


class Time(NamedTuple):
    """`text[start:end]`. It has no date if that depends on a note which has none."""

    start: int
    end: int
    date: PartialDate | None


def is_day_first(texts: Iterable[str]) -> bool | None:
    """How a case writes 03/04/2021, if its other dates show that and all agree."""
    orders = {
        int(one) > 12
        for text in texts
        for one, _, two in _IN_FIGURES.findall(text)
        if (int(one) > 12) != (int(two) > 12)
    }
    return orders.pop() if len(orders) == 1 else None


@dataclass(frozen=True, slots=True)
class Calendar:
    """As the author of one note saw it."""

    today: datetime.date | None
    day_first: bool | None = None

    @property
    def now(self) -> PartialDate | None:
        return PartialDate.of(self.today) if self.today else None

    def is_future(self, date: PartialDate | None) -> bool:
        return bool(date and self.today and date.first > self.today)

    def is_present(self, words: str) -> bool:
        return mentions(words, (*word_list("present_time"), "today", "current", "this visit"))

    def read(self, words: str) -> PartialDate | None:
        """The date of the one time in these words, such as "about two years ago"."""
        found = self.times(fold(words))
        return found[0].date if len(found) == 1 else None

    def times(self, folded: str, start: int = 0, end: int | None = None) -> list[Time]:
        matches = list(_TIME.finditer(folded, start, len(folded) if end is None else end))
        times: list[Time] = []
        for match in reversed(matches):
            calendar, later = self, times[-1] if times else None
            # In "March to June 2019", the year is that of both.
            if later and later.date and RANGE_LINK.fullmatch(folded, match.end(), later.start):
                is_yearless = match["month"] or match["day_month"]
                calendar = Calendar(later.date.last) if is_yearless else self
            elif match["month"] and not _BEFORE_A_MONTH.search(folded, start, match.start()):
                continue
            try:
                times.append(Time(*match.span(), calendar._date(match)))
            except (ValueError, OverflowError):  # no such day
                continue
        return times[::-1]

    def _date(self, match: re.Match[str]) -> PartialDate | None:
        if written := match["iso"] or match["whole"] or match["bare_year"]:
            return _written(written)
        if match["year"]:
            return self._in_figures(int(match["one"]), int(match["two"]), int(match["year"]))
        return _relative(match, self.today) if self.today else None

    def _in_figures(self, one: int, two: int, year: int) -> PartialDate:
        """Only the year, if nothing tells the day from the month."""
        if year < 100:
            year += 2000 if 2000 + year <= (self.today.year + 1 if self.today else 2068) else 1900
        orders = {True: (two, one), False: (one, two)}
        possible = {
            day_first: PartialDate.of(datetime.date(year, month, day))
            for day_first, (month, day) in orders.items()
            if month <= 12
        }
        if self.day_first in possible:
            return possible[bool(self.day_first)]
        if not (dates := set(possible.values())):
            raise ValueError("neither number is a month")
        dates = dates & {self.now} or {date for date in dates if not self.is_future(date)} or dates
        return dates.pop() if len(dates) == 1 else PartialDate(year)


def _written(words: str) -> PartialDate:
    if not (parsed := read_date(" ".join(words.replace(",", " ").split()))):
        raise ValueError("it is no date")
    return PartialDate.load(parsed.text)


def _relative(match: re.Match[str], today: datetime.date) -> PartialDate:
    if words := match["day"]:
        return _shifted(today, _DAYS_AHEAD.get(" ".join(words.split()), 0), "day")
    if count := match["ago"] or match["ahead"]:
        number = _COUNTS.get(count) or int(count)
        unit = match["ago_unit"] or match["ahead_unit"]
        return _shifted(today, -number if match["ago"] else number, unit)
    if match["month_of"]:
        return PartialDate(today.year + _STEPS[match["year_step"]], _month(match["month_of"]))
    if words := match["day_month"] or match["month"]:
        date = _written(f"{words} {today.year}")
        return date if date.first <= today else _written(f"{words} {today.year - 1}")
    return _stepped(today, _STEPS.get(match["step"], -1), match["period"] or match["weekday"])


def _stepped(today: datetime.date, step: int, period: str) -> PartialDate:
    """The last, this or the next of its kind."""
    if period in ("week", "month", "year"):
        return _shifted(today, step, period)
    if period in _WEEKDAYS:
        ahead = (_WEEKDAYS.index(period) - today.weekday()) % 7
        return _shifted(today, [ahead - 7, ahead, ahead or 7][step + 1], "day")
    if period in _SEASON_STARTS:
        is_over = today.month > _SEASON_STARTS[period] + 2
        return PartialDate(today.year + [-(not is_over), 0, is_over][step + 1])
    month = _month(period)
    years = [-(month >= today.month), 0, month <= today.month][step + 1]
    return PartialDate(today.year + years, month)


def _month(name: str) -> int:
    return MONTHS[name.rstrip(".")]


def _shifted(today: datetime.date, count: int, unit: str) -> PartialDate:
    if unit == "day":
        return PartialDate.of(today + datetime.timedelta(count))
    if unit in ("week", "wk", "fortnight"):
        day = today + datetime.timedelta(weeks=count * (2 if unit == "fortnight" else 1))
        return PartialDate(day.year, day.month)
    if unit in ("year", "yr"):
        return PartialDate(datetime.date(today.year + count, 1, 1).year)
    year, month = divmod(today.year * 12 + today.month - 1 + count, 12)
    return PartialDate(datetime.date(year, 1, 1).year, month + 1)
