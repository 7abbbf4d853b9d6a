"""What PDFium finds on a page: its characters, its drawn lines and boxes, and a form's fields."""

import ctypes
import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from statistics import mode
from typing import Any

from pypdfium2 import PdfMatrix, raw

from reviewapp.files.pdf.layout import HYPHEN, MOST_ENTRIES, Glyph, Pieces
from reviewapp.files.symbols import EMPTY, TICKED, as_shown, box, symbol_font

# In points.
THICKEST_RULE = 2.5
SMALLEST_BOX, LARGEST_BOX = 5.5, 20
ENTRY_HEIGHT = 16  # of the first line of a tall field
MOST_SLANT = 30  # degrees; italics can lean this far
Point = tuple[float, float]


def pieces_of(page: Any) -> Pieces:
    layer = page.get_textpage()
    # A page that is turned to be shown has its text drawn turned the other way.
    sample = range(0, layer.count_chars(), layer.count_chars() // 50 + 1)
    degrees = mode([90 * round(_degrees(layer, index) / 90) % 360 for index in sample] or [0])
    left, bottom, right, top = page.get_bbox()
    upright = PdfMatrix().rotate(degrees, ccw=True)
    left, bottom, right, top = upright.on_rect(left, bottom, right, top)
    upright = upright.translate(-left, -bottom)

    drawing = _Drawing()
    drawing.add_objects(page, upright)
    entries = list(_annotations(page, upright, drawing))
    lines, aslant = _lines(layer, upright, degrees, drawing.overlaid)
    return Pieces(right - left, lines, aslant, drawing.rules, [*drawing.boxes(lines), *entries])


def _lines(
    layer: Any, upright: Any, degrees: int, overlaid: set[int | None]
) -> tuple[list[list[Glyph]], str]:
    """Also what runs another way than the page, such as a watermark or a stamp in the margin."""
    lines: list[list[Glyph]] = [[]]
    aslant: list[str] = []
    owner, font, is_aslant = None, "", False
    for index in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(layer, index)
        drawn = _address(raw.FPDFText_GetTextObject(layer, index))
        if drawn != owner and not chr(code).isspace():
            owner, font = drawn, _font(layer, index)
            is_aslant = MOST_SLANT < (_degrees(layer, index) - degrees) % 360 < 360 - MOST_SLANT
        text = _character(code, font)
        if is_aslant:
            aslant.append(text)
        elif text not in "\r\n":
            left, bottom, right, top = upright.on_rect(*layer.get_charbox(index, loose=True))
            lines[-1].append(Glyph(text, left, bottom, right, top, f"{font} {owner in overlaid}"))
        if text in ("\n", HYPHEN):
            lines.append([])
    return lines, "".join(aslant).strip()


def _address(handle: Any) -> int | None:
    return ctypes.cast(handle, ctypes.c_void_p).value


def _degrees(layer: Any, index: int) -> float:
    return math.degrees(max(raw.FPDFText_GetCharAngle(layer, index), 0))


def _font(layer: Any, index: int) -> str:
    name = ctypes.create_string_buffer(256)
    raw.FPDFText_GetFontInfo(layer, index, name, len(name), None)
    return name.value.decode("latin-1")


@lru_cache(maxsize=4096)
def _character(code: int, font: str) -> str:
    if code in (0x02, 0xFFFE):
        return HYPHEN
    # PDFium knows the Symbol font, and has already turned its codes into characters.
    return as_shown(chr(code), "" if code < 0x100 and symbol_font(font) == "symbol" else font)


class _Drawing:
    """Shapes, sorted into rules, the outlines of boxes, and marks that could tick one."""

    def __init__(self) -> None:
        self.rules: list[Glyph] = []
        self.outlines: list[Glyph] = []
        self.marks: list[Glyph] = []
        self.white_ticks: list[Glyph] = []  # which a browser prints on a dark box
        self.overlaid: set[int | None] = set()  # the text that is not in the page's own drawing

    def add_objects(self, page: Any, upright: Any) -> None:
        matrices = [upright]  # of each level of nesting
        for drawn in page.get_objects(max_depth=15):
            del matrices[drawn.level + 1 :]
            if drawn.type == raw.FPDF_PAGEOBJ_FORM:
                matrices.append(drawn.get_matrix().multiply(matrices[-1]))
            elif drawn.type == raw.FPDF_PAGEOBJ_TEXT and drawn.level:
                self.overlaid.add(_address(drawn.raw))
            elif drawn.type == raw.FPDF_PAGEOBJ_IMAGE:
                self.marks.append(Glyph("", *matrices[-1].on_rect(*drawn.get_bounds())))
            elif drawn.type == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(drawn, drawn.get_matrix().multiply(matrices[-1]))

    def _add_path(self, path: Any, matrix: Any) -> None:
        fill, stroke = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, fill, stroke)
        is_filled = bool(fill.value) and _lightness(raw.FPDFPageObj_GetFillColor, path) < 0.55
        is_stroked = bool(stroke.value) and _lightness(raw.FPDFPageObj_GetStrokeColor, path) < 0.9
        for points, is_curved in _figures(path, matrix) if is_filled or stroke.value else []:
            xs, ys = zip(*points, strict=True)
            shape = Glyph("", min(xs), min(ys), max(xs), max(ys))
            width = shape.right - shape.left
            is_square = all(
                min(abs(a - c), abs(b - d)) < 0.5 for (a, b), (c, d) in pairwise(points)
            )
            if not (is_filled or is_stroked):
                self.white_ticks += [shape] * (not is_square and not is_curved)
            elif shape.height <= THICKEST_RULE and width > shape.height * 1.5:
                self.rules.append(shape)
            elif (
                not is_filled
                and len(points) >= 4
                and (is_square or (is_curved and math.dist(points[0], points[-1]) < 1))
                and SMALLEST_BOX <= shape.height <= LARGEST_BOX
                and abs(width - shape.height) < shape.height / 5
            ):
                self.outlines.append(shape)
            elif min(width, shape.height) > THICKEST_RULE:
                self.marks.append(shape)

    def boxes(self, lines: list[list[Glyph]]) -> Iterator[Glyph]:
        """A tick that is a character is put into its box later, as any entry is."""
        marks = [mark for mark in self.marks if mark.height < LARGEST_BOX * 1.5][:MOST_ENTRIES]
        printed = [glyph for line in lines for glyph in line if glyph.text == EMPTY]
        for outline in self.outlines[:MOST_ENTRIES]:
            yield outline._replace(text=box(any(map(outline.holds, marks))))
        for boxes, ticks in [(printed, marks), (marks, self.white_ticks[:MOST_ENTRIES])]:
            yield from (own._replace(text=TICKED) for own in boxes if any(map(own.holds, ticks)))


