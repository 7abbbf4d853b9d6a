"""Each way to read a file as lines of cells: by each separator, or sheet by sheet."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from reviewapp.errors import Refused
from reviewapp.files import excel, opendocument
from reviewapp.files.content import check_rows, check_size, line_ends
from reviewapp.files.delimited import SEPARATORS, split
from reviewapp.files.limits import MAX_ROWS
from reviewapp.files.objects import JSON, JSON_LINES, objects_of
from reviewapp.files.sources import File

# Taken for text, these would be refused for their encoding or their columns.
_NO_TABLES = (
    *(".xlsb", ".xltx", ".xml", ".ots", ".fods", ".numbers", ".tar", ".tgz", ".7z", ".mht"),
    *(".doc", ".docx", ".odt", ".rtf", ".pdf", ".png", ".jpg", ".jpeg", ".tif", ".tiff"),
)
Lines = Callable[[], Iterable[list[str]]]


@dataclass(frozen=True)
class Grid:
    lines: Lines
    sheet: str = ""
    first_number: int = 1
    # A quick count, never too high, so that a file over the limit is not read to the end first.
    rows_at_least: Callable[[], int] = lambda: 0


def grids_of(file: File) -> list[Grid]:
    if file.suffix in JSON:
        return [_objects(file)]
    if file.suffix in _NO_TABLES:
        raise Refused(
            f"A {file.suffix} file cannot be read here. Save a table as .xlsx or CSV, and a report "
            "as .docx or PDF."
        )
    if read := _web_page if file.is_web_page else _WORKBOOKS.get(file.suffix):
        with _refusing_damage():
            return [Grid(partial(_guarded, lines), name) for name, lines in read(file).items()]
    return [
        Grid(partial(split, file, separator), rows_at_least=partial(_records, file, separator))
        for separator in SEPARATORS
    ]


def _records(file: File, separator: str) -> int:
    if line_ends(file.stream) > MAX_ROWS:
        with suppress(csv.Error):  # reading it tells where
            records = csv.reader(file.lines(), delimiter=separator, skipinitialspace=True)
            return sum(map(any, records))
    return 0


def _objects(file: File) -> Grid:
    if file.suffix in JSON_LINES and line_ends(file.stream) >= MAX_ROWS:
        check_rows(1 + sum(not line.isspace() for line in file.lines()))
    keys = list(dict.fromkeys(key for found in objects_of(file) for key in found))

    def as_text(value: object) -> str:
        if isinstance(value, list):
            return "; ".join(map(as_text, value))
        return "" if value is None else str(value)

    def lines() -> Iterator[list[str]]:
        yield keys
        yield from ([as_text(found.get(key)) for key in keys] for found in objects_of(file))

    return Grid(lines, first_number=0)


def _ods(file: File) -> dict[str, Lines]:
    return {name: rows.__iter__ for name, rows in opendocument.sheets_of(file).items()}


def _web_page(file: File) -> dict[str, Lines]:
    from reviewapp.files.webpages import Page  # bs4 loads slowly

    page = Page(file.text())
    if not (tables := page.tables()):
        raise Refused(
            f"{file.name} is a web page with no table in it. Excel keeps the sheets of such a "
            "page in other files; save the workbook as .xlsx."
        )
    return {name: rows.__iter__ for name, rows in tables.items()}


_WORKBOOKS: dict[str, Callable[[File], Mapping[str, Lines]]] = {
    ".xlsx": excel.xlsx_sheets,
    ".xlsm": excel.xlsx_sheets,
    ".xls": excel.xls_sheets,
    ".ods": _ods,
}


def _guarded(lines: Lines) -> Iterator[list[str]]:
    """A sheet is parsed only as it is read, and can use one long text any number of times."""
    size = 0
    with _refusing_damage():
        for line in lines():
            size += sum(map(len, line))
            check_size(size)
            yield line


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
