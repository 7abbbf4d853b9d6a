"""What PDFium finds on a page: its characters, its drawn lines and boxes, and a form's fields."""

import ctypes
import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from pypdfium2 import PdfMatrix, raw

from reviewapp.files.pdf.layout import HYPHEN, MOST_ENTRIES, Glyph, Pieces
from reviewapp.files.symbols import EMPTY, TICKED, as_shown, box, symbol_font

# In points.
THICKEST_RULE = 2.5
SMALLEST_BOX, LARGEST_BOX = 5.5, 20
ENTRY_HEIGHT = 16  # of the first line of a tall field
Point = tuple[float, float]


def pieces_of(page: Any) -> Pieces:
    layer = page.get_textpage()
    # A page that is turned to be shown has its text drawn turned the other way.
    angle = raw.FPDFText_GetCharAngle(layer, layer.count_chars() // 2)
    degrees = 90 * round(math.degrees(max(angle, 0)) / 90) % 360
    left, bottom, right, top = page.get_bbox()
    upright = PdfMatrix().rotate(degrees, ccw=True)
    left, bottom, right, top = upright.on_rect(left, bottom, right, top)
    upright = upright.translate(-left, -bottom)

    drawing = _Drawing()
    drawing.add_objects(page, upright)
    entries = list(_annotations(page, upright, drawing))
    lines = _lines(layer, upright)
    return Pieces(right - left, lines, drawing.rules, [*drawing.boxes(lines), *entries])


def _lines(layer: Any, upright: Any) -> list[list[Glyph]]:
    lines: list[list[Glyph]] = [[]]
    font = ctypes.create_string_buffer(256)
    for index in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(layer, index)
        if code in (0x0D, 0x0A):
            lines.append([])
        elif 0xDC00 <= code <= 0xDFFF and lines[-1]:  # the second half of a character
            halves = (lines[-1][-1].text + chr(code)).encode("utf-16", "surrogatepass")
            lines[-1][-1] = lines[-1][-1]._replace(
                text=as_shown(halves.decode("utf-16", "replace"))
            )
        else:
            font.value = b""
            raw.FPDFText_GetFontInfo(layer, index, font, len(font), None)
            text = _character(code, font.value.decode("latin-1"))
            lines[-1].append(Glyph(text, *upright.on_rect(*layer.get_charbox(index, loose=True))))
            if text == HYPHEN:
                lines.append([])
    return lines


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

    def add_objects(self, page: Any, upright: Any) -> None:
        matrices = [upright]  # of each level of nesting
        for drawn in page.get_objects(max_depth=15):
            del matrices[drawn.level + 1 :]
            if drawn.type == raw.FPDF_PAGEOBJ_FORM:
                matrices.append(drawn.get_matrix().multiply(matrices[-1]))
            elif drawn.type == raw.FPDF_PAGEOBJ_IMAGE:
                self.marks.append(Glyph("", *matrices[-1].on_rect(*drawn.get_bounds())))
            elif drawn.type == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(drawn, drawn.get_matrix().multiply(matrices[-1]))

    def _add_path(self, path: Any, matrix: Any) -> None:
        fill, stroke = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, fill, stroke)
        is_filled = bool(fill.value) and _lightness(raw.FPDFPageObj_GetFillColor, path) < 0.55
        is_stroked = bool(stroke.value) and _lightness(raw.FPDFPageObj_GetStrokeColor, path) < 0.9
        for points, is_curved in _figures(path, matrix) if is_filled or is_stroked else []:
            xs, ys = zip(*points, strict=True)
            shape = Glyph("", min(xs), min(ys), max(xs), max(ys))
            width = shape.right - shape.left
            is_square = all(
                min(abs(a - c), abs(b - d)) < 0.5 for (a, b), (c, d) in pairwise(points)
            )
            if shape.height <= THICKEST_RULE and width > shape.height * 1.5:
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
        yield from (sign._replace(text=TICKED) for sign in printed if any(map(sign.holds, marks)))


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
