"""Whether a cohort was staged under more than one edition of the staging manual."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache, partial

from django.db.models import Q

from extraction.fields import FieldType
from extraction.parsing.tnm import staging_edition
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.reading import covariates_of
from reviewapp.cohorts.sources import Sources
from reviewapp.runs.keeping import kept
from reviewapp.runs.models import Value
from reviewapp.studies.models import Report

EIGHTH_FROM = 2018


def mixed_editions(cohort: Cohort) -> Iterator[str]:
    if not any(field.type is FieldType.TNM for field in cohort.schema.fields):
        return
    sources = cohort.sources
    runs = [share.source for share in sources.dataset.runs]
    name = "editions", [run.pk for run in runs], sources.outcomes and sources.outcomes.pk
    # Finding them searches every report, whatever the filter.
    signs = kept(sources.study.pk, name, partial(_signs, sources), runs=runs)
    if sources.filter:
        cases = set(cohort.cases)
        signs = [
            {key: own for key, every in sign.items() if (own := cases.intersection(every))}
            for sign in signs
        ]
    by_edition, years = signs
    why = "The same T or N can mean different things in each."
    if len(by_edition) > 1:
        counts = ", ".join(
            f"{edition}th in {len(by_edition[edition]):,}" for edition in sorted(by_edition)
        )
        yield f"This cohort mixes AJCC editions: the {counts} of its cases. {why}"
    elif years and min(years) < EIGHTH_FROM <= max(years):
        yield (
            f"The reports date from before and after {EIGHTH_FROM}, when the AJCC's 8th edition "
            f"replaced the 7th, so the cohort may mix them. {why}"
        )


def _signs(sources: Sources) -> list[dict[int, Collection[int]]]:
    """The cases by the edition that is named, and by the years of their reports."""
    by_edition, by_year = defaultdict(set), defaultdict(set)
    edition_in = lru_cache(1000)(staging_edition)  # many stages have the same detail
    for case, text in _mentions(sources):
        if edition := edition_in(text):
            by_edition[edition].add(case)
    reports = Report.objects.filter(case__study=sources.study, is_current=True).order_by()
    for case, date in reports.exclude(date=None).values_list("case", "date").iterator():
        if date:
            by_year[date.year].add(case)
    return [{key: array("q", own) for key, own in sign.items()} for sign in (by_edition, by_year)]


def _mentions(sources: Sources) -> Iterator[tuple[int, str]]:
    study = sources.study
    naming = Q(text__icontains="ajcc") | Q(text__icontains="uicc") | Q(text__icontains="edition")
    reports = Report.objects.filter(naming, case__study=study, is_current=True).order_by()
    yield from reports.values_list("case", "text").iterator()
    for run in {share.source for share in sources.dataset.runs}:
        stages = [field.key for field in run.fields if field.type is FieldType.TNM]
        values = Value.objects.filter(run_case__in=run.current_cases, field__in=stages)
        yield from values.exclude(detail="").values_list("run_case__case", "detail").iterator()
    if table := sources.outcomes:
        headings = [heading for heading in table.headings if "edition" in heading.casefold()]
        for given in covariates_of(table, headings).values():
            yield from ((case, f"AJCC {value}") for case, value in given.items())
