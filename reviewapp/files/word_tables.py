"""A table as a Word document, ruled as journals set theirs."""

import io
import re
from collections.abc import Collection, Iterable, Sequence

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Pt
from docx.table import _Row

MOST_UPRIGHT = 6  # columns; a wider table turns its page
WIDEST, PADDING = 22, 2  # characters; a longer cell wraps
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def word_table(
    title: str,
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    numbers: Collection[int],
    notes: Iterable[str],
) -> bytes:
    """`numbers` are the places of the columns that are set to the right."""
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    style = document.styles["Normal"]
    style.font.name, style.font.size = "Calibri", Pt(10)
    style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(2)
    page = document.sections[0]
    page.left_margin = page.right_margin = Cm(2)
    if len(headings) > MOST_UPRIGHT:
        page.orientation = WD_ORIENT.LANDSCAPE
        page.page_width, page.page_height = page.page_height, page.page_width

    document.add_paragraph().add_run(_clean(title)).bold = True
    table, rows = document.add_table(0, len(headings)), list(rows)
    room, needs = sum(column.width or 0 for column in table.columns), _needs(headings, rows)
    for column, need in zip(table.columns, needs, strict=True):
        column.width = Emu(room * need // sum(needs))
    head = last = table.add_row()
    _fill(head, headings, numbers, is_bold=True)
    for texts in rows:
        _fill(last := table.add_row(), texts, numbers)
    # python-docx has no call for a heading that repeats on each page, or for a cell's rules.
    head._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    _rule(head, "top", "bottom")
    if last is not head:
        _rule(last, "bottom")
    for note in notes:
        document.add_paragraph().add_run(_clean(note)).font.size = Pt(8.5)
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def _needs(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[int]:
    """Of each column, in characters, so that an interval stays on one line. Headings can wrap."""
    return [
        PADDING + min(WIDEST, max(map(len, [*heading.split(), *texts, ""])))
        for heading, *texts in zip(headings, *rows, strict=True)
    ]


def _fill(row: _Row, texts: Sequence[str], numbers: Collection[int], is_bold: bool = False) -> None:
    for place, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
        cell.paragraphs[0].add_run(_clean(text)).bold = is_bold or None
        if place in numbers:
            cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT


def _rule(row: _Row, *sides: str) -> None:
    for cell in row.cells:
        borders = OxmlElement("w:tcBorders")
        for side in sides:
            borders.append(OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): "6"}))
        cell._tc.get_or_add_tcPr().append(borders)


def _clean(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)
