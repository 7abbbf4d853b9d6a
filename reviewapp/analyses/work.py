"""Computing an analysis and drawing its figures. It is safe to deliver twice, and to kill."""

import math
import time
from collections.abc import Callable
from importlib import import_module

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.models import Analysis, StoredFigure, StoredTable
from reviewapp.errors import Refused
from reviewapp.leases import Claim, check_attempts, send_next

Stage = Analysis.Stage
PROGRESS_SECONDS = 0.5


def sweep(send: Callable[[int], object]) -> None:
    """Everyone's tables come before anyone's figures."""
    send_next(Analysis.objects.filter(stage__in=Analysis.OWED).order_by("stage", "pk"), send)


def work_on(analysis_id: int, watch: Progress | None = None) -> None:
    """Take it through its present stage, unless someone else is doing that."""
    claim = Claim(Analysis.objects.filter(pk=analysis_id))
    if not claim.take(only_if={"stage__in": Analysis.OWED}, attempts=F("attempts") + 1):
        return
    analysis = Analysis.objects.get(pk=analysis_id)
    with claim.working("analysis", stage=Stage.FAILED):
        check_attempts(analysis.attempts, "analysis")
        try:
            if analysis.stage == Stage.COMPUTING:
                _compute(analysis, claim, watch)
            else:
                _draw(analysis, claim)
        except KeyboardInterrupt:
            claim.release(attempts=0)
            raise


def finish(analysis: Analysis, *, figures: bool = False, watch: Progress | None = None) -> Analysis:
    """Do the work in this thread, or wait for whoever is doing it. Figures can be left owed."""
    row = Analysis.objects.filter(pk=analysis.pk)
    wanted = Analysis.OWED if figures else (Stage.COMPUTING,)
    while analysis.stage in wanted:
        row.filter(lease_until__lt=timezone.now()).update(claim=None)
        work_on(analysis.pk, watch)
        analysis.refresh_from_db()
        if analysis.claim:
            time.sleep(PROGRESS_SECONDS)
    if analysis.stage == Stage.FAILED and (figures or not analysis.has_tables):
        raise Refused(analysis.problem)
    return analysis


def _compute(analysis: Analysis, claim: Claim, watch: Progress | None) -> None:
    stored_at = time.monotonic()

    def progress(share: float) -> None:
        nonlocal stored_at
        if watch:
            watch(share)
        if time.monotonic() - stored_at >= PROGRESS_SECONDS:
            claim.update(progress=share)
            stored_at = time.monotonic()

    kind = import_module(f"reviewapp.analyses.{analysis.kind}.tables")
    findings: Findings = kind.compute(analysis, progress)
    tables = [_stored(analysis, table) for table in findings.tables]
    with transaction.atomic():
        claim.release(
            stage=Stage.DRAWING,
            attempts=0,
            notes=list(findings.notes),
            methods=list(findings.methods),
            runs=sorted(findings.runs),
            cases=sorted(map(int, findings.cases)),
        )
        StoredTable.objects.bulk_create(tables)


def _stored(analysis: Analysis, table: NamedTable) -> StoredTable:
    rows = [
        # JSON has no NaN and no infinity.
        [None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in row]
        for row in table.frame.to_dict("split")["data"]
    ]
    return StoredTable(
        analysis=analysis,
        name=table.name,
        title=table.title,
        columns=list(map(str, table.frame.columns)),
        rows=rows,
        layout=table.layout,
    )


def _draw(analysis: Analysis, claim: Claim) -> None:
    from analytics.figures.style import render

    figures = [
        StoredFigure(
            analysis=analysis,
            name=each.name,
            title=each.title,
            caption=each.caption,
            **render(each.figure, StoredFigure.FORMATS),
        )
        for each in import_module(f"reviewapp.analyses.{analysis.kind}.figures").draw(analysis)
    ]
    with transaction.atomic():
        claim.release(stage=Stage.DONE, progress=1)
        StoredFigure.objects.bulk_create(figures)
