"""Values and verdicts from other tools, as rows of case_id, field and value."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from extraction.fields import FieldType
from extraction.parsing.lines import read_lines
from extraction.parsing.names import fields_by_name, squeeze
from extraction.schema import Schema
from reviewapp.errors import Refused
from reviewapp.files.choices import AS_PROPOSED, Choices
from reviewapp.files.dates import SERIAL, DateOrder, DateReader
from reviewapp.files.documents import read_document
from reviewapp.files.numbers import DecimalMark, decimal_mark, plain_number, read_number
from reviewapp.files.redcap_layout import refuse_raw_codes, refuse_rival_ids
from reviewapp.files.rows import PLACEHOLDER, Row, RowProblem
from reviewapp.files.sources import File, Folder, Source
from reviewapp.files.tables import CASE_ID, Column, Sheet, open_table
from reviewapp.files.wide import column_of, field_headings, is_wide, melted

_FIELD = Column("field", ("field_name", "variable"))
_VALUE = Column("value", ("answer",))
VERDICT_COLUMNS = [CASE_ID, _FIELD, _VALUE, Column("reviewer", ("rater",)), Column("verdict")]
_REPLY_NAMES = ("answer", "output", "reply", "response", "summary", "text")
_REPLY_SUFFIX = re.compile(r"[ _.-](?:summary|output|reply|response|values)$", re.IGNORECASE)
# A number that is read alike whatever its table's marks.
_PLAIN_NUMBER = re.compile(r"-?\d+(?:[.,](?!\d{3}$)\d+)?")
_NUMERIC_DATE = re.compile(rf"\d\d?[-/.]\d\d?[-/.]\d{{4}}|{SERIAL.pattern}")


def value_columns(schema: Schema) -> list[Column]:
    """Those of a long table, and those of a wide one."""
    return [
        CASE_ID,
        replace(_FIELD, required=False),
        Column("value", _REPLY_NAMES, required=False, is_prose=True),
        *map(column_of, schema.fields),
    ]


def is_table(file: File, schema: Schema) -> bool:
    return file.suffix != ".txt" or not open_table(file, value_columns(schema)).problem


def read_values(source: Source, schema: Schema, choices: Choices = AS_PROPOSED) -> Iterator[Row]:
    """From a long table, a wide one, or whole replies of `FieldName: Value` lines."""
    if isinstance(source, Folder):
        # Files that all have one name are told apart by their folders.
        paths = {each: PurePosixPath(each) for each in source.members}
        by_folder = len({path.name for path in paths.values()}) < len(paths)
        for name, path in paths.items():
            with source.open(name) as file:
                yield from _from_reply(file, path.parent.name if by_folder else path.stem, schema)
    elif choices.columns or is_table(source, schema):
        sheet = open_table(source, value_columns(schema), choices.columns)
        refuse_raw_codes(sheet)
        if CASE_ID.name not in choices.columns:
            refuse_rival_ids(sheet)
        yield from _from_table(sheet, schema)
    else:
        yield from _from_reply(source, PurePosixPath(source.name).stem, schema)


@dataclass(frozen=True)
class WithNumbersSettled:
    """1.200 in a number field, by the file's other numbers. It goes over the rows twice."""

    rows: Iterable[Row]
    schema: Schema

    def __iter__(self) -> Iterator[Row]:
        marks = self._marks
        for row in self.rows:
            text = row["value"]
            if text.startswith("#") and PLACEHOLDER.fullmatch(text):
                yield replace(row, problem="its value is a spreadsheet's error")
            elif self._is_numeric(row) and not _PLAIN_NUMBER.fullmatch(text):
                number, *others = {read_number(text, mark) for mark in marks}
                value = text if number is None or others else plain_number(number)
                yield replace(row, cells={**row.cells, "value": value})
            else:
                yield row

    @cached_property
    def _names(self) -> set[str]:
        return _names_of(self.schema, FieldType.NUMBER)

    @cached_property
    def _marks(self) -> list[DecimalMark]:
        try:
            return [decimal_mark(row["value"] for row in self.rows if self._is_numeric(row))]
        except Refused:  # a model's answers can have both marks, and are then read one by one
            return list(DecimalMark)

    def _is_numeric(self, row: Row) -> bool:
        return squeeze(row["field"]) in self._names


def with_dates_settled(
    rows: Iterable[Row], schema: Schema, order: DateOrder | None
) -> Iterator[Row]:
    """03/04/2019 or 43558 in a date field, by the file's other dates. It reads the rows twice."""
    names = _names_of(schema, FieldType.DATE)

    def is_dated(row: Row) -> bool:
        return bool(_NUMERIC_DATE.fullmatch(row["value"])) and squeeze(row["field"]) in names

    dates = DateReader(filter(is_dated, rows if names else ()), columns=["value"], order=order)
    for row in rows:
        try:
            settled = {"value": str(dates.read(row["value"]))} if is_dated(row) else {}
            yield replace(row, cells={**row.cells, **settled}) if settled else row
        except RowProblem as problem:
            yield replace(row, problem=str(problem))


def _names_of(schema: Schema, kind: FieldType) -> set[str]:
    return {name for name, field in fields_by_name(schema).items() if field.type is kind}


def _from_table(sheet: Sheet, schema: Schema) -> Iterator[Row]:
    has_prose = "value" in sheet.mapping or "field" in sheet.mapping
    if is_wide(sheet.mapping) or (not has_prose and field_headings(sheet, schema)):
        yield from melted(sheet, schema)
        return
    if "value" not in sheet.mapping:
        raise Refused(
            sheet.problem
            or f"{sheet.file.name} has no column named value, and none named for a field."
        )
    for row in sheet:
        yield from [row] if row["field"] or row.problem else _lines(row, schema)


def _from_reply(file: File, name: str, schema: Schema) -> list[Row]:
    cells = {"case_id": _REPLY_SUFFIX.sub("", name)}
    try:
        return _lines(Row(file.name, cells | {"value": read_document(file).text}), schema)
    except RowProblem as problem:
        return [Row(file.name, cells, str(problem))]


def _lines(row: Row, schema: Schema) -> list[Row]:
    rows = [
        Row(row.place, {"case_id": row["case_id"], "field": key, "value": written})
        for key, written in read_lines(schema, row["value"]).items()
    ]
    return rows or [Row(row.place, row.cells, "it names no field of the schema")]
