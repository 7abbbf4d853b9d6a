"""The one way in for every table. Every cell stays text: numbers.py and dates.py read those.

`open_table` finds the header and proposes which heading holds each column that is asked for:

    sheet = open_table(file, [CASE_ID], {"case_id": "Pat no"})  # the mapping is optional
    for row in sheet:
        row["case_id"], row.others["Age"]  # `sheet.others` lists the unmapped headings
"""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from reviewapp.errors import Refused
from reviewapp.files.content import check_rows, tidy
from reviewapp.files.delimited import SPILLS, ProseTable, Record
from reviewapp.files.grids import Grid, grids_of
from reviewapp.files.limits import MAX_ROWS
from reviewapp.files.rows import Row
from reviewapp.files.sources import File
from reviewapp.files.tcga import further_header_rows

HEADER_WITHIN = 30  # rows; a title or notes may stand above the header


@dataclass(frozen=True)
class Column:
    name: str
    other_names: tuple[str, ...] = ()  # the earlier, the more strongly preferred
    required: bool = True
    label: str = ""
    is_prose: bool = False


CASE_ID = Column(
    "case_id",
    (
        *("case", "patient_id", "record_id", "mrn", "medical_record_number", "subject_id"),
        *("pat_mrn_id", "pat_id", "bcr_patient_barcode", "patient", "id"),
    ),
)


@dataclass(frozen=True)
class Sheet:
    """A table in a file. Its rows are read afresh each time that it is iterated."""

    file: File
    grid: Grid
    header_row: int
    headings: list[str]  # no two alike
    mapping: dict[str, str]  # the heading of each column that was found
    problem: str  # why it cannot be read under this mapping
    prose: str = ""  # the heading of its column of prose
    # The workbook's other sheets that hold such a table.
    further: tuple["Sheet", ...] = ()

    @property
    def others(self) -> list[str]:
        return [each for each in self.headings if each not in self.mapping.values()]

    def sample(self, rows: int) -> list[list[str]]:
        lines = _top(self.grid)[self.header_row :]
        return lines[further_header_rows(lines) :][:rows]

    def __iter__(self) -> Iterator[Row]:
        if self.problem:
            raise Refused(self.problem)
        check_rows(self.grid.rows_at_least() - self.header_row + 1)
        count = 0
        for count, row in enumerate(self._all_rows(), start=1):
            if count > MAX_ROWS:
                raise Refused(f"{self.file.name} is over the limit of {MAX_ROWS:,} rows. Split it.")
            yield row
        if not count:
            raise Refused(f"{self.file.name} has a header but no rows.")

    def _all_rows(self) -> Iterator[Row]:
        yield from self._rows(f"sheet {self.grid.sheet}, " * bool(self.further))
        for each in self.further:
            if each.headings == self.headings:
                yield from each._rows(f"sheet {each.grid.sheet}, ")
            else:
                cause = f"its columns are not those of sheet {self.grid.sheet}; import it apart"
                yield Row(f"sheet {each.grid.sheet}", {}, cause)

    def _rows(self, prefix: str) -> Iterator[Row]:
        positions = {name: self.headings.index(each) for name, each in self.mapping.items()}
        others = {each: self.headings.index(each) for each in self.others}
        width = len(self.headings)
        checked: Iterable[tuple[int, list[str], str]] = ((*each, "") for each in self._lines())
        if self.prose and CASE_ID.name in positions:
            table = ProseTable(width, positions[CASE_ID.name], self.headings.index(self.prose))
            checked = table.checked(self._lines())
        for number, line, problem in checked:
            cells = [tidy(cell) for cell in line] + [""] * (width - len(line))
            yield Row(
                f"{prefix}row {number}",
                {name: cells[at] for name, at in positions.items()},
                # Reading on would cut the text short at a separator that was not quoted.
                problem or SPILLS * any(cells[width:]),
                {name: cells[at] for name, at in others.items()},
                self.grid.sheet,
                self._untrimmed_prose(line),
            )

    def _untrimmed_prose(self, line: list[str]) -> str:
        if not self.prose or (at := self.headings.index(self.prose)) >= len(line):
            return ""
        return line.untrimmed(at) if isinstance(line, Record) else line[at]

    def _lines(self) -> Iterator[tuple[int, list[str]]]:
        """Those under the header that hold something else, with their numbers."""
        further = further_header_rows(_top(self.grid)[self.header_row :])
        lines = enumerate(self.grid.lines(), start=self.grid.first_number)
        number, header = next(islice(lines, self.header_row - 1, None))
        try:
            for number, line in islice(lines, further, None):
                if line != header and any(map(tidy, line)):
                    yield number, line
        except csv.Error:
            raise Refused(
                f"In {self.file.name}, a quote in the row after row {number} is not closed, or "
                "stands alone inside a quoted cell."
            ) from None


