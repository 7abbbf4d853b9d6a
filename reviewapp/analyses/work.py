"""Computing an analysis and drawing its figures. It is safe to deliver twice, and to kill."""

import math
import time
from dataclasses import dataclass
from importlib import import_module

from django.db import transaction
from django.db.models import Q

from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.models import Analysis, StoredFigure, StoredTable
from reviewapp.errors import Refused
from reviewapp.jobs.claims import Claim
from reviewapp.jobs.kinds import JobKind
from reviewapp.jobs.working import work_out_of_turn

Stage = Analysis.Stage
WAIT_SECONDS = 0.5


@dataclass
class AnalysisJobs(JobKind[Analysis]):
    watch: Progress | None = None

    name = "analysis"
    rows = Analysis.objects.all()
    owed = Q(stage__in=Analysis.OWED)
    if_failed = {"stage": Stage.FAILED}
    turn = ("stage", "pk")  # everyone's tables come before anyone's figures

    def do(self, job: Analysis, claim: Claim) -> None:
        if job.stage == Stage.COMPUTING:
            _compute(job, claim, self.watch)
        else:
            _draw(job, claim)


def finish(analysis: Analysis, *, figures: bool = False, watch: Progress | None = None) -> Analysis:
    """Do the work in this thread, or wait for whoever is doing it. Figures can be left owed."""
    wanted = Analysis.OWED if figures else (Stage.COMPUTING,)
    while analysis.stage in wanted:
        work_out_of_turn(AnalysisJobs(watch), analysis.pk)
        try:
            analysis.refresh_from_db()
        except Analysis.DoesNotExist:
            raise Refused(f"“{analysis}” was removed while it was being computed.") from None
        if analysis.claim:
            time.sleep(WAIT_SECONDS)
    if analysis.stage == Stage.FAILED and (figures or not analysis.has_tables):
        raise Refused(analysis.problem)
    return analysis


def _compute(analysis: Analysis, claim: Claim, watch: Progress | None) -> None:
    def progress(share: float) -> None:
        if watch:
            watch(share)
        claim.report(progress=share)

    kind = import_module(f"reviewapp.analyses.{analysis.kind}.tables")
    findings: Findings = kind.compute(analysis, progress)
    tables = [_stored(analysis, table) for table in findings.tables]
    with transaction.atomic():
        claim.release(
            stage=Stage.DRAWING,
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
            name=drawing.name,
            title=drawing.title,
            caption=drawing.caption,
            **render(drawing.figure, StoredFigure.FORMATS),
        )
        for drawing in import_module(f"reviewapp.analyses.{analysis.kind}.figures").draw(analysis)
    ]
    with transaction.atomic():
        claim.release(stage=Stage.DONE, progress=1)
        StoredFigure.objects.bulk_create(figures)
