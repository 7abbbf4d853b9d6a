"""Each way to read a file as lines of cells: by each separator, or sheet by sheet."""

import datetime
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from reviewapp.errors import Refused
from reviewapp.files.content import open_zip, read_whole
from reviewapp.files.delimited import SEPARATORS, split
from reviewapp.files.opendocument import sheets_of
from reviewapp.files.sources import File

JSON_LINES = (".jsonl", ".ndjson")
# Taken for text, these would be refused for their encoding or their columns.
_NO_TABLES = (
    *(".xlsb", ".xltx", ".xml", ".ots", ".fods", ".numbers"),
    *(".doc", ".docx", ".odt", ".rtf", ".pdf", ".png", ".jpg", ".jpeg", ".tif", ".tiff"),
)


@dataclass(frozen=True)
class Grid:
    lines: Callable[[], Iterable[list[str]]]
    sheet: str = ""
    first_number: int = 1


def grids_of(file: File) -> list[Grid]:
    if file.suffix in JSON_LINES:
        return [_objects(file)]
    if file.suffix in _NO_TABLES:
        raise Refused(
            f"A {file.suffix} file cannot be read here. Save a table as .xlsx or CSV, and a report "
            "as .docx or PDF."
        )
    if read := _WORKBOOKS.get(file.suffix):
        with _refusing_damage():
            return read(file)
    return [Grid(partial(split, file, separator)) for separator in SEPARATORS]


def accent_caution(table: File) -> str:
    """Text that is not Unicode does not say what it is, so a person must see how it was read."""
    if table.suffix in _WORKBOOKS or table.encoding.startswith("utf"):
        return ""
    words = (word[:30] for line in table.lines() for word in re.findall(r'[^\s,;|"]+', line))
    accented = dict.fromkeys(islice((word for word in words if not word.isascii()), 5))
    return (
        f"{table.name} does not say how its accents and symbols are written. They were read as "
        f"Western European, which gives: {', '.join(accented)}. If that is wrong, save it again "
        "as UTF-8, which Excel calls CSV UTF-8."
    )


def json_lines(file: File) -> Iterator[dict[str, Any]]:
    """An object for each line, empty if that is blank. Numbers stay as they are written."""
    for number, line in enumerate(file.lines(), start=1):
        try:
            found = json.loads(line.strip() or "{}", parse_int=str, parse_float=str)
        except (ValueError, RecursionError):
            found = None
        if not isinstance(found, dict):
            raise Refused(f"Line {number} of {file.name} is not one whole JSON object.")
        yield found


def _objects(file: File) -> Grid:
    keys = list(dict.fromkeys(key for each in json_lines(file) for key in each))

    def as_text(value: object) -> str:
        if isinstance(value, list):
            return "; ".join(map(as_text, value))
        return "" if value is None else str(value)

    def lines() -> Iterator[list[str]]:
        yield keys
        yield from ([as_text(each.get(key)) for key in keys] for each in json_lines(file))

    return Grid(lines, first_number=0)


def _xlsx(file: File) -> list[Grid]:
    import openpyxl  # slow to import, and most files are CSV
    from openpyxl.utils.escape import unescape

    def lines(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # some writers understate them
        with _refusing_damage():  # a sheet is unpacked and parsed only as it is read
            for row in sheet.iter_rows():
                yield [unescape(_as_shown(cell.value, cell.number_format)) for cell in row]

    open_zip(file.stream)
    book = openpyxl.load_workbook(file.stream, read_only=True, data_only=True)
    return [Grid(partial(lines, sheet), sheet.title) for sheet in book.worksheets]


def _xls(file: File) -> list[Grid]:
    import xlrd

    book = xlrd.open_workbook(file_contents=read_whole(file.stream), formatting_info=True)

    def shown(cell: Any) -> str:
        value = cell.value
        if cell.ctype == xlrd.XL_CELL_DATE:
            value = xlrd.xldate_as_datetime(value, book.datemode)
        elif cell.ctype == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code[value]
        return _as_shown(value, book.format_map[book.xf_list[cell.xf_index].format_key].format_str)

    sheets = {each.name: [list(map(shown, row)) for row in each] for each in book.sheets()}
    return [Grid(rows.__iter__, name) for name, rows in sheets.items()]


def _ods(file: File) -> list[Grid]:
    return [Grid(rows.__iter__, name) for name, rows in sheets_of(file).items()]


_WORKBOOKS = {".xlsx": _xlsx, ".xlsm": _xlsx, ".xls": _xls, ".ods": _ods}


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except Refused:
        raise
    except Exception:  # the libraries raise whatever a damaged file leads them into
        raise Refused(
            "That workbook cannot be opened. Save it again as .xlsx, without a password."
        ) from None


def _as_shown(value: object, number_format: str | None) -> str:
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
