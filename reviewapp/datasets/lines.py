"""One case's values with all that explains them, for its page."""

from dataclasses import dataclass

from extraction.fields import Field, FieldType
from extraction.schema.lineage import counterparts
from extraction.values import Flag, Span
from reviewapp.datasets.changes import Mark, Marker
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import stamp_of
from reviewapp.datasets.held import Held, Origin
from reviewapp.datasets.models import Edit
from reviewapp.datasets.values import read_dataset
from reviewapp.runs.models import RunCase
from reviewapp.runs.values import Result, results_of
from reviewapp.studies.models import Case


@dataclass(frozen=True)
class Line:
    field: Field
    held: Held | None
    marks: tuple[Mark, ...] = ()
    # What the field's adopted run gave, whatever stands in its place.
    run_case: RunCase | None = None
    result: Result | None = None

    @property
    def stamp(self) -> str:
        return stamp_of(self.field, self.held)

    @property
    def is_as_extracted(self) -> bool:
        """It is what its run gave, so that the run's evidence and detail speak of it."""
        held = self.held
        return bool(held and held.extracted and held.content == held.extracted.content)

    @property
    def reason(self) -> str:
        """Why a person or a rule changed it."""
        if self.held and isinstance(self.held.giver, Edit):
            return self.held.giver.reason
        if self.held is None or self.held.origin is not Origin.CORRECTED:
            return ""
        if self.held.ruling:
            return self.held.ruling.reason
        return self.result.correction.reason if self.result and self.result.correction else ""

    @property
    def evidence(self) -> tuple[Span, ...]:
        if self.held and isinstance(edit := self.held.giver, Edit) and edit.report_id:
            return (Span(edit.report_id, edit.start, edit.end),)
        # One record may have been mended or added, and the evidence of the others still holds.
        holds = self.is_as_extracted or self.field.type is FieldType.RECORDS
        return self.result.final.evidence if self.result and holds else ()

    @property
    def is_of_earlier_reports(self) -> bool:
        """Its run read other reports than the case has now. A page says so once for them all."""
        return Mark.REPORTS in self.marks and bool(self.held and not self.held.origin.is_settled)

    @property
    def flags(self) -> tuple[Flag, ...]:
        said_once = [Mark.REPORTS] if self.is_of_earlier_reports else []
        marks = [Flag("changed", mark) for mark in self.marks if mark not in said_once]
        return (*marks, *self._doubts)

    @property
    def _doubts(self) -> tuple[Flag, ...]:
        """A run's own fall away once people have given the value."""
        if self.held is None:
            return ()
        own = self.result if not self.held.origin.is_settled else None
        if self.held.ruling:
            return (*(own.raw.flags if own else ()), *self.held.ruling.flags)
        return own.flags if own else ()


def lines_of(dataset: Dataset, case: Case) -> list[Line]:
    """One for each field of the schema, in its order, with a value or without."""
    values = read_dataset(dataset, cases=[case.pk])
    held = {key: by_case[case.pk] for key, by_case in values.items()}
    read: dict[str, tuple[RunCase, Result]] = {}
    for run in {value.run for value in held.values() if value.run}:
        renamed = counterparts(run.schema_version.schema, dataset.schema)
        for run_case, results in results_of(run, run.current_cases.filter(case=case), renamed):
            for result in results:
                key = renamed[result.field.key].field.key
                if key in held and held[key].run == run:
                    read[key] = run_case, result
    marker = Marker(dataset, [case.pk])
    marks = {key: marker(case.pk, key, value) for key, value in held.items()}
    return [
        Line(field, held.get(field.key), marks.get(field.key, ()), *read.get(field.key, ()))
        for field in dataset.schema.fields
    ]
