"""The two steps of every import, whether it comes by a page, a command or the API.

Reading can take hours of OCR, so it is apart from taking in, and outside any transaction.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from reviewapp.files.accents import accent_caution
from reviewapp.files.redcap_records import labelled
from reviewapp.files.rows import Row
from reviewapp.files.sources import File, Source, only_file, unpacked
from reviewapp.files.spool import Spool
from reviewapp.imports.kinds import Answers, Kind, Summary, is_export
from reviewapp.references.copies import Copy, read_copy
from reviewapp.studies.long_writes import (
    long_write,
)

# An exported reference is checked whole, and has no rows to map.
Contents = Iterable[Row] | Copy


@dataclass(frozen=True)
class SourceRead:
    contents: Spool | Copy
    is_table: bool = False
    caution: str = ""  # about how its accents were read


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
        yield SourceRead(read_copy(only_file(source)))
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
