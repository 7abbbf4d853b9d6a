"""Dated values and records as a long table, and the text that was skipped in reading them."""

from collections.abc import Iterable, Iterator, Sequence

from extraction.fields import Field, FieldType
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.snapshots import Record, with_ids
from reviewapp.datasets.timeline import Moment, moments_of, read_timeline
from reviewapp.files.writing import Cell, Table
from reviewapp.runs.models import FollowUp, Run
from reviewapp.studies.models import Report

COLUMNS = [
    *("case_id", "field", "date", "value", "end"),
    *("state", "source", "note_date", "notes", "detail"),
]
SKIPPED_COLUMNS = [
    "case_id",
    "kind",
    "date",
    "start",
    "end",
    "copied_from_kind",
    "copied_from_date",
]


def timeline_table(dataset: Dataset, cases: Sequence[int]) -> Table:
    """A row for each note's answer, and for each record."""

    def rows() -> Iterator[list[Cell]]:
        for ids in with_ids(cases):
            timeline = read_timeline(dataset, list(ids))
            yield from (_row(ids[case], moment) for case in ids for moment in timeline[case])

    return Table(COLUMNS, rows())


def records_table(fields: Iterable[Field], cases: Iterable[Record]) -> Table:
    """Of a frozen version, which keeps its records but not each note's answer."""
    repeating = [field for field in fields if field.type is FieldType.RECORDS]
    rows = (
        _row(case.case_id, moment)
        for case in cases
        for field in repeating
        if (entry := case.entries.get(field.key))
        for moment in moments_of(field, entry.content, (), entry.origin)
    )
    return Table(COLUMNS, rows)


def _row(case_id: str, moment: Moment) -> list[Cell]:
    date, end = (one.stored if one else "" for one in (moment.date, moment.end))
    told_on = moment.note and moment.note.date
    return [
        *(case_id, moment.field.key, date, moment.text, end),
        *(moment.state.value, moment.origin.value, str(told_on or "")),
        len({span.report for span in moment.evidence}),
        moment.detail,
    ]


def skipped_table(run: Run) -> Table:
    """A row for each passage. `start` and `end` count the characters of its report from 0."""

    def rows() -> Iterator[list[Cell]]:
        readings = FollowUp.objects.filter(run_case__in=run.current_cases).exclude(copies=[])
        ordered = readings.order_by("run_case__case__identifier")
        columns = ("run_case__case", "run_case__case__identifier", "copies")
        for case, case_id, copies in ordered.values_list(*columns).iterator():
            reports = Report.objects.filter(case=case).values_list("pk", "kind", "date")
            named = {pk: (kind, str(date or "")) for pk, kind, date in reports}
            for report, start, end, source in copies:
                yield [case_id, *named[report], start, end, *named[source]]

    return Table(SKIPPED_COLUMNS, rows())
