"""The kinds of `analyze` that act on results which are stored already."""

from typing import Any

from django.utils import timezone

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.again import compute_again
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.outdated import Result, as_results
from reviewapp.errors import Refused
from reviewapp.files.writing import Table
from reviewapp.studies.models import Study

COLUMNS = ["result", "kind", "title", "details", "asked_at", "state", "why"]


def numbered(study: Study, number: int) -> Analysis:
    if analysis := study.analyses.filter(pk=number).first():
        return analysis
    raise Refused(f"The study has no result {number}. 'analyze STUDY results' lists them.")


def shown(study: Study, options: dict[str, Any]) -> Analysis:
    return numbered(study, options["result"])


def computed_again(study: Study, options: dict[str, Any]) -> Analysis:
    return compute_again(actor=SYSTEM, analysis=numbered(study, options["result"]))


def listing(study: Study) -> Table:
    return Table(COLUMNS, map(_row, as_results(study, study.analyses.defer("cases"))))


def _row(result: Result) -> list[Any]:
    analysis = result.analysis
    asked_at = timezone.localtime(analysis.created_at).isoformat(timespec="seconds")
    return [
        analysis.pk,
        analysis.kind,
        str(analysis),
        result.details,
        asked_at,
        result.state,
        result.why,
    ]
