"""A case's rows, where a form is filled in at each visit, as the one row that an endpoint needs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from reviewapp.cohorts.outcomes.blanks import is_blank
from reviewapp.cohorts.outcomes.codes import Legend
from reviewapp.files.rows import Row, RowProblem

Order = Callable[[Row, str], Any]  # reads a column's date or time


@dataclass(frozen=True)
class Visits:
    rows: Sequence[Row]

    def only(self, column: str) -> Row:
        rows = _having(self.rows, column)
        if len({row[column] for row in rows}) > 1:
            raise RowProblem(f"its rows differ in {column}")
        return (rows or self.rows)[0]

    def latest(self, column: str, order: Order) -> Row:
        rows = _having(self.rows, column)
        return max(rows, key=lambda row: order(row, column), default=self.rows[0])

    def first_event(self, legend: Legend, column: str, order: Order) -> Row:
        """The status and `column` of the first event, or else of the last visit."""
        if len(self.rows) == 1:
            return self.rows[0]
        events = [row for row in self.rows if legend.happened(row)]
        stated = (events or _having(self.rows, legend.heading) or self.rows)[-1]
        if dated := _having(events, column) or _having(self.rows, legend.status.own_column):
            timed = min(dated, key=lambda row: order(row, column))
        else:  # a visit's date says nothing of an event that another form records
            timed = self.only(column) if events else self.latest(column, order)
        return Row(stated.place, {legend.heading: stated[legend.heading], column: timed[column]})


def _having(rows: Iterable[Row], column: str) -> list[Row]:
    return [row for row in rows if not is_blank(row[column])]
