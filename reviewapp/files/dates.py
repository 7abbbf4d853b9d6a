"""Dates in a table. The order of day and month is settled by the file or the user, not guessed."""

import datetime
import re
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum

from dateutil import parser
from django.utils import timezone

from reviewapp.errors import Refused
from reviewapp.files.rows import Row, RowProblem

_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/. ](\d\d?)[-/. ]\d\d")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
# Excel counts days. Those of 1970 to 2049 are well above SAS's and Stata's counts from 1960.
SERIAL = re.compile(r"(\d{5,6})(?:[.,]\d+)?")
_SERIALS, _DAY_ZERO, _MOSTLY = range(25_569, 54_789), datetime.date(1899, 12, 30), 0.8
# dateutil fills what a date leaves out from a default, so two defaults show what is missing.
_DEFAULTS = [datetime.datetime(2001, 1, 1), datetime.datetime(2002, 3, 3)]  # noqa: DTZ001


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class DateReader:
    def __init__(self, rows: Iterable[Row], *, columns: list[str], order: DateOrder | None) -> None:
        texts = dict.fromkeys(row[column] for row in rows for column in columns)
        self.order = order or _order_of(texts)
        # 40319 is also 4/03/19 without its zero, but then many of the others are no serials.
        numbers = [int(match[1]) for text in texts if (match := SERIAL.fullmatch(text))]
        self._has_serials = sum(n in _SERIALS for n in numbers) >= _MOSTLY * len(numbers)

    def read(self, text: str) -> datetime.date | None:
        if not text:
            return None
        if _ISO.fullmatch(text):  # as workbooks give them, and far quicker this way
            with suppress(ValueError):
                return datetime.date.fromisoformat(text)
        serial = SERIAL.fullmatch(text)
        if serial and self._has_serials and int(serial[1]) in _SERIALS:
            return _DAY_ZERO + datetime.timedelta(days=int(serial[1]))
        numeric = _DAY_AND_MONTH.match(text)
        day_first = bool(numeric) and self.order is DateOrder.DAY_FIRST
        try:
            (date,) = {
                parser.parse(text, default=default, ignoretz=True, dayfirst=day_first).date()
                for default in _DEFAULTS
            }
            # dateutil swaps day and month when the order that it was given does not fit.
            if numeric and date.day != int(numeric[1 if day_first else 2]):
                raise ValueError(text)
            # dateutil guesses the order of 190403, and the century of 13/04/68.
            if re.fullmatch(r"\d{1,6}", text) or (
                str(date.year) not in text and date > timezone.localdate()
            ):
                raise ValueError(text)
        except (ValueError, OverflowError):
            raise RowProblem(f"“{text[:40]}” is not a whole, possible date") from None
        return date


def _order_of(texts: Iterable[str]) -> DateOrder | None:
    found = [match for text in texts if (match := _DAY_AND_MONTH.match(text))]
    day_first = any(int(match[1]) > 12 >= int(match[2]) for match in found)
    month_first = any(int(match[2]) > 12 >= int(match[1]) for match in found)
    if day_first != month_first:
        return DateOrder.DAY_FIRST if day_first else DateOrder.MONTH_FIRST
    for match in found:
        if int(match[1]) != int(match[2]):
            raise Refused(
                f"The file does not settle whether dates such as {match.string[:20]} have the day "
                "or the month first. Give the date order, or write dates as 2019-04-03."
            )
    return None
