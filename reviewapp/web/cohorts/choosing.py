"""Which cohort an address means: `?run=` and `?filter=`, both optional."""

from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.wording import provenance
from reviewapp.studies.models import Study
from reviewapp.web.pages import Request

M = TypeVar("M", bound=Model)


def sources_of(request: Request, study: Study) -> Sources:
    run = _chosen(request, "run", study.runs.without_tryouts())
    filter_ = _chosen(request, "filter", study.filters.all())
    return Sources.current(study, run, filter_.latest if filter_ else None)


def choices_of(cohort: Cohort) -> dict[str, Any]:
    """For cohorts/sources.html."""
    sources = cohort.sources
    return {
        "sources": sources,
        "provenance": provenance(sources.dataset),
        "conditions": cohort.filter.conditions,
        "runs": sources.study.runs.without_tryouts().filter(has_fixed_cases=False),
        "filters": sources.study.filters.exclude(name=""),
    }


def _chosen(request: Request, name: str, among: QuerySet[M]) -> M | None:
    if not (pk := request.GET.get(name)):
        return None
    if not pk.isdecimal():
        raise Http404
    return get_object_or_404(among, pk=pk[:20])
