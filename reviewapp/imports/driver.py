"""The two steps of every import, whether it comes by a page, a command or the API.

Reading can take hours of OCR, so it is apart from taking in, and outside any transaction.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from reviewapp.access.roles import Permission
from reviewapp.files.accents import accent_caution
from reviewapp.files.redcap_records import labelled
from reviewapp.files.rows import Row
from reviewapp.files.sources import File, Source, only_file, unpacked
from reviewapp.files.spool import Spool
from reviewapp.imports.kinds import Answers, Kind, Summary, is_export
from reviewapp.references.copies import Copy, read_copy
from reviewapp.studies.long_writes import (
    begin_writing,
    is_published,
    long_write,
    publish,
    store_along,
)
from reviewapp.studies.operations import record_publication, version_of
from reviewapp.studies.permissions import require

# An exported reference is checked whole, and has no rows to map.
Contents = Iterable[Row] | Copy


@dataclass(frozen=True)
class SourceRead:
    contents: Spool | Copy
    is_table: bool = False
    caution: str = ""  # about how its accents were read, or an export's panel


class WayIn:
    """What a page or a command does while a source is read."""

    def settle_table(self, kind: Kind, table: File) -> None:
        """Complete the kind's options, now that the headings can be seen."""
        kind.propose(table)

    def counted(self, rows: Iterable[Row], expected: int | None) -> Iterable[Row]:
        return rows


@contextmanager
def read_source(
    kind: Kind, source: Source, way_in: WayIn, dictionary: File | None = None
) -> Iterator[SourceRead]:
    """`dictionary` is REDCap's, for an export with raw codes."""
    if isinstance(kind, Answers) and is_export(source):
        copy = read_copy(only_file(source))
        yield SourceRead(copy, caution=copy.caution)
        return
    with unpacked(source, kind.options.encoding) as whole, labelled(whole, dictionary) as inner:
        table = inner if isinstance(inner, File) and kind.is_table(inner) else None
        if table:
            way_in.settle_table(kind, table)
        rows = Spool.of(way_in.counted(kind.read(inner), kind.expected_rows(inner)))
        caution = accent_caution(whole)
    with rows.stream:
        yield SourceRead(rows, table is not None, caution)


@long_write
def take_in(kind: Kind, contents: Contents, *, dry_run: bool = False) -> Summary:
    if isinstance(contents, Copy):
        return Answers(kind.actor, kind.study, kind.options).store_export(contents, dry_run=dry_run)
    return kind.preview(contents) if dry_run else kind.store(contents)


@long_write
def take_in_with_schema(
    kind: Kind, contents: Contents, source: str, *, dry_run: bool = False
) -> Summary:
    """The rows are read by a new version of the schema, which is published only with them."""
    study = kind.study
    require(kind.actor, Permission.MANAGE, study)
    begin_writing(study)
    if (version := version_of(study, source)).pk:  # someone has just published it
        return take_in(kind, contents, dry_run=dry_run)
    store_along(version)
    kind.schema, study.coming_schema = version.schema, version
    try:
        summary = take_in(kind, contents, dry_run=dry_run)
    finally:
        study.coming_schema = None
    if not dry_run:
        if not is_published():  # the file had nothing new
            publish()
        record_publication(kind.actor, version)
    return summary
