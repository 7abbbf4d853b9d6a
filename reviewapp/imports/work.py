"""Previewing an upload, or storing it. It is safe to deliver twice, and to kill."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Q

from reviewapp.files.accents import accent_caution
from reviewapp.files.content import tidy
from reviewapp.files.redcap_records import labelled
from reviewapp.files.rows import Row
from reviewapp.files.sources import File, Folder, unpacked
from reviewapp.files.spool import Spool
from reviewapp.files.tables import open_table
from reviewapp.imports.kinds import KINDS, Answers, Kind, Options, Summary, is_export
from reviewapp.imports.models import Import
from reviewapp.jobs.claims import Claim
from reviewapp.jobs.kinds import JobKind
from reviewapp.studies.uploads import keep_upload

Stage = Import.Stage
SAMPLE_ROWS, SAMPLE_LENGTH, LISTED = 3, 80, 5000


class ImportJobs(JobKind[Import]):
    name = "import"
    rows = Import.objects.all()
    owed = Q(stage__in=Import.OWED)
    if_failed = {"stage": Stage.PREVIEWED, "summary": None}

    def do(self, job: Import, claim: Claim) -> None:
        _advance(job, claim)


def _advance(begun: Import, claim: Claim) -> None:
    kind = KINDS[begun.kind](begun.actor, begun.upload.study, Options.model_validate(begun.options))
    is_preview = begun.stage == Stage.PREVIEWING
    file = (begun.spool or begun.upload).open()
    caution = ""
    with file.stream:
        if isinstance(kind, Answers) and not begun.spool and is_export(file):
            carry_out = partial(kind.store_export, file, dry_run=is_preview)
        else:
            rows, caution = (
                (Spool(file.stream), "") if begun.spool else _read(begun, kind, file, claim)
            )
            carry_out = partial(kind.preview if is_preview else kind.store, rows)
        if is_preview:
            claim.release(stage=Stage.PREVIEWED, summary=_as_json(carry_out(), caution))
            return
        with transaction.atomic():
            claim.release(stage=Stage.DONE, summary=_as_json(carry_out()), table=None)
    begun.upload.pieces.all().delete()
    if begun.spool:
        begun.spool.delete()


def _read(begun: Import, kind: Kind, file: File, claim: Claim) -> tuple[Spool, str]:
    """Its rows, and a caution about how its accents were read."""
    with unpacked(file, kind.options.encoding) as whole, labelled(whole) as source:
        is_table = isinstance(source, File) and kind.is_table(source)
        if isinstance(source, File) and is_table:
            kind.propose(source)
            claim.update(table=_described(source, kind), options=kind.options.model_dump())
        elif isinstance(source, Folder) and begun.kind == "reports":
            claim.update(rows_in_all=len(source.members))
        rows = Spool.of(_counted(kind.read(source), claim))
        caution = accent_caution(whole)
    if not is_table:
        kept = keep_upload(actor=begun.actor, study=kind.study, file=File("rows", rows.stream))
        claim.update(spool=kept)
    return rows, caution


def _counted(rows: Iterable[Row], claim: Claim) -> Iterator[Row]:
    count = 0
    for count, row in enumerate(rows, start=1):
        yield row
        claim.report(rows_read=count)
    claim.update(rows_read=count, rows_in_all=count)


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
