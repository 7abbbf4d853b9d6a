"""Each kind of import: the columns that it takes, how it is read, and where it goes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from extraction.schema import Schema
from reviewapp.access.actors import Actor
from reviewapp.cohorts.models import Remark
from reviewapp.cohorts.outcomes.importing import import_outcomes
from reviewapp.cohorts.outcomes.mapping import make_mapping
from reviewapp.cohorts.outcomes.proposing import propose
from reviewapp.cohorts.outcomes.reading import open_outcomes, read_legends
from reviewapp.datasets import importing as edits
from reviewapp.errors import Refused
from reviewapp.experiments import diagnoses
from reviewapp.files import reports, values
from reviewapp.files.choices import Choices
from reviewapp.files.redcap_records import is_pair
from reviewapp.files.rows import Changes, Row, SetAside
from reviewapp.files.sources import File, Folder, Source, only_file, unpacked
from reviewapp.files.tables import CASE_ID, Column, open_table
from reviewapp.imports.report_preview import outcome_of, preview_of
from reviewapp.references.copies import Copy, import_copy
from reviewapp.references.extracts import ReferenceImport, import_extract
from reviewapp.reviews.importing import import_verdicts
from reviewapp.runs.importing import import_values
from reviewapp.studies.cases import WithoutErased
from reviewapp.studies.importing import import_reports
from reviewapp.studies.long_writes import keep_nothing, long_write
from reviewapp.studies.models import Study


class Options(Choices):
    name: str = ""  # of the run, round or reference
    as_published: bool = False
    random_sample: bool = False  # a reference's cases are a simple random sample of the study's
    outcomes: dict[str, Any] = {}  # the parts of a reviewapp.cohorts.outcomes.mapping.Mapping
    replace: bool = False  # the outcomes, or a registry's answers, that were imported before
    # Which reports are replaced, as reviewapp.studies.decisions.decide takes it.
    answers: dict[str, str] = {}
    if_unsure: str = ""


@dataclass(frozen=True)
class Summary:
    changes: Changes
    set_aside: list[SetAside]
    figures: dict[str, str | int]
    made: int | None = None  # the primary key of the run, round or reference
    details: dict[str, Any] = field(default_factory=dict)  # for the page of its kind
    remarks: Sequence[Remark] = ()  # all of them, for a command to print


@dataclass
class Kind(ABC):
    actor: Actor
    study: Study
    options: Options
    schema: Schema = field(init=False)

    def __post_init__(self) -> None:
        self.schema = self.study.schema_version.schema
        for name in self.options.columns.keys() - {column.name for column in self.columns}:
            names = ", ".join(column.name for column in self.columns[:8])
            raise Refused(f"This import takes no column “{name}”. Its columns include {names}.")

    @property
    @abstractmethod
    def columns(self) -> list[Column]: ...

    @abstractmethod
    def store(self, rows: Iterable[Row]) -> Summary: ...

    def is_table(self, file: File) -> bool:
        return True

    def propose(self, file: File) -> None:  # noqa: B027
        """Fill in the options that a table's headings suggest, beyond its columns."""

    def describe(self, file: File) -> dict[str, Any]:
        """What its page shows of a table, even one that is refused, beyond the first rows."""
        return {}

    def read(self, source: Source) -> Iterator[Row]:
        return iter(open_table(only_file(source), self.columns, self.options.columns))

    def expected_rows(self, source: Source) -> int | None:
        """For a progress bar, where it can be told without reading."""
        return None

    @long_write
    def preview(self, rows: Iterable[Row]) -> Summary:
        summary = self.store(rows)
        keep_nothing()
        return summary


class Reports(Kind):
    columns = reports.COLUMNS

    def is_table(self, file: File) -> bool:
        return bool(self.options.columns) or reports.is_table(file)

    def read(self, source: Source) -> Iterator[Row]:
        return reports.read_reports(source, self.options)

    def expected_rows(self, source: Source) -> int | None:
        return len(source.members) if isinstance(source, Folder) else None

    def preview(self, rows: Iterable[Row]) -> Summary:
        return self.store(rows, dry_run=True)

    def store(self, rows: Iterable[Row], *, dry_run: bool = False) -> Summary:
        done = import_reports(
            actor=self.actor,
            study=self.study,
            rows=WithoutErased(self.study, rows),
            date_order=self.options.date_order,
            answers=self.options.answers,
            if_unsure=self.options.if_unsure,
            dry_run=dry_run,
        )
        changes = Changes(done.new, done.unchanged, done.changed)
        details = preview_of(done, rows) if dry_run else outcome_of(done)
        return Summary(changes, done.set_aside, {"by_ocr": done.by_ocr}, details=details)


class _OfValues(Kind):
    """A table of cases' values, long or wide."""

    @property
    def columns(self) -> list[Column]:
        return values.value_columns(self.schema)

    def is_table(self, file: File) -> bool:
        return values.is_table(file, self.schema)

    def read(self, source: Source) -> Iterator[Row]:
        return values.read_values(source, self.schema, self.options)

    def dated(self, rows: Iterable[Row]) -> Iterator[Row]:
        return values.with_dates_settled(
            values.WithNumbersSettled(WithoutErased(self.study, rows), self.schema),
            self.schema,
            self.options.date_order,
        )


