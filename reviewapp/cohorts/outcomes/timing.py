"""One row's time to each endpoint. What is impossible is set aside, and never repaired."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.utils import timezone

from reviewapp.cohorts.outcomes.mapping import DEATH, Codes, Dated, Mapping, Timed, Unit
from reviewapp.errors import Refused
from reviewapp.files.dates import DateReader
from reviewapp.files.numbers import DecimalMark, read_number
from reviewapp.files.rows import Row, RowProblem

YES = ("1", "yes", "y", "true", "event", "dead", "died", "deceased", "persistent")
UNCONFIRMED = ("possible", "suspected")
NO = ("0", "no", "n", "false", "none", "censored", "alive", "living", *UNCONFIRMED)
UNKNOWN = ("unknown", "unk", "?", "missing", "not known", "[unknown]", "[not available]")
BLANK = ("", "-", ".", "na", "n/a", "#n/a", "nan", "null", "[not applicable]", *UNKNOWN)
PLACEHOLDER_YEAR = 1900  # and before
LONGEST_MONTHS = 1500


class Time(NamedTuple):
    months: float
    event: bool
    date: str | None = None  # of the event


@dataclass(frozen=True)
class Timing:
    time: Time | None  # as the row gives it, even if that is impossible
    problem: str = ""


class Timer:
    """Reads the rows of one file, whose columns go by their headings."""

    def __init__(self, rows: Sequence[Row], mapping: Mapping, mark: DecimalMark) -> None:
        self._mapping, self._mark = mapping, mark
        self._dates = DateReader(rows, columns=mapping.date_columns, order=mapping.date_order)
        statuses = [(each.event, each) for each in mapping.times.values()]
        for heading, codes in statuses + [(each.status, each) for each in mapping.events.values()]:
            written = {_code(row[heading]) for row in rows}
            if not (codes.yes and codes.no) and "2" in written and "0" not in written:
                raise Refused(
                    f"The column {heading} is coded 1 and 2, and either could be the event. Give "
                    "both the code of an event and that of none, or code it 0 and 1."
                )
        for each in mapping.times.values():
            if (mapping.unit or each.headed_unit) is Unit.DAYS and mark is DecimalMark.POINT:
                _refuse_dotted_thousands([row[each.time] for row in rows], each.time)

    def timings(self, row: Row) -> Iterator[tuple[str, Timing]]:
        for name, rule in (self._mapping.times | self._mapping.derived).items():
            try:
                timing = (
                    self._given(row, rule) if isinstance(rule, Timed) else self._derived(row, rule)
                )
            except RowProblem as problem:
                timing = Timing(None, str(problem))
            yield name, timing

    def doubts(self, row: Row) -> Iterator[str]:
        """What is odd but possible."""
        for event in self._mapping.events.values():
            status = row[event.status]
            if _code(status) in UNCONFIRMED and _happened(row, event.status, event) is False:
                yield f"{event.status} is “{status}”, which counts as no event"
            try:
                date, seen = self._date_of(row, event), self._date(row, self._mapping.last_seen)
            except RowProblem:
                continue
            if date and seen and date > seen and event is not self._mapping.events.get(DEATH):
                yield f"{event.date} is after {self._mapping.last_seen}"

    def _given(self, row: Row, rule: Timed) -> Timing:
        time, happened = read_number(row[rule.time], self._mark), _happened(row, rule.event, rule)
        if happened is None or is_blank(row[rule.time]):
            raise RowProblem(f"{rule.event if happened is None else rule.time} is blank")
        if time is None:
            raise RowProblem(f"{rule.time} is “{row[rule.time][:40]}”, which is not a number")
        months = time * (self._mapping.unit or rule.headed_unit or Unit.MONTHS).months
        if months > LONGEST_MONTHS:
            raise RowProblem(f"{rule.time} is longer than a life; is the unit right?")
        return Timing(Time(months, happened), f"{rule.time} is negative" * (time < 0))

    def _derived(self, row: Row, names: Sequence[str]) -> Timing:
        mapping = self._mapping
        if not (origin := self._date(row, mapping.origin)):
            raise RowProblem(f"{mapping.origin} is blank")
        death = self._date_of(row, mapping.events[DEATH]) if DEATH in mapping.events else None
        events = [mapping.events[name] for name in names]
        dated = sorted((date, each.date) for each in events if (date := self._date_of(row, each)))
        if dated:
            end, heading = dated[0]
        elif death:
            end, heading = death, mapping.events[DEATH].date
        elif seen := self._date(row, mapping.last_seen):
            end, heading = seen, mapping.last_seen
        else:
            raise RowProblem(f"it has no event, and {mapping.last_seen} is blank")
        time = Time(
            (end - origin).days * Unit.DAYS.months, bool(dated), str(end) if dated else None
        )
        if end < origin:
            return Timing(time, f"{heading} is before {mapping.origin}")
        # Where the origin is in the future too, the dates were shifted to hide them.
        if origin <= timezone.localdate() < end:
            return Timing(time, f"{heading} is in the future")
        if origin.year <= PLACEHOLDER_YEAR or time.months > LONGEST_MONTHS:
            return Timing(time, f"{mapping.origin} or {heading} is only a placeholder")
        if death and end > death:
            return Timing(time, f"{heading} is after the death")
        return Timing(time)

    def _date_of(self, row: Row, event: Dated) -> datetime.date | None:
        """None if the event did not happen."""
        date, status = self._date(row, event.date), row[event.status]
        happened = _happened(row, event.status, event)
        if happened and not date:
            raise RowProblem(f"{event.status} is “{status}”, but {event.date} is blank")
        # A registry's "date of last contact or death" is the event's only if the status says so.
        if event.date == self._mapping.last_seen:
            if happened is None:
                raise RowProblem(f"{event.status} does not say whether the event happened")
            return date if happened else None
        # "No" contradicts a date. An unconfirmed or a mapped code explains it.
        if happened is False and date and not (event.no or _code(status) in UNCONFIRMED):
            raise RowProblem(f"{event.status} is “{status}”, but {event.date} has a date")
        for heading in (event.status, event.date) if happened is None and not date else ():
            if row[heading].casefold() in UNKNOWN:
                raise RowProblem(f"{heading} is “{row[heading]}”, so the event is not known")
        return None if happened is False else date

    def _date(self, row: Row, heading: str) -> datetime.date | None:
        return None if is_blank(row[heading]) else self._dates.read(row[heading])


def is_blank(text: str) -> bool:
    return text.casefold() in BLANK


def _happened(row: Row, heading: str, codes: Codes) -> bool | None:
    code = _code(row[heading])
    usual = [(() if codes.yes else YES, True), (() if codes.no else NO, False)]
    for known, happened in [(codes.yes, True), (codes.no, False), *usual]:
        if code in map(_code, known):
            return happened
    if is_blank(code):
        return None
    raise RowProblem(f"{heading} is “{row[heading][:40]}”, which is not a known event code")


def _code(text: str) -> str:
    """As cBioPortal writes it, "1:DECEASED" is a 1."""
    return re.sub(r"(?<=^\d)(?:[.,]0|:.+)$", "", text.casefold())


def _refuse_dotted_thousands(days: list[str], heading: str) -> None:
    dotted = [each for each in days if "." in each]
    if dotted and all(re.fullmatch(r"[1-9]\d?\.\d{3}", each) for each in dotted):
        raise Refused(
            f"The file does not settle whether the point in {dotted[0]} ({heading}) marks decimals "
            "or thousands. Write days without a thousands separator."
        )
