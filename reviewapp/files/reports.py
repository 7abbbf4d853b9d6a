"""Reports from a table, documents or FHIR resources, as rows of case_id, kind and text."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from reviewapp.errors import Refused
from reviewapp.files import documents
from reviewapp.files.choices import AS_PROPOSED, Choices
from reviewapp.files.feeds import is_feed, latest_editions, read_feed
from reviewapp.files.note_lines import joined, refuse_if_lines_in_doubt
from reviewapp.files.report_kinds import known_kind
from reviewapp.files.report_names import EXAMPLE, Parts, name_parts, names_a_report
from reviewapp.files.rows import Row, RowProblem, given
from reviewapp.files.sources import WEB_PAGES, File, Folder, Source
from reviewapp.files.tables import CASE_ID, Column, open_table

_OTHER_NAMES = {
    "kind": "report_type note_type document_type type category",
    "date": "report_date note_date document_date chartdate date_of_service contact_date",
    "index_date": "",
    "report_id": (
        "note_id accession_number document_id accession accession_no accession_num accession_id "
        "report_number report_no specimen_number specimen_id order_proc_id"
    ),
    "line": "line_number line_no line_num line_nbr line_seq note_line",
}
COLUMNS = [
    CASE_ID,
    Column(
        "text",
        ("report_text", "note_text", "report", "note", "content", "body", "narrative"),
        is_prose=True,
    ),
    *(Column(name, tuple(others.split()), required=False) for name, others in _OTHER_NAMES.items()),
]
EXCEL_CELL_LENGTH = 32_767


def is_table(file: File) -> bool:
    if is_feed(file):
        return False
    if file.suffix in WEB_PAGES:
        return documents.is_saved_sheet(file)
    if file.suffix != ".txt":
        return file.suffix not in documents.SUFFIXES
    return not (names_a_report(file.name) and open_table(file, COLUMNS).problem)


def read_reports(source: Source, choices: Choices = AS_PROPOSED) -> Iterator[Row]:
    if isinstance(source, Folder):
        yield from latest_editions(_from_folder(source, choices))
    elif choices.columns or is_table(source):
        sheet = open_table(source, COLUMNS, choices.columns)
        if "line" not in {*sheet.mapping, *choices.columns}:
            refuse_if_lines_in_doubt(sheet)
        rows = map(_from_table, sheet)
        yield from joined(rows, choices.between_lines) if "line" in sheet.mapping else rows
    elif is_feed(source):
        yield from latest_editions(read_feed(source))
    else:
        yield _from_document(source, name_parts([source.name], "", choices.case_from))


def _from_table(row: Row) -> Row:
    if len(row["text"]) == EXCEL_CELL_LENGTH:
        return replace(row, problem="Excel has cut it short, at the most that a cell holds")
    return replace(
        row, cells={**row.cells, "kind": given(row["kind"]) or known_kind(row.sheet)}, others={}
    )


def _from_folder(folder: Folder, choices: Choices) -> Iterator[Row]:
    readable = [path for path in folder.members if _is_document(path)]
    named = name_parts(
        (path for path in readable if not _holds_feed(folder, path)), folder.name, choices.case_from
    )
    found = bool(readable)
    for path in folder.members:
        with folder.open(path) as file:
            if is_feed(file):
                found = True
                yield from read_feed(file, f"{path}, ")
            else:
                yield _from_document(file, named)
    if not found:
        raise Refused(
            f"{folder.name} holds no {', '.join(documents.SUFFIXES)}, HL7 or FHIR files. Import "
            "tables one at a time."
        )


def _is_document(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in documents.SUFFIXES


def _holds_feed(folder: Folder, path: str) -> bool:
    """Then its name says nothing, since the messages in it name their own cases."""
    with folder.open(path) as file:
        return is_feed(file)


def _from_document(file: File, named: Mapping[str, Parts]) -> Row:
    if file.name not in named and _is_document(file.name):
        return Row(file.name, {}, f"its name gives no case, as {EXAMPLE} would")
    cells = named.get(file.name, {})
    try:
        text, is_ocr = documents.read_document(file)
    except RowProblem as problem:
        return Row(file.name, cells, str(problem))
    return Row(file.name, cells | {"text": text, "ocr": "y" * is_ocr})
