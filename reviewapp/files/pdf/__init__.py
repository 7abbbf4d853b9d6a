"""A PDF's text. A scanned page is read by Tesseract, and without it the file is not read at all."""

import threading
from contextlib import closing
from typing import Any

from reviewapp.files.limits import MAX_PAGES
from reviewapp.files.rows import RowProblem

DOTS_PER_INCH, MOST_PIXELS = 300, 5000
# A scan can carry a line or two of real text, such as a fax header.
STAMP_LENGTH = 200

_one_thread = threading.Lock()  # PDFium is not thread-safe


def read_pdf(data: bytes) -> tuple[str, bool]:
    """Its text, and whether any of it came by OCR."""
    import pypdfium2

    with _one_thread, closing(pypdfium2.PdfDocument(data)) as pdf:
        if len(pdf) > MAX_PAGES:
            raise RowProblem(f"it is over the limit of {MAX_PAGES:,} pages")
        if pdf.get_formtype() == pypdfium2.raw.FORMTYPE_XFA_FULL:
            raise RowProblem("it is a form that only Adobe's programs show; print it to a new PDF")
        pdf.init_forms()
        pages = [_read_page(pdf, number) for number in range(len(pdf))]
    if all(text is None for text, _ in pages):
        raise RowProblem("its scan is not legible, whichever way up it is read")
    texts = (
        f"[Page {number} is not legible.]" if text is None else text
        for number, (text, _) in enumerate(pages, start=1)
    )
    return "\n".join(texts), any(is_ocr for _, is_ocr in pages)


def _read_page(pdf: Any, number: int) -> tuple[str | None, bool]:
    from reviewapp.files.pdf import layout, ocr, pieces

    with closing(pdf[number]) as page:
        text = layout.text_of(pieces.pieces_of(page))
        if not _is_scanned(page, text.strip()):
            return text, False
        scale = min(DOTS_PER_INCH / 72, MOST_PIXELS / max(page.get_size()))
        return ocr.recognise(page.render(scale=scale, grayscale=True).to_pil()), True


def _is_scanned(page: Any, text: str) -> bool:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    if len(text) > STAMP_LENGTH:
        return False
    boxes = [image.get_bounds() for image in page.get_objects([FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(boxes) and (not text or covered > page.get_width() * page.get_height() / 2)
