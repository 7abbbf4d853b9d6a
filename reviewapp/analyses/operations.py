"""Asking for an analysis, and taking its tables and figures away."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from typing import Any

from django.db import transaction

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.analyses.models import Analysis, StoredFigure, StoredTable
from reviewapp.audit.log import record, record_reading
from reviewapp.files.writing import Table
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.studies.models import Study

LIBRARIES = ("chartquorum", "lifelines", "matplotlib", "numpy", "pandas", "scipy", "statsmodels")


def request_analysis(
    *,
    actor: Actor,
    study: Study,
    kind: str,
    title: str,
    settings: dict[str, Any],
    as_published: bool = False,
    seed: int = 0,
) -> Analysis:
    """The same request gives the same analysis, so `settings` must change with any input."""
    require_off_panel(actor, Permission.READ, study)
    inputs = {
        "kind": kind,
        "settings": settings,
        "as_published": as_published,
        "seed": seed,
        "versions": _versions(),
    }
    digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()
    if stored := study.analyses.filter(digest=digest).first():  # which takes no write lock
        return stored
    with transaction.atomic():
        analysis, _ = study.analyses.get_or_create(
            digest=digest, defaults=inputs | {"title": title}
        )
        record(actor, "analysis.request", study.pk, analysis=analysis.pk)
    return analysis


@transaction.atomic
def retry_analysis(*, actor: Actor, analysis: Analysis) -> None:
    require_off_panel(actor, Permission.READ, analysis.study)
    stage = Analysis.Stage.DRAWING if analysis.has_tables else Analysis.Stage.COMPUTING
    failed = Analysis.objects.filter(pk=analysis.pk, stage=Analysis.Stage.FAILED)
    if failed.update(stage=stage, problem="", progress=0, is_outdated=False):
        record(actor, "analysis.retry", analysis.study_id, analysis=analysis.pk)
    analysis.refresh_from_db()


def export_table(*, actor: Actor, table: StoredTable) -> Table:
    """Cases are stored by primary key, and leave with their ids."""
    if "case" not in table.columns:
        _record_export(actor, table)
        return table.content
    _record_export(actor, table, [each["case"] for each in table.records])
    ids = dict(table.analysis.study.cases.values_list("pk", "identifier"))
    rows = [list((record | {"case": ids[record["case"]]}).values()) for record in table.records]
    return Table(["case_id" if each == "case" else each for each in table.columns], rows)


def export_figure(*, actor: Actor, figure: StoredFigure, extension: str) -> bytes:
    _record_export(actor, figure)
    return figure.content(extension)


def _record_export(
    actor: Actor, output: StoredTable | StoredFigure, cases: Iterable[int] = ()
) -> None:
    analysis = output.analysis
    require_off_panel(actor, Permission.READ, analysis.study)
    record_reading(
        actor, "analysis.export", analysis.study_id, cases, analysis=analysis.pk, output=output.pk
    )


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}
