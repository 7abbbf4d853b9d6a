"""The text of one report, from the kinds of file that reports are kept in."""

from collections.abc import Callable
from typing import NamedTuple

from reviewapp.errors import Refused
from reviewapp.files import opendocument, rtf, word
from reviewapp.files.content import read_whole, tidy
from reviewapp.files.pdf import read_pdf
from reviewapp.files.printouts import has_reports_in_rows, is_table_of_cases
from reviewapp.files.rows import RowProblem
from reviewapp.files.sources import WEB_PAGES, File
from reviewapp.files.symbols import settled
from reviewapp.files.webpages import Page


class Document(NamedTuple):
    text: str
    is_ocr: bool = False


def read_document(file: File) -> Document:
    if file.suffix not in SUFFIXES:
        raise RowProblem(f"only {', '.join(SUFFIXES)} files are read as reports")
    try:
        if file.suffix == ".pdf":
            text, is_ocr = read_pdf(read_whole(file.stream))
        else:
            text, is_ocr = _READERS[file.suffix](file), False
    except RowProblem:
        raise
    except Refused as refusal:
        said = str(refusal).rstrip(".")
        raise RowProblem(said[0].lower() + said[1:]) from None
    except Exception:  # the libraries raise whatever a damaged file leads them into
        raise RowProblem("it is damaged, or has a password") from None
    if is_table_of_cases(text := tidy(settled(text))):
        raise RowProblem(
            "it is a table of several cases, not one report; import the table by itself, as .xlsx "
            "or CSV"
        )
    return Document(text, is_ocr)


def is_saved_sheet(file: File) -> bool:
    """Whether a web page is a table of cases, as against one report."""
    page = Page(file.text())
    text = page.text()
    return is_table_of_cases(text) or any(
        has_reports_in_rows(rows, len(text)) for rows in page.tables().values()
    )


_READERS: dict[str, Callable[[File], str]] = {
    ".txt": File.text,
    ".docx": word.text_of,
    ".rtf": lambda file: rtf.text_of(read_whole(file.stream)),
    ".odt": opendocument.text_of,
    **dict.fromkeys(WEB_PAGES, lambda file: Page(file.text()).text()),
}
SUFFIXES = (".pdf", *_READERS)
