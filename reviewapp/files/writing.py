"""The one way out for every table."""

import csv
import io
import math
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

from reviewapp.errors import Refused

Cell = str | int | float | None
SHEET_NAME_LENGTH, SHEET_ROWS, SHEET_COLUMNS = 31, 1_048_576, 16_384
LINES_AT_ONCE = 500
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?")


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Iterable[Sequence[Cell]]


class _Echo:
    """In place of a file, so that a `csv.writer` gives each line back."""

    write = str


def csv_lines(table: Table) -> Iterator[str]:
    writer = csv.writer(_Echo, lineterminator="\n")
    return (writer.writerow(_inert(row)) for row in chain([table.columns], table.rows))


def csv_pieces(table: Table) -> Iterator[str]:
    """Many lines in each, since a write costs more than making a line does."""
    lines = csv_lines(table)
    return iter(lambda: "".join(islice(lines, LINES_AT_ONCE)), "")


def workbook(sheets: Mapping[str, Table]) -> bytes:
    content = io.BytesIO()
    write_workbook(sheets, content)
    return content.getvalue()


def write_workbook(sheets: Mapping[str, Table], out: IO[bytes]) -> None:
    """Text is stored as text, so a spreadsheet neither runs it nor takes it for a date."""
    from xlsxwriter import Workbook  # slow to import, and most tables go out as CSV
    from xlsxwriter.exceptions import FileCreateError

    with tempfile.TemporaryDirectory() as scratch, ExitStack() as open_files:
        book = Workbook(out, {"constant_memory": True, "tmpdir": scratch})
        as_text = book.add_format({"num_format": "@"})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name[:SHEET_NAME_LENGTH])
            open_files.enter_context(sheet.row_data_fh)  # which a refusal would leave open
            _fill(sheet, table, as_text)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the system's own, which callers put into words


def _fill(sheet: Any, table: Table, as_text: object) -> None:
    sheet.freeze_panes(1, 0)
    for number, row in enumerate(chain([table.columns], table.rows)):
        if number == SHEET_ROWS or len(row) > SHEET_COLUMNS:
            too_many = "rows" if number else "columns"
            raise Refused(f"That is more {too_many} than a workbook holds. Take it as CSV.")
        for at, cell in enumerate(row):
            if cell is None or cell == "":
                continue
            if isinstance(cell, str):
                sheet.write_string(number, at, _CONTROL.sub(" ", cell), as_text)
            elif math.isfinite(cell):
                sheet.write(number, at, cell)


def _inert(row: Sequence[Cell]) -> list[Cell]:
    """A spreadsheet would run text that looks like a formula; an apostrophe keeps it text."""
    cells = list(row)
    for at, cell in enumerate(cells):
        if isinstance(cell, str):
            if cell and cell[0] in "=+-@\t\r" and not _NEGATIVE_NUMBER.fullmatch(cell):
                cells[at] = f"'{cell}"
        elif isinstance(cell, float):
            # Significant digits, since a p-value can be far below any fixed number of decimals.
            cells[at] = float(f"{cell:.10g}")
    return cells
