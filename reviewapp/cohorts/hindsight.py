"""Values that were written down after a case's first event, and so cannot predict it."""

import datetime
from collections.abc import Iterator

from extraction.schema.lineage import counterparts
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.models import Outcome
from reviewapp.cohorts.outcomes.mapping import Unit
from reviewapp.datasets.held import Origin
from reviewapp.datasets.models import Edit
from reviewapp.runs.models import Run
from reviewapp.runs.values import results_of
from reviewapp.studies.models import Report

CASES_PER_QUERY = 5000


def late_values(cohort: Cohort) -> set[tuple[int, str]]:
    """By case and field. Without evidence to say otherwise, a value may be from any report read."""
    late = _late_reports(cohort)
    runs = {share.source for share in cohort.sources.dataset.runs}
    return {item for run in runs for item in _late_values_of(run, cohort, late)}


def _late_values_of(
    run: Run, cohort: Cohort, late: dict[int, set[int]]
) -> Iterator[tuple[int, str]]:
    renamed, cases = counterparts(run.schema_version.schema, cohort.schema), sorted(late)
    for start in range(0, len(cases), CASES_PER_QUERY):
        some = run.current_cases.filter(case__in=cases[start : start + CASES_PER_QUERY])
        for run_case, results in results_of(run, some.prefetch_related("reports"), fields=renamed):
            case, read = run_case.case_id, {report.pk for report in run_case.reports.all()}
            for result in results:
                counterpart = renamed[result.field.key]
                held = cohort.values[counterpart.field.key].get(case)
                if held is None or held.run != run or held.origin is Origin.REGISTRY:
                    continue
                is_its = held.content == counterpart.carry(result.final.content)
                cited = {span.report for span in result.final.evidence if is_its}
                if isinstance(held.giver, Edit) and held.giver.report_id:
                    cited = {held.giver.report_id}
                if not late[case].isdisjoint(cited or read):
                    yield case, counterpart.field.key


def _late_reports(cohort: Cohort) -> dict[int, set[int]]:
    dated = Report.objects.filter(case__study=cohort.sources.study).exclude(date=None).order_by()
    late: dict[int, set[int]] = {}
    for report, date, case, index_date in dated.values_list(
        "pk", "date", "case", "case__index_date"
    ):
        outcome = cohort.outcomes.get(case)
        if outcome and date and any(event < date for event in _event_dates(outcome, index_date)):
            late.setdefault(case, set()).add(report)
    return late


def _event_dates(outcome: Outcome, index_date: datetime.date | None) -> Iterator[datetime.date]:
    """A time without a date is counted from the case's index date."""
    for time in outcome.endpoints.values():
        match time:
            case [_, True, str() as date]:
                yield datetime.date.fromisoformat(date)
            case [months, True, None] if index_date:
                yield index_date + datetime.timedelta(round(months / Unit.DAYS.months))