def open_table(
    file: File, columns: Sequence[Column], mapping: Mapping[str, str] | None = None
) -> Sheet:
    """`mapping` gives a heading, or "" for none, to any of the columns; the rest are proposed."""
    chosen = mapping or {}
    ranked = []
    for grid in grids_of(file):
        top, candidates = _top(grid), []
        for at, line in enumerate(top):
            headings = _headings(line)
            found, problem = _propose(file.name, headings, columns, chosen)
            prose = "".join(found.get(each.name, "") for each in columns if each.is_prose)
            sheet = Sheet(file, grid, at + 1, headings, found, problem, prose)
            candidates.append(((len(found), _rows_under(line, top[at + 1 :])), sheet))
        ranked += [max(candidates, key=lambda each: each[0])] if candidates else []
    if not ranked:
        return Sheet(file, Grid(list), 0, [], {}, f"{file.name} holds no table.")
    best = max(ranked, key=lambda each: each[0])[1]
    # An id alone does not make a sheet such a table.
    is_telling = sum(each.required for each in columns) > 1
    further = [
        sheet
        for (_, rows), sheet in ranked
        if sheet is not best and sheet.grid.sheet and rows and not sheet.problem
        if is_telling or sheet.headings == best.headings
    ]
    return replace(best, further=tuple(further))


def squash(name: str) -> str:
    """A name without its letter case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _top(grid: Grid) -> list[list[str]]:
    lines: list[list[str]] = []
    with suppress(csv.Error):  # split at the wrong separator
        lines.extend(islice(grid.lines(), HEADER_WITHIN))
    return lines


def _rows_under(header: list[str], lines: list[list[str]]) -> int:
    """How many lines fit beneath it, which tells a header from a title or a row."""

    def width(line: list[str]) -> int:
        return max((at for at, cell in enumerate(line, start=1) if cell.strip()), default=0)

    room = width(header)
    return sum(1 < width(line) <= room for line in lines)


def is_unnamed(heading: str) -> bool:
    return heading.startswith("(column ")


def _headings(line: list[str]) -> list[str]:
    headings: dict[str, None] = {}
    for number, cell in enumerate(line, start=1):
        heading = " ".join(tidy(cell).split()) or f"(column {number})"
        headings[f"{heading} (column {number})" if heading in headings else heading] = None
    return list(headings)


def _propose(
    name: str, headings: list[str], columns: Sequence[Column], chosen: Mapping[str, str]
) -> tuple[dict[str, str], str]:
    """The heading of each column, and what stands in the way of reading them."""
    alike: dict[str, list[str]] = {}
    for heading in headings:
        alike.setdefault(squash(re.sub(r" \(column \d+\)$", "", heading)), []).append(heading)
    mapping, missing, doubled = {}, [], []
    for column in columns:
        choice = chosen.get(column.name)
        if choice is None:
            taken = set(map(squash, chosen.values()))
            names = [
                each for each in (column.name, *column.other_names) if squash(each) not in taken
            ]
        else:
            names = [choice] if choice else []
        matches = next(filter(None, (alike.get(squash(each)) for each in names)), [])
        if choice in headings:
            matches = [choice]
        if matches:
            mapping[column.name] = matches[0]
            doubled += matches[:1] * (len(matches) > 1)
        elif choice or column.required:
            missing.append(choice or column.name)
    if missing:
        required = ", ".join(column.name for column in columns if column.required)
        return mapping, (
            f"{name} has no column named {' or '.join(missing)}. It must be a table with "
            f"the columns {required}; if they have other names, say which is which."
        )
    return mapping, f"Two columns are named {doubled[0]}. Rename one." if doubled else ""
