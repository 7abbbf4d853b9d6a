"""A contents as a file."""

import json
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable
from typing import IO, NamedTuple

from reviewapp.exports.contents import Contents
from reviewapp.exports.fhir import resources
from reviewapp.exports.r import SCRIPT, r_tables
from reviewapp.exports.redcap import redcap_tables
from reviewapp.exports.spreadsheets import dictionary, wide_table
from reviewapp.files.writing import Table, csv_pieces, write_workbook


class Format(NamedTuple):
    extension: str
    write: Callable[[Contents, IO[bytes]], object]


def _csv(table: Table, out: IO[bytes]) -> None:
    out.write("\ufeff".encode())  # without the mark, neither Excel nor REDCap reads UTF-8
    out.writelines(lines.encode() for lines in csv_pieces(table))


def _xlsx(contents: Contents, out: IO[bytes]) -> None:
    sheets = {"values": wide_table(contents), "dictionary": dictionary(contents)}
    if contents.certificates:
        sheets["certificates"] = contents.certificates
    if contents.has_timeline:
        sheets["timeline"] = contents.timeline()
    sources = Table(["sources"], [[note] for note in contents.notes])
    write_workbook(sheets | {contents.full_name: contents.full(), "sources": sources}, out)


def _redcap(contents: Contents, out: IO[bytes]) -> None:
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        _add_tables(redcap_tables(contents), archive)


def _r(contents: Contents, out: IO[bytes]) -> None:
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        _add_tables(r_tables(contents), archive)
        archive.writestr("load.R", SCRIPT.read_bytes())
        archive.writestr("schema.toml", contents.schema_version.source)
        archive.writestr("sources.txt", "".join(f"{note}\n" for note in contents.notes))


def _fhir(contents: Contents, out: IO[bytes]) -> None:
    """A file for each type of resource, as bulk import wants them."""
    files: dict[str, IO[bytes]] = defaultdict(tempfile.TemporaryFile)
    for each in resources(contents):
        files[each["resourceType"]].write(json.dumps(each).encode() + b"\n")
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, lines in files.items():
            with lines, archive.open(f"{name}.ndjson", "w", force_zip64=True) as member:
                lines.seek(0)
                shutil.copyfileobj(lines, member)


def _add_tables(tables: dict[str, Table], archive: zipfile.ZipFile) -> None:
    for name, table in tables.items():
        with archive.open(name, "w") as member:
            _csv(table, member)


FORMATS = {
    "csv": Format("csv", lambda contents, out: _csv(contents.full(), out)),
    "wide": Format("csv", lambda contents, out: _csv(wide_table(contents), out)),
    "timeline": Format("csv", lambda contents, out: _csv(contents.timeline(), out)),
    "xlsx": Format("xlsx", _xlsx),
    "r": Format("zip", _r),
    "redcap": Format("zip", _redcap),
    "fhir": Format("zip", _fhir),
}


def written(contents: Contents, name: str) -> IO[bytes]:
    """Whole before any of it is sent, so that a refusal never leaves half a file."""
    out = tempfile.TemporaryFile()  # noqa: SIM115
    FORMATS[name].write(contents, out)
    out.seek(0)
    return out
