"""What the rows of an import say of their reports, once placeholders are taken for blanks."""

import datetime
import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache

from reviewapp.errors import Refused
from reviewapp.files.dates import DateOrder, DateReader
from reviewapp.files.limits import MAX_REPORT_CHARACTERS
from reviewapp.files.report_kinds import UNKNOWN_KIND, canonical_kind
from reviewapp.files.rows import PLACEHOLDER, Row, RowProblem, SetAside, given, nothing_usable
from reviewapp.studies.cases import check_identifier, erased_marks, text_fingerprint
from reviewapp.studies.matching import Incoming
from reviewapp.studies.models import KIND_LENGTH, Study

# What databases write for no date: zeros, the start of their calendar, or its end.
_NO_DATE = re.compile(r"[0\W]+|.*\b(?:0001|1753|1840|1899|1900|9999)\b.*")
# Zeros, or a number that a spreadsheet has shortened, so that many reports share it.
_NO_ID = re.compile(r"[0\W]+|\d(?:[.,]\d+)?E\+\d+")


def read_incoming(
    study: Study, rows: Iterable[Row], order: DateOrder | None
) -> tuple[list[Incoming], list[SetAside]]:
    dated = (
        Row("", {name: _given_date(row[name]) for name in ("date", "index_date")}) for row in rows
    )
    dates = DateReader(dated, columns=["date", "index_date"], order=order)
    incoming, set_aside, erased = [], [], erased_marks()
    for position, row in enumerate(rows):
        try:
            read = _read(position, row, dates)
            if erased and text_fingerprint(study.name, read.case_id, read.digest) in erased:
                raise RowProblem("it was moved to a case that has been erased")
            incoming.append(read)
        except RowProblem as problem:
            set_aside.append(SetAside.of(row, problem))
    if not incoming:
        raise nothing_usable(set_aside)
    return incoming, set_aside


def _read(position: int, row: Row, dates: DateReader) -> Incoming:
    if row.problem:
        raise RowProblem(row.problem)
    check_identifier(row["case_id"])
    text, kind, report_id = row["text"], read_kind(row["kind"]), read_id(row["report_id"])
    if PLACEHOLDER.fullmatch(text):
        raise RowProblem("the report is blank")
    if len(text) > MAX_REPORT_CHARACTERS:
        raise RowProblem(f"the report is over the limit of {MAX_REPORT_CHARACTERS:,} characters")
    if len(kind) > KIND_LENGTH:
        raise RowProblem(f"the kind is over {KIND_LENGTH} characters long")
    return Incoming(
        position=position,
        place=row.place,
        case_id=row["case_id"],
        kind=kind,
        date=dates.read(_given_date(row["date"])),
        label=report_id or row["name"],
        digest=hashlib.sha256(text.encode()).hexdigest(),
        index_date=dates.read(_given_date(row["index_date"])),
        is_ocr=bool(row["ocr"]),
        has_id=bool(report_id),
    )


@lru_cache(maxsize=1000)
def read_kind(written: str) -> str:
    kind = canonical_kind(given(written))
    return "" if kind == UNKNOWN_KIND else kind


def read_id(written: str) -> str:
    if _NO_ID.fullmatch(written):
        return ""
    return re.sub(r"^(\d+)\.0$", r"\1", given(written))  # as pandas writes a column with blanks


def _given_date(written: str) -> str:
    return written and ("" if _NO_DATE.fullmatch(written) else given(written))


def index_dates_of(incoming: list[Incoming]) -> dict[str, datetime.date]:
    dates: dict[str, datetime.date] = {}
    for row in incoming:
        if row.index_date and dates.setdefault(row.case_id, row.index_date) != row.index_date:
            raise Refused(f"Case {row.case_id} has two different index dates. Give it one.")
    return dates
