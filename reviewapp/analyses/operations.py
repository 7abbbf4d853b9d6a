"""Asking for an analysis, and taking its tables and figures away."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version

from django.db import transaction

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.analyses.models import Analysis, StoredFigure, StoredTable
from reviewapp.analyses.requests import Request
from reviewapp.audit.log import record, record_reading
from reviewapp.files.writing import Table
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.studies.models import Study

LIBRARIES = ("chartquorum", "lifelines", "matplotlib", "numpy", "pandas", "scipy", "statsmodels")


def request_analysis(
    *,
    actor: Actor,
    study: Study,
    request: Request,
    title: str,
    as_published: bool = False,
    seed: int = 0,
) -> Analysis:
    """The same request gives the same analysis, and a request changes with any input."""
    require_off_panel(actor, Permission.READ, study)
    inputs = {
        "kind": request.kind,
        "settings": request.model_dump(mode="json", by_alias=True),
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
    failed = Analysis.objects.filter(pk=analysis.pk, stage=Analysis.Stage.FAILED, is_emptied=False)
    if failed.update(stage=stage, problem="", progress=0):
        record(actor, "analysis.retry", analysis.study_id, analysis=analysis.pk)
    analysis.refresh_from_db()


@transaction.atomic
def remove_analysis(*, actor: Actor, analysis: Analysis) -> None:
    """Whoever may ask for one may remove one, since asking again gives it back."""
    require_off_panel(actor, Permission.READ, analysis.study)
    if analysis.study.analyses.filter(pk=analysis.pk).delete()[0]:
        record(actor, "analysis.remove", analysis.study_id, analysis=analysis.pk)


def export_table(*, actor: Actor, table: StoredTable) -> Table:
    """Cases are stored by primary key, and leave with their ids."""
    if "case" not in table.columns:
        _record_export(actor, table)
        return table.content
    _record_export(actor, table, [record["case"] for record in table.records])
    ids = dict(table.analysis.study.cases.values_list("pk", "identifier"))
    rows = [list((record | {"case": ids[record["case"]]}).values()) for record in table.records]
    return Table(["case_id" if heading == "case" else heading for heading in table.columns], rows)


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
