"""A case's timeline, laid out: where along it each note, value and record stands."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from extraction.fields import FieldType
from extraction.values import Span, State
from reviewapp.datasets.timeline import Moment
from reviewapp.studies.models import Report

# In hundredths of the width.
_MARGIN, _PER_LETTER, _PER_YEAR = 3, 1.9, 9
_LONGEST_LABEL = 14
# Marks that are nearer than this would hide one another. The list has them all.
_APART = 1.2


class Point(NamedTuple):
    moment: Moment
    x: float
    label: str = ""  # where the value changes, if there is room
    until: float | None = None


class Lane(NamedTuple):
    """All of a field's answers, or else one of its records."""

    label: str
    points: list[Point]
    record: Moment | None = None


class Line(NamedTuple):
    report: Report
    x: float | None
    moments: list[Moment]
    copied: int  # characters


@dataclass(frozen=True)
class Chart:
    lines: list[Line]
    lanes: list[Lane]
    years: list[tuple[int, float]]

    @property
    def ticks(self) -> list[Line]:
        return list({line.x // _APART: line for line in self.lines if line.x is not None}.values())

    @property
    def undated(self) -> int:
        return sum(line.x is None for line in self.lines)

    @property
    def with_copies(self) -> int:
        return sum(bool(line.copied) for line in self.lines)


class _Axis(NamedTuple):
    first: datetime.date
    last: datetime.date

    def x(self, day: datetime.date) -> float:
        share = (day - self.first).days / ((self.last - self.first).days or 1)
        return round(_MARGIN + min(1, share) * (100 - 2 * _MARGIN), 2)

    def years(self) -> Iterator[tuple[int, float]]:
        shown = -float(_PER_YEAR)
        for year in range(self.first.year + 1, self.last.year + 1):
            if (x := self.x(datetime.date(year, 1, 1))) - shown >= _PER_YEAR:
                yield year, (shown := x)


def chart_of(reports: Sequence[Report], moments: Sequence[Moment], copies: Sequence[Span]) -> Chart:
    days = [report.date for report in reports if report.date]
    days += [moment.date.middle() for moment in moments if moment.date]
    axis = _Axis(min(days, default=datetime.date.min), max(days, default=datetime.date.min))
    told: dict[int, list[Moment]] = defaultdict(list)
    for moment in moments:
        if moment.note:
            told[moment.note.report].append(moment)
    copied: Counter[int] = Counter()
    for span in copies:
        copied[span.report] += span.end - span.start
    lines = [
        Line(one, axis.x(one.date) if one.date else None, told[one.pk], copied[one.pk])
        for one in reports
    ]
    return Chart(lines, list(_lanes(moments, axis)), list(axis.years()))


def _lanes(moments: Sequence[Moment], axis: _Axis) -> Iterator[Lane]:
    for field, own in groupby(moments, lambda moment: moment.field):
        if field.type is not FieldType.RECORDS:
            yield Lane(field.label, list(_answers(own, axis)))
            continue
        for at, record in enumerate(one for one in own if one.state is State.FOUND):
            start, end = record.date or record.end, record.date and record.end
            until = axis.x(end.middle()) if end else None
            points = [Point(record, axis.x(start.middle()), until=until)] if start else []
            yield Lane("" if at else field.label, points, record)


def _answers(moments: Iterator[Moment], axis: _Axis) -> Iterator[Point]:
    labelled, free_from, drawn = "", 0.0, set()
    for moment in moments:
        if moment.date:
            x, label = axis.x(moment.date.middle()), moment.shown[:_LONGEST_LABEL]
            if is_labelled := label != labelled and x >= free_from:
                labelled, free_from = label, x + _PER_LETTER * (len(label) + 0.5)
            if is_labelled or (label, x // _APART) not in drawn:
                drawn.add((label, x // _APART))
                yield Point(moment, x, label * is_labelled)
