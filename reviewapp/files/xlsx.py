"""openpyxl's reader, made to give a cell's text as it is stored, in runs with their fonts.

Its own drops the formatting of text that is kept inline. It also deletes every "x005F_", after
which a literal "_x0041_" cannot be told from the escape for "A".
"""

from collections.abc import Iterator
from typing import IO, Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.text import InlineFont, Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.workbook import Workbook
from openpyxl.worksheet._reader import INLINE_STRING, WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

Runs = list[tuple[str, InlineFont | None]]  # None where the cell's own font applies


def open_book(stream: IO[bytes]) -> Workbook:
    reader = _BookReader(stream, read_only=True, data_only=True)
    reader.read()
    return reader.wb


def rows_of(sheet: Any) -> Iterator[tuple[int, list[ReadOnlyCell]]]:
    """Each with its number. A text's value is its `Runs`."""
    book = sheet.parent
    with sheet._get_source() as source:
        formats = book._date_formats, book._timedelta_formats
        parser = _SheetParser(source, sheet._shared_strings, True, book.epoch, *formats)
        for number, cells in parser.parse():
            yield number, [ReadOnlyCell(sheet, **cell) for cell in cells]


class _BookReader(ExcelReader):
    package: Any
    shared_strings: list[Any]

    def read_strings(self) -> None:
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName[1:]) as source:
                for _, node in iterparse(source):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(_runs(node))
                        node.clear()


class _SheetParser(WorkSheetParser):
    def parse_cell(self, element: Any) -> dict[str, Any]:
        if (inline := element.find(INLINE_STRING)) is None:
            return super().parse_cell(element)
        element.remove(inline)
        return super().parse_cell(element) | {"value": _runs(inline)}


def _runs(node: Any) -> Runs:
    text: Any = Text.from_tree(node)
    return [(text.t, None)] if text.t else [(run.t or "", run.rPr) for run in text.r]
