"""Previewing an upload, or storing it. It is safe to deliver twice, and to kill."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from reviewapp.files.content import tidy
from reviewapp.files.rows import Row
from reviewapp.files.sources import File
from reviewapp.files.spool import Spool
from reviewapp.files.tables import open_table
from reviewapp.imports.driver import Contents, SourceRead, WayIn, read_source, take_in
from reviewapp.imports.kinds import KINDS, Kind, Options, Summary
from reviewapp.imports.models import Import
from reviewapp.jobs.claims import Claim
from reviewapp.jobs.kinds import JobKind
from reviewapp.studies.long_writes import (
    long_write,
)
from reviewapp.studies.uploads import empty_upload, keep_upload

Stage = Import.Stage
SAMPLE_ROWS, SAMPLE_LENGTH, LISTED = 3, 80, 5000


class ImportJobs(JobKind[Import]):
    name = "import"
    rows = Import.objects.all()
    owed = Q(stage__in=Import.OWED)
    if_failed = {"stage": Stage.PREVIEWED, "summary": None}

    def do(self, job: Import, claim: Claim) -> None:
        kind = KINDS[job.kind](job.actor, job.upload.study, Options.model_validate(job.options))
        file = (job.spool or job.upload).open()
        with file.stream:
            if job.spool:
                _advance(job, claim, kind, SourceRead(Spool(file.stream)))
                return
            with read_source(kind, file, _Page(claim)) as read:
                if isinstance(read.contents, Spool) and not read.is_table:
                    rows = File("rows", read.contents.stream)
                    job.spool = keep_upload(actor=job.actor, study=kind.study, file=rows)
                    claim.update(spool=job.spool)
                _advance(job, claim, kind, read)


@dataclass
class _Page(WayIn):
    """The import's page shows what is written to its row."""

    claim: Claim

    def settle_table(self, kind: Kind, table: File) -> None:
        super().settle_table(kind, table)
        self.claim.update(table=_described(table, kind), options=kind.options.model_dump())

    def counted(self, rows: Iterable[Row], expected: int | None) -> Iterator[Row]:
        if expected is not None:
            self.claim.update(rows_in_all=expected)
        count = 0
        for count, row in enumerate(rows, start=1):
            yield row
            self.claim.report(rows_read=count)
        self.claim.update(rows_read=count, rows_in_all=count)


def _advance(begun: Import, claim: Claim, kind: Kind, read: SourceRead) -> None:
    if begun.stage == Stage.PREVIEWING:
        summary = take_in(kind, read.contents, dry_run=True)
        claim.release(stage=Stage.PREVIEWED, summary=_as_json(summary, read.caution))
        return
    _store(claim, kind, read.contents)
    empty_upload(begun.upload)
    if begun.spool:
        empty_upload(begun.spool)
        begun.spool.delete()


@long_write
def _store(claim: Claim, kind: Kind, contents: Contents) -> None:
    """The release is part of the import's last step, so a lost claim publishes nothing."""
    claim.update(problem="")  # so that it is not tried again once an erasure has taken its upload
    claim.release(stage=Stage.DONE, summary=_as_json(take_in(kind, contents)), table=None)


def _described(file: File, kind: Kind) -> dict[str, Any]:
    sheet = open_table(file, kind.columns, kind.options.columns)
    return kind.describe(file) | {
        "sheet": sheet.grid.sheet,
        "headings": sheet.headings,
        "mapping": sheet.mapping,
        "sample": [
            [tidy(cell)[:SAMPLE_LENGTH] for cell in row] for row in sheet.sample(SAMPLE_ROWS)
        ],
    }


def _as_json(summary: Summary, caution: str = "") -> dict[str, Any]:
    return summary.changes._asdict() | {
        "figures": list(summary.figures.items()),
        "caution": caution,
        "made": summary.made,
        "details": summary.details,
        "set_aside": len(summary.set_aside),
        "listed": [[row.place, row.case_id, row.cause] for row in summary.set_aside[:LISTED]],
    }
