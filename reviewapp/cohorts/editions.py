"""Whether a cohort was staged under more than one edition of the staging manual."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Q

from extraction.fields import FieldType
from extraction.parsing.tnm import staging_edition
from reviewapp.cohorts.cohort import Cohort
from reviewapp.runs.models import Value
from reviewapp.studies.models import Report

EIGHTH_FROM = 2018


def mixed_editions(cohort: Cohort) -> Iterator[str]:
    if not any(field.type is FieldType.TNM for field in cohort.schema.fields):
        return
    cases, by_edition = set(cohort.cases), defaultdict(set)
    for case, text in _mentions(cohort):
        if case in cases and (edition := staging_edition(text)):
            by_edition[edition].add(case)
    dated = Report.objects.filter(case__study=cohort.sources.study, is_current=True).exclude(
        date=None
    )
    years = {year for case, year in dated.values_list("case", "date__year") if case in cases}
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


def _mentions(cohort: Cohort) -> Iterator[tuple[int, str]]:
    study = cohort.sources.study
    naming = Q(text__icontains="ajcc") | Q(text__icontains="uicc") | Q(text__icontains="edition")
    reports = Report.objects.filter(naming, case__study=study, is_current=True).order_by()
    yield from reports.values_list("case", "text").iterator()
    for run in {share.source for share in cohort.sources.dataset.runs}:
        stages = [field.key for field in run.fields if field.type is FieldType.TNM]
        values = Value.objects.filter(run_case__in=run.current_cases, field__in=stages)
        yield from values.exclude(detail="").values_list("run_case__case", "detail")
    for case, outcome in cohort.outcomes.items():
        for heading, value in outcome.covariates.items():
            if "edition" in heading.casefold():
                yield case, f"AJCC {value}"
