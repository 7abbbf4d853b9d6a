"""One case's time to each endpoint. What is impossible is set aside, and never repaired."""

import datetime
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.utils import timezone

from reviewapp.cohorts.outcomes.blanks import UNKNOWN, is_blank
from reviewapp.cohorts.outcomes.codes import Legend, legends_of
from reviewapp.cohorts.outcomes.mapping import DEATH, Mapping, Timed, Unit
from reviewapp.cohorts.outcomes.times import Time
from reviewapp.cohorts.outcomes.visits import Visits
from reviewapp.errors import Refused
from reviewapp.files.dates import DateReader
from reviewapp.files.numbers import DecimalMark, read_number
from reviewapp.files.rows import Row, RowProblem

PLACEHOLDER_YEAR = 1900  # and before
LONGEST_MONTHS = 1500
_PLACEHOLDER_TIMES = {Unit.DAYS: (9999,), Unit.MONTHS: (999,), Unit.YEARS: (99,)}


@dataclass(frozen=True)
class Timing:
    time: Time | None  # as the row gives it, even if that is impossible
    problem: str = ""


class Timer:
    """Reads the rows of one file, whose columns go by their headings."""

    def __init__(self, rows: Sequence[Row], mapping: Mapping, mark: DecimalMark) -> None:
        self._mapping, self._mark = mapping, mark
        self._dates = DateReader(rows, columns=mapping.date_columns, order=mapping.date_order)
        self.legends = {legend.status.name: legend for legend in legends_of(mapping, rows)}
        for legend in self.legends.values():
            legend.require_settled()
        for name, rule in mapping.times.items():
            if not rule.last_seen:
                _refuse_one_sided(rows, rule.time, self.legends[name])
            for heading in rule.time_columns:
                if mapping.unit_of(heading) is Unit.DAYS and mark is DecimalMark.POINT:
                    _refuse_dotted_thousands([row[heading] for row in rows], heading)

    def timings(self, visits: Visits) -> Iterator[tuple[str, Timing]]:
        for name, rule in (self._mapping.times | self._mapping.derived).items():
            try:
                if isinstance(rule, Timed):
                    timing = self._given(visits, rule, self.legends[name])
                else:
                    timing = self._derived(visits, rule)
            except RowProblem as problem:
                timing = Timing(None, str(problem))
            yield name, timing

    def start(self, visits: Visits) -> datetime.date | None:
        """Of its follow-up, in a file of dates."""
        with suppress(RowProblem):
            if heading := self._mapping.origin:
                return self._date(visits.only(heading), heading)
        return None

    def doubts(self, visits: Visits) -> Iterator[str]:
        """What is odd but possible."""
        last_seen = self._mapping.last_seen
        for name, event in self._mapping.events.items():
            for row in filter(self.legends[name].is_unconfirmed, visits.rows):
                yield f"{event.status} is “{row[event.status]}”, which counts as no event"
            with suppress(RowProblem):
                date, seen = self._date_of(visits, name), self._last_seen(visits)
                if date and seen and date > seen and name != DEATH:
                    yield f"{event.date} is after {last_seen}"
        for name, rule in self._mapping.times.items():
            with suppress(RowProblem):
                if rule.last_seen and self.legends[name].status.is_of_death:
                    died, last = (
                        self._months(visits.latest(heading, self._months), heading)
                        for heading in rule.time_columns
                    )
                    if last > died:
                        yield f"{rule.last_seen} is after {rule.time}"

    def _given(self, visits: Visits, rule: Timed, legend: Legend) -> Timing:
        row, heading = visits.first_event(legend, rule.time, self._months), rule.time
        happened, is_timed = legend.happened(row), not is_blank(row[rule.time])
        if rule.last_seen:
            if happened is None and (is_timed or not rule.event):
                happened = is_timed
            if happened is False:
                if is_timed and not legend.explains_a_date(row):
                    raise RowProblem(f"{rule.event} says no event, but {rule.time} has a time")
                row, heading = visits.latest(rule.last_seen, self._months), rule.last_seen
        if happened is None:
            raise RowProblem(f"{rule.event} is blank")
        months = self._months(row, heading)
        return Timing(Time(months, happened), f"{heading} is negative" * (months < 0))

    def _months(self, row: Row, heading: str) -> float:
        if is_blank(row[heading]):
            raise RowProblem(f"{heading} is blank")
        time, unit = read_number(row[heading], self._mark), self._mapping.unit_of(heading)
        if time is None:
            raise RowProblem(f"{heading} is “{row[heading][:40]}”, which is not a number")
        if time in _PLACEHOLDER_TIMES[unit]:
            raise RowProblem(f"{heading} is only a placeholder")
        if time * unit.months > LONGEST_MONTHS:
            raise RowProblem(f"{heading} is longer than a life, so check its unit")
        return time * unit.months

    def _derived(self, visits: Visits, names: Sequence[str]) -> Timing:
        mapping = self._mapping
        if not (origin := self._date(visits.only(mapping.origin), mapping.origin)):
            raise RowProblem(f"{mapping.origin} is blank")
        death = self._date_of(visits, DEATH) if DEATH in mapping.events else None
        dated = {name: date for name in names if (date := self._date_of(visits, name))}
        # A failure that was found on the day of death came before it.
        first = min(dated, key=lambda name: (dated[name], name == DEATH), default=None)
        if first:
            end, heading = dated[first], mapping.events[first].date
        elif death:
            first, end, heading = DEATH, death, mapping.events[DEATH].date
        elif seen := self._last_seen(visits):
            end, heading = seen, mapping.last_seen
        else:
            raise RowProblem(f"it has no event, and {mapping.last_seen} is blank")
        months = (end - origin).days * Unit.DAYS.months
        time = Time(months, bool(dated), str(end) if dated else None, first, str(origin))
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

    def _date_of(self, visits: Visits, name: str) -> datetime.date | None:
        """None if the event did not happen."""
        event, legend = self._mapping.events[name], self.legends[name]
        row = visits.first_event(legend, event.date, self._date)
        date, status = self._date(row, event.date), row[event.status]
        happened = legend.happened(row)
        if happened and not date:
            raise RowProblem(f"{event.status} is “{status}”, but {event.date} is blank")
        # A registry's "date of last contact or death" is the event's only if the status says so.
        if event.date == self._mapping.last_seen:
            if happened is None:
                raise RowProblem(f"{event.status} does not say whether the event happened")
            return date if happened else None
        if happened is False and date and not legend.explains_a_date(row):
            raise RowProblem(f"{event.status} is “{status}”, but {event.date} has a date")
        for heading in (event.status, event.date) if happened is None and not date else ():
            if row[heading].casefold() in UNKNOWN:
                raise RowProblem(f"{heading} is “{row[heading]}”, so the event is not known")
        return None if happened is False else date

    def _last_seen(self, visits: Visits) -> datetime.date | None:
        heading = self._mapping.last_seen
        return self._date(visits.latest(heading, self._date), heading)

    def _date(self, row: Row, heading: str) -> datetime.date | None:
        return None if is_blank(row[heading]) else self._dates.read(row[heading])


def _refuse_one_sided(rows: Sequence[Row], heading: str, legend: Legend) -> None:
    """Setting those rows aside would leave a cohort in which all died, or none did."""
    timed: dict[bool | None, list[bool]] = {True: [], False: [], None: []}
    for row in rows:
        with suppress(RowProblem):
            timed[legend.happened(row)].append(not is_blank(row[heading]))
    for happened, who in [(True, "with"), (False, "without")]:
        if len(timed[happened]) > 1 and not any(timed[happened]) and any(timed[not happened]):
            raise Refused(
                f"{heading} is blank for everyone {who} the event. Give the time to the event as "
                "the time, and beside it the column of the time to the last follow-up."
            )


def _refuse_dotted_thousands(days: list[str], heading: str) -> None:
    dotted = [each for each in days if "." in each]
    if dotted and all(re.fullmatch(r"[1-9]\d?\.\d{3}", each) for each in dotted):
        raise Refused(
            f"The file does not settle whether the point in {dotted[0]} ({heading}) marks decimals "
            "or thousands. Write days without a thousands separator."
        )
