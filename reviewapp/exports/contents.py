"""What every form of export starts from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import QuerySet

from extraction.fields import Field
from extraction.values import Content, Quantity, State
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record_reading
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.held import Origin
from reviewapp.exports.outcomes import OutcomeColumn, outcome_columns
from reviewapp.files.writing import Table
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.exporting import long_table
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.results import finished_cases
from reviewapp.runs.values import results_of
from reviewapp.studies.models import Study


class Entry(NamedTuple):
    content: Content
    is_reviewed: bool = False

    @property
    def state(self) -> State:
        return self.content.state

    @property
    def answer(self) -> str:
        """Whole, but for a number's bound."""
        return self.content.text if isinstance(self.content, Quantity) else self.content.answer

    @property
    def bound(self) -> str:
        return self.content.bound if isinstance(self.content, Quantity) else ""


class Record(NamedTuple):
    case: int
    case_id: str
    entries: dict[str, Entry]  # by field key


@dataclass(frozen=True)
class Contents:
    study: Study
    fields: list[Field]
    records: Callable[[], Iterable[Record]]
    # All that is known, under the name of its sheet.
    full: Callable[[], Table]
    full_name: str
    outcomes: Sequence[OutcomeColumn] = ()


def of_run(*, actor: Actor, run: Run, show: str = "") -> Contents:
    """Of the cases that the run's page lists under `show`."""
    require_off_panel(actor, Permission.READ, run.study)
    cases = finished_cases(run, show).order_by("case")
    read = cases.values_list("case", flat=True)
    record_reading(actor, "values.export", run.study_id, read, run=run.pk)
    return Contents(
        run.study,
        run.fields,
        lambda: _records(run, cases),
        lambda: long_table(run, cases),
        "evidence",
    )


def of_cohort(*, actor: Actor, sources: Sources) -> Contents:
    from reviewapp.cohorts.cohort import Cohort  # pandas loads slowly
    from reviewapp.cohorts.exporting import cohort_table

    cohort = Cohort(actor, sources)
    best = {key: each for key, each in cohort.values.items() if each}

    def records() -> Iterator[Record]:
        for case in cohort.cases:
            held = {key: each[case] for key, each in best.items() if case in each}
            entries = {
                key: Entry(each.content, each.origin in (Origin.EDITED, Origin.REVIEWED))
                for key, each in held.items()
            }
            yield Record(case, cohort.ids[case], entries)

    fields = [each for each in cohort.schema.fields if each.key in best]
    record_reading(actor, "cohort.export", sources.study.pk, cohort.cases)
    outcomes = list(outcome_columns(sources.outcomes)) if sources.outcomes else []
    return Contents(
        sources.study, fields, records, lambda: cohort_table(cohort), "cohort", outcomes
    )


def _records(run: Run, cases: QuerySet[RunCase]) -> Iterator[Record]:
    for run_case, results in results_of(run, cases):
        entries = {each.field.key: Entry(each.final.content) for each in results}
        yield Record(run_case.case_id, run_case.case.identifier, entries)
