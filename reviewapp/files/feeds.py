"""Reports as hospital systems send them: in FHIR or HL7 v2, and often more than once."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from reviewapp.errors import Refused
from reviewapp.files.fhir import SUPERSEDED, is_fhir, read_fhir
from reviewapp.files.messages import is_hl7, read_hl7
from reviewapp.files.rows import Row
from reviewapp.files.sources import File
from reviewapp.files.spool import Spool


def is_feed(file: File) -> bool:
    return is_hl7(file) or is_fhir(file)


def read_feed(file: File, prefix: str = "") -> Iterator[Row]:
    """Its rows also have a `form`, and an `edition` that sorts the later last."""
    return read_hl7(file, prefix) if is_hl7(file) else read_fhir(file, prefix)


def latest_editions(rows: Iterable[Row]) -> Iterator[Row]:
    """A correction can be in another file of a folder, and even come before what it corrects."""
    rows = iter(rows)
    for row in rows:
        if row["form"]:  # from here on they are kept, to be gone over again
            spool = Spool.of(chain([row], rows))
            with spool.stream:
                _refuse_if_all_superseded(spool)
                yield from _each_report_once(spool)
        else:
            yield row


def _refuse_if_all_superseded(rows: Spool) -> None:
    if all(row.problem for row in rows) and (count := sum(r.problem == SUPERSEDED for r in rows)):
        raise Refused(
            f"Nothing can be imported: its documents are marked superseded ({count:,} of them), "
            "which means that newer versions have replaced them. Ask for an export of the "
            "current ones. Synthea marks its notes so, and has them again in its "
            "DiagnosticReport file."
        )


def _each_report_once(rows: Spool) -> Iterator[Row]:
    latest: dict[tuple[str, ...], tuple[str, int, str]] = {}
    for position, row in enumerate(rows):
        if row["form"] and row["report_id"]:
            own = (row["edition"], position, row.place)
            latest[_report(row)] = max(own, latest.get(_report(row), own))
    forms: dict[tuple[str, str, bytes], tuple[str, str]] = {}
    for position, row in enumerate(rows):
        _, chosen, place = latest.get(_report(row), ("", position, ""))
        if chosen != position:
            row = replace(row, problem=f"{place} is a later version of it")
        elif row["form"] and row["text"]:
            # Many systems give a note both as a DocumentReference and as a DiagnosticReport.
            note = (row["case_id"], row["date"], hashlib.sha256(row["text"].encode()).digest())
            form, place = forms.setdefault(note, (row["form"], row.place))
            if form != row["form"]:
                row = replace(row, problem=f"{place} is the same report in another form")
        yield row


def _report(row: Row) -> tuple[str, ...]:
    return row["form"], row["case_id"], row["report_id"]
