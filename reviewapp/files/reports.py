"""Reports from a table, documents or FHIR resources, as rows of case_id, kind and text."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from reviewapp.errors import Refused
from reviewapp.files import documents
from reviewapp.files.choices import AS_PROPOSED, Choices
from reviewapp.files.feeds import is_feed, latest_editions, read_feed
from reviewapp.files.report_names import UNKNOWN_KIND, known_kind, name_parts
from reviewapp.files.rows import Row, RowProblem
from reviewapp.files.sources import WEB_PAGES, File, Folder, Source
from reviewapp.files.tables import CASE_ID, Column, open_table

COLUMNS = [
    CASE_ID,
    Column(
        "text", ("report_text", "note_text", "report", "note", "content", "body"), is_prose=True
    ),
    Column(
        "kind", ("report_type", "note_type", "document_type", "type", "category"), required=False
    ),
    Column("date", ("report_date", "note_date", "document_date", "chartdate"), required=False),
    Column("index_date", required=False),
    Column("report_id", ("note_id", "accession_number", "document_id"), required=False),
]
EXCEL_CELL_LENGTH = 32_767


def is_table(file: File) -> bool:
    if is_feed(file):
        return False
    if file.suffix in WEB_PAGES:
        return documents.is_saved_sheet(file)
    if file.suffix != ".txt":
        return file.suffix not in documents.SUFFIXES
    is_named = name_parts([f"case/{file.name}"], "", None).popitem()[1]["kind"] != UNKNOWN_KIND
    return not (is_named and open_table(file, COLUMNS).problem)


def read_reports(source: Source, choices: Choices = AS_PROPOSED) -> Iterator[Row]:
    if isinstance(source, Folder):
        yield from latest_editions(_from_folder(source, choices))
    elif choices.columns or is_table(source):
        yield from map(_from_table, open_table(source, COLUMNS, choices.columns))
    elif is_feed(source):
        yield from latest_editions(read_feed(source))
    else:
        yield _from_document(source, name_parts([source.name], "", None)[source.name])


def _from_table(row: Row) -> Row:
    if len(row["text"]) == EXCEL_CELL_LENGTH:
        return replace(row, problem="Excel has cut it short, at the most that a cell holds")
    return replace(
        row, cells={**row.cells, "kind": row["kind"] or known_kind(row.sheet)}, others={}
    )


def _from_folder(folder: Folder, choices: Choices) -> Iterator[Row]:
    readable = (
        path for path in folder.members if PurePosixPath(path).suffix.lower() in documents.SUFFIXES
    )
    named = name_parts(readable, folder.name, choices.case_from)
    found = bool(named)
    for path in folder.members:
        with folder.open(path) as file:
            if is_feed(file):
                found = True
                yield from read_feed(file, f"{path}, ")
            else:
                yield _from_document(file, named.get(path, {}))
    if not found:
        raise Refused(
            f"{folder.name} holds no {', '.join(documents.SUFFIXES)}, HL7 or FHIR files. Import "
            "tables one at a time."
        )


def _from_document(file: File, cells: dict[str, str]) -> Row:
    try:
        text, is_ocr = documents.read_document(file)
    except RowProblem as problem:
        return Row(file.name, cells, str(problem))
    return Row(file.name, cells | {"text": text, "ocr": "y" * is_ocr})