def _figures(path: Any, matrix: Any) -> list[tuple[list[Point], bool]]:
    """The points of each figure that is drawn without lifting the pen, and whether it curves."""
    figures: list[tuple[list[Point], bool]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO or not figures:
            figures.append(([], False))
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        figures[-1][0].append(matrix.on_point(x.value, y.value))
        if kind == raw.FPDF_SEGMENT_BEZIERTO:
            figures[-1] = (figures[-1][0], True)
    return figures


def _lightness(get_colour: Callable[..., int], path: Any) -> float:
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    get_colour(path, red, green, blue, alpha)
    return (0.3 * red.value + 0.6 * green.value + 0.1 * blue.value) / 255


def _annotations(page: Any, upright: Any, drawing: _Drawing) -> Iterator[Glyph]:
    """The entries among them. What is struck out or inked goes to the drawing."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        raw.FPDFAnnot_GetRect(note, rect := raw.FS_RECTF())
        place = Glyph("", *upright.on_rect(rect.left, rect.bottom, rect.right, rect.top))
        is_hidden = raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN
        text = ""
        match None if is_hidden else raw.FPDFAnnot_GetSubtype(note):
            case raw.FPDF_ANNOT_STRIKEOUT:
                for area in _areas(note, upright) or [place]:
                    drawing.rules.append(area._replace(bottom=area.y, top=area.y))
            case raw.FPDF_ANNOT_INK | raw.FPDF_ANNOT_STAMP:
                drawing.marks.append(place)
            case raw.FPDF_ANNOT_FREETEXT:
                text = _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
            case raw.FPDF_ANNOT_WIDGET:
                text = _field(page.pdf.formenv, note)
        raw.FPDFPage_CloseAnnot(note)
        if text := text.strip():
            bottom = place.top - ENTRY_HEIGHT if place.height > 2 * ENTRY_HEIGHT else place.bottom
            yield place._replace(text=as_shown(text), bottom=bottom)


def _areas(note: Any, upright: Any) -> list[Glyph]:
    areas = []
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
        raw.FPDFAnnot_GetAttachmentPoints(note, index, quad := raw.FS_QUADPOINTSF())
        xs, ys = ([getattr(quad, f"{axis}{corner}") for corner in "1234"] for axis in "xy")
        areas.append(Glyph("", *upright.on_rect(min(xs), min(ys), max(xs), max(ys))))
    return areas


def _field(form: Any, widget: Any) -> str:
    state = _string(raw.FPDFAnnot_GetStringValue, widget, b"AS")
    match raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1:
        case -1:  # joining PDFs can lose the form, and keep its fields
            return (
                box(state != "Off")
                if state
                else _string(raw.FPDFAnnot_GetStringValue, widget, b"V")
            )
        case raw.FPDF_FORMFIELD_CHECKBOX | raw.FPDF_FORMFIELD_RADIOBUTTON:
            return box(state != "Off" if state else bool(raw.FPDFAnnot_IsChecked(form, widget)))
        case raw.FPDF_FORMFIELD_PUSHBUTTON | raw.FPDF_FORMFIELD_SIGNATURE:
            return ""
    chosen = [
        _string(raw.FPDFAnnot_GetOptionLabel, form, widget, index)
        for index in range(raw.FPDFAnnot_GetOptionCount(form, widget))
        if raw.FPDFAnnot_IsOptionSelected(form, widget, index)
    ]
    return "; ".join(chosen) or _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _string(get: Callable[..., int], *arguments: Any) -> str:
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
