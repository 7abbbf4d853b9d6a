"""What every form of export starts from."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from django.db.models import QuerySet

from extraction.fields import Field
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record_reading
from reviewapp.bulk import batches
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.held import Origin
from reviewapp.datasets.snapshots import (
    CASES_AT_ONCE,
    Current,
    Entry,
    Frozen,
    Record,
    Snapshot,
    in_a_column,
    in_order,
)
from reviewapp.exports.outcomes import OutcomeColumn, outcome_columns
from reviewapp.exports.timeline import records_table, timeline_table
from reviewapp.files.writing import Table
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.exporting import long_table
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.progress import progress_of
from reviewapp.runs.results import finished_cases
from reviewapp.runs.values import Extracted, read_values
from reviewapp.steps import in_steps
from reviewapp.studies.models import SchemaVersion, Study

DATASET_COLUMNS = [
    *("case_id", "field", "value", "state", "source", "risk"),
    *("in_full", "part_sources", "given_by"),
]

# From a case's primary key to the risk of each of its fields.
RisksOf = Callable[[int], Mapping[str, float]]


@dataclass(frozen=True)
class Contents:
    schema_version: SchemaVersion
    fields: list[Field]
    records: Callable[[], Iterable[Record]]
    # All that is known, under the name of its sheet.
    full: Callable[[], Table]
    full_name: str
    # Sentences on where its values come from.
    notes: list[str]
    read_outcomes: Callable[[], Sequence[OutcomeColumn]] = tuple
    risks_of: RisksOf | None = None
    timeline: Callable[[], Table] = lambda: records_table((), ())
    certificates: Table | None = None

    @cached_property
    def outcomes(self) -> Sequence[OutcomeColumn]:
        return self.read_outcomes()

    @property
    def has_timeline(self) -> bool:
        return any(map(self.schema_version.schema.merging.is_dated, self.fields))

    @property
    def study(self) -> Study:
        return self.schema_version.study


def of_run(*, actor: Actor, run: Run, show: str = "") -> Contents:
    """Of the cases that the run's page lists under `show`."""
    require_off_panel(actor, Permission.READ, run.study)
    cases = finished_cases(run, show).order_by("case")
    read = array("q", cases.values_list("case", flat=True).iterator())
    record_reading(actor, "values.export", run.study_id, read, run=run.pk)
    notes = [f"Values come from the run “{run}”."]
    if left := progress_of(run).left:
        notes.append(f"Cases that the run has not finished are left out: {left}.")
    return Contents(
        run.schema_version,
        run.fields,
        lambda: _records(run, cases),
        lambda: long_table(run, cases),
        "evidence",
        notes,
        timeline=lambda: timeline_table(
            Dataset.of_run_alone(run), in_order(run.study.cases.filter(pk__in=cases.values("case")))
        ),
    )


def of_dataset(*, actor: Actor, snapshot: Snapshot) -> Contents:
    study = snapshot.dataset.study
    require_off_panel(actor, Permission.READ, study)
    which = {"version": snapshot.version.number} if isinstance(snapshot, Frozen) else {}
    record_reading(actor, "dataset.export", study.pk, snapshot.keys, **which)
    # A risk moves with every check, so it is no part of a frozen version.
    risks_of = None if isinstance(snapshot, Frozen) else risks_in(snapshot.dataset)
    certificates = snapshot.certificates()
    return Contents(
        snapshot.dataset.schema_version,
        snapshot.fields,
        snapshot.records,
        lambda: dataset_table(snapshot.records(), risks_of),
        "dataset",
        snapshot.notes() + certificates.notes(),
        risks_of=risks_of,
        certificates=certificates.table(),
        timeline=lambda: (
            records_table(snapshot.fields, snapshot.records())
            if isinstance(snapshot, Frozen)
            else timeline_table(snapshot.dataset, snapshot.keys)
        ),
    )


def of_cohort(*, actor: Actor, sources: Sources) -> Contents:
    from reviewapp.cohorts.cohort import Cohort  # pandas loads slowly
    from reviewapp.cohorts.exporting import cohort_table

    cohort, snapshot = Cohort(actor, sources), Current(sources.dataset)
    cases = cohort.keys
    record_reading(actor, "cohort.export", sources.study.pk, cases)
    return Contents(
        sources.dataset.schema_version,
        snapshot.fields,
        lambda: snapshot.records_of(cases),
        lambda: cohort_table(cohort),
        "cohort",
        snapshot.notes(),
        lambda: outcome_columns(sources),
        timeline=lambda: timeline_table(sources.dataset, cases),
    )


def risks_in(dataset: Dataset) -> RisksOf:
    """They are worked out at the first asking, since most forms of export have none."""

    @cache
    def assessed() -> RisksOf:
        from reviewapp.checking.risks import RisksOnDisk  # numpy loads slowly

        return RisksOnDisk(dataset).of_case

    return lambda case: assessed()(case)


def dataset_table(records: Iterable[Record], risks_of: RisksOf | None = None) -> Table:
    """A row for each value."""
    rows = (
        [
            *(record.case_id, key, in_a_column(content), content.state.value, origin.value),
            *(risks.get(key), content.answer, part_origins, given_by),
        ]
        for record in records
        for risks in [risks_of(record.case) if risks_of else {}]
        for key, (content, origin, part_origins, given_by) in record.entries.items()
    )
    return Table(DATASET_COLUMNS, rows)


def _records(run: Run, cases: QuerySet[RunCase]) -> Iterator[Record]:
    @cache
    def entry_of(value: Extracted) -> Entry:
        origin = Origin.CORRECTED if value.is_corrected else Origin.RAW
        return Entry(value.content, origin, given_by=run.name)

    pending = cases.values_list("case", "case__identifier").iterator()
    for ids in map(
        dict, batches(in_steps("Reading the cases", pending, cases.count()), CASES_AT_ONCE)
    ):
        values = read_values(run, run.schema_version.schema, cases=ids)
        fields = [(key, values[key]) for key in run.field_keys]
        for case, case_id in ids.items():
            entries = {key: entry_of(by_case[case]) for key, by_case in fields if case in by_case}
            yield Record(case, case_id, entries)
        entry_of.cache_clear()
