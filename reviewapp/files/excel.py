"""Excel's workbooks, cell by cell as they are shown."""

import datetime
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, repeat
from typing import IO, Any

from reviewapp.files.content import check_rows, open_zip, read_whole
from reviewapp.files.limits import MEGABYTE
from reviewapp.files.sources import File
from reviewapp.files.symbols import as_shown

LAST_ROW = 2**20
_END_OF_FILLED_ROW = re.compile(rb"</(?:v|is)></c>(?:<c [^<>]*/>)*+</row>")
Lines = Callable[[], Iterator[list[str]]]


def xlsx_sheets(file: File) -> dict[str, Lines]:
    archive = open_zip(file.stream)
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                check_rows(_filled_rows(sheet))
    from reviewapp.files import xlsx  # openpyxl is slow to import, and most files are CSV

    sheets = xlsx.open_book(file.stream).worksheets
    return {sheet.title: partial(_xlsx_lines, sheet) for sheet in sheets}


def _filled_rows(sheet: IO[bytes]) -> int:
    """Never too many, and counted in a hundredth of the time that reading them takes."""
    blocks = iter(partial(sheet.read, 50 * MEGABYTE), b"")
    return sum(len(_END_OF_FILLED_ROW.findall(block)) for block in blocks)


def _xlsx_lines(sheet: Any) -> Iterator[list[str]]:
    from reviewapp.files import xlsx

    last = 0
    for number, cells in xlsx.rows_of(sheet):
        yield from repeat([], min(number, LAST_ROW) - last - 1)
        last = number
        shown = {cell.column: _xlsx_cell(cell) for cell in cells}
        yield [shown.get(column, "") for column in range(1, max(shown, default=0) + 1)]


def _xlsx_cell(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(cell.value, list):
        runs = [(text, font or cell.font) for text, font in cell.value]
    else:
        runs = [(_written(cell.value, cell.number_format), cell.font)]
    return "".join(
        as_shown(unescape(text), getattr(font, "rFont", None) or getattr(font, "name", None) or "")
        for text, font in runs
        if not font.strike
    )


def xls_sheets(file: File) -> dict[str, Lines]:
    import xlrd

    book = xlrd.open_workbook(file_contents=read_whole(file.stream), formatting_info=True)

    def shown(sheet: Any, row: int, column: int) -> str:
        cell = sheet.cell(row, column)
        value, style = cell.value, book.xf_list[cell.xf_index]
        if cell.ctype == xlrd.XL_CELL_DATE:
            value = xlrd.xldate_as_datetime(value, book.datemode)
        elif cell.ctype == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code[value]
        text = _written(value, book.format_map[style.format_key].format_str)
        changes = sheet.rich_text_runlist_map.get((row, column), [])
        return "".join(
            as_shown(text[start:end], book.font_list[font].name)
            for (start, font), (end, _) in pairwise([(0, style.font_index), *changes, (None, 0)])
            if not book.font_list[font].struck_out
        )

    def lines(sheet: Any) -> Iterator[list[str]]:
        for row in range(sheet.nrows):
            yield [shown(sheet, row, column) for column in range(sheet.ncols)]

    return {sheet.name: partial(lines, sheet) for sheet in book.sheets()}


def _written(value: object, number_format: str | None) -> str:
    match value:
        case None:
            return ""
        case datetime.datetime():
            return value.date().isoformat()
        case int() | float() if value == int(value) and not isinstance(value, bool):
            # An id can be shown with leading zeros.
            zeros = re.fullmatch("0+", number_format or "")
            return f"{int(value):0{zeros.end() if zeros else 1}}"
        case _:
            return str(value)