class Values(_OfValues):
    def preview(self, rows: Iterable[Row]) -> Summary:
        return self.store(rows, dry_run=True)

    def store(self, rows: Iterable[Row], *, dry_run: bool = False) -> Summary:
        done = import_values(
            actor=self.actor,
            study=self.study,
            name=self.options.name,
            rows=self.dated(rows),
            rules_as_published=self.options.as_published,
            dry_run=dry_run,
        )
        figures: dict[str, str | int] = {"cases": done.cases, "values": done.values}
        return Summary(done.changes, done.set_aside, figures, done.run.pk)


class Answers(_OfValues):
    def store(self, rows: Iterable[Row]) -> Summary:
        done = import_extract(
            actor=self.actor,
            study=self.study,
            name=self.options.name,
            rows=self.dated(rows),
            random_sample=self.options.random_sample,
            replace=self.options.replace,
        )
        return _of_reference(done)

    @long_write
    def store_export(self, copy: Copy, *, dry_run: bool) -> Summary:
        if self.options.random_sample:
            raise Refused(
                "An exported reference does not say how likely each case was to be drawn, so it "
                "cannot be taken as a random sample. Import a table of its answers instead."
            )
        name = self.options.name
        done = _of_reference(import_copy(actor=self.actor, study=self.study, copy=copy, name=name))
        if dry_run:
            keep_nothing()
        withheld = sum("value" in line.withheld for line in copy.lines)
        return replace(done, details=done.details | {"withheld": withheld})


class Edits(_OfValues):
    columns = edits.COLUMNS

    def is_table(self, file: File) -> bool:
        return True

    def read(self, source: Source) -> Iterator[Row]:
        return Kind.read(self, source)

    def preview(self, rows: Iterable[Row]) -> Summary:
        return self.store(rows, dry_run=True)

    def store(self, rows: Iterable[Row], *, dry_run: bool = False) -> Summary:
        done = edits.import_edits(
            actor=self.actor, study=self.study, rows=self.dated(rows), dry_run=dry_run
        )
        return Summary(done.changes, done.set_aside, {"cases": done.cases})


class Verdicts(Kind):
    columns = values.VERDICT_COLUMNS

    def store(self, rows: Iterable[Row]) -> Summary:
        done = import_verdicts(
            actor=self.actor,
            study=self.study,
            name=self.options.name,
            rows=values.WithNumbersSettled(WithoutErased(self.study, rows), self.schema),
        )
        figures: dict[str, str | int] = {
            "cases": done.round.cases.count(),
            "reviewers": done.round.seats.count(),
            "verdicts": done.given,
            "blank": done.blank,
        }
        return Summary(done.changes, done.set_aside, figures, done.round.pk)


class Codes(Kind):
    columns = diagnoses.COLUMNS

    def store(self, rows: Iterable[Row]) -> Summary:
        done = diagnoses.import_codes(actor=self.actor, study=self.study, rows=rows)
        return Summary(Changes(done.new, done.unchanged, 0), done.set_aside, {})


class Outcomes(Kind):
    REMARKS_SHOWN = 50

    @property
    def columns(self) -> list[Column]:
        return [CASE_ID]

    def propose(self, file: File) -> None:
        if not self.options.outcomes:
            proposed = propose(open_outcomes(file))
            self.options = self.options.model_copy(update={"outcomes": proposed})

    def describe(self, file: File) -> dict[str, Any]:
        try:
            mapping = make_mapping(self.options.outcomes)
            legends = read_legends(WithoutErased(self.study, open_outcomes(file, mapping)), mapping)
        except Refused:  # and so is the preview, which says why
            return {}
        return {"legends": [legend.as_json() for legend in legends]}

    def read(self, source: Source) -> Iterator[Row]:
        return iter(open_outcomes(only_file(source), make_mapping(self.options.outcomes)))

    def preview(self, rows: Iterable[Row]) -> Summary:
        return self.store(rows, dry_run=True)

    def store(self, rows: Iterable[Row], *, dry_run: bool = False) -> Summary:
        done = import_outcomes(
            actor=self.actor,
            study=self.study,
            rows=rows,
            mapping=make_mapping(self.options.outcomes),
            replace=self.options.replace,
            dry_run=dry_run,
        )
        set_aside, remarks = [], []
        for remark in done.outcomes.remarks:
            if remark.kind == Remark.Kind.SET_ASIDE:
                set_aside.append(SetAside(remark.place, remark.identifier, remark.text))
            else:
                remarks.append([remark.place, remark.identifier, remark.text])
        details = {
            "tallies": [asdict(tally) for tally in done.outcomes.tallies.values()],
            "meanings": done.outcomes.meanings,
            "removed": done.removed,
            "remarks": len(remarks),
            "listed": remarks[: self.REMARKS_SHOWN],
        }
        return Summary(done.changes, set_aside, {}, details=details, remarks=done.outcomes.remarks)


KINDS: dict[str, type[Kind]] = {
    "reports": Reports,
    "values": Values,
    "verdicts": Verdicts,
    "reference": Answers,
    "edits": Edits,
    "codes": Codes,
    "outcomes": Outcomes,
}


def is_export(source: Source) -> bool:
    if not (isinstance(source, File) and source.suffix == ".zip"):
        return False
    with unpacked(source) as inner:
        return not (isinstance(inner, Folder) and is_pair(inner.members))


def _of_reference(done: ReferenceImport) -> Summary:
    reference = done.reference
    figures: dict[str, str | int] = {
        "reference": reference.name,
        "version": reference.version,
        "cases": reference.answers.order_by().values("case").distinct().count(),
        "answers": reference.answers.count(),
        "sha256": reference.digest,
    }
    return Summary(done.changes, done.set_aside, figures, reference.pk)
