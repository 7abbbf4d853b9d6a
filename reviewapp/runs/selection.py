"""Which cases and reports a run reads."""

import datetime
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Self

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from pydantic import BaseModel, ConfigDict

from extraction.schema import Schema
from reviewapp.runs.keeping import kept, kept_of_run
from reviewapp.runs.models import Run, RunCase
from reviewapp.studies.landmark import is_late, late_reports, origin_of
from reviewapp.studies.models import Report, Study

# SQLite limits the parameters of one query.
CASES_PER_QUERY = 10_000
CASES_PER_LOOK = 500
_IS_TAKEN = Q(is_current=True) | Q(status__in=RunCase.OWED)


class Selection(BaseModel):
    """Report kinds, and a window in days around each case's index date. Empty means all."""

    model_config = ConfigDict(frozen=True)

    kinds: tuple[str, ...] = ()
    days_before: int | None = None
    days_after: int | None = None
    # It follows the study's landmark, wherever that is moved.
    to_landmark: bool = False
    # It takes the later reports too, for dated fields alone to read.
    follows_up: bool = False

    def __str__(self) -> str:
        kinds = f"{' and '.join(self.kinds)} reports" if self.kinds else "all reports"
        bounds = [
            f"{word} {days} days {side}"
            for word, days, side in [
                ("from", self.days_before, "before"),
                ("up to", self.days_after, "after"),
            ]
            if days is not None
        ]
        window = f"{kinds} {' '.join(bounds)} the index date" if bounds else kinds
        if not self.to_landmark:
            return window
        later = ", and later ones for dated fields" * self.follows_up
        return f"{window}{',' * bool(bounds)} up to the landmark{later}"

    def for_fields(self, schema: Schema, keys: Collection[str] = ()) -> Self:
        """For a run of those fields, or else of all."""
        has_dated = any(field.key in keys or not keys for field in schema.dated_fields)
        return self.model_copy(update={"follows_up": has_dated})

    @property
    def ends_at_landmark(self) -> bool:
        return self.to_landmark and not self.follows_up

    @classmethod
    def asked(
        cls, kinds: Sequence[str], days_before: int | None, days_after: int | None, *, late: bool
    ) -> Self:
        """It stops at the landmark, unless it is given another end or asked for `late` reports."""
        return cls(
            kinds=tuple(kinds),
            days_before=days_before,
            days_after=days_after,
            to_landmark=days_after is None and not late,
        )

    @property
    def has_window(self) -> bool:
        return self.days_before is not None or self.days_after is not None

    def admits(
        self, kind: str, date: datetime.date | None, index_date: datetime.date | None
    ) -> bool:
        if self.kinds and kind not in self.kinds:
            return False
        if not self.has_window:
            return True
        # An undated report may be a follow-up note, which a window is there to keep out.
        if date is None or index_date is None:
            return False
        days = (date - index_date).days
        return (self.days_before is None or -days <= self.days_before) and (
            self.days_after is None or days <= self.days_after
        )


TO_LANDMARK = Selection(to_landmark=True)


def selected_reports(
    study: Study, selection: Selection, cases: Collection[int] | None = None
) -> dict[int, list[int]]:
    """Each case that has a selected report, with those reports, as primary keys."""
    reports = Report.objects.filter(case__study=study)
    if cases is None:
        return _by_case(reports, selection)
    wanted = sorted(set(cases))
    found: dict[int, list[int]] = {}
    for start in range(0, len(wanted), CASES_PER_QUERY):
        some = wanted[start : start + CASES_PER_QUERY]
        found |= _by_case(reports.filter(case__in=some), selection)
    return found


def first_selected(study: Study, selection: Selection, limit: int) -> dict[int, list[int]]:
    """As `selected_reports`, but it stops once it has so many cases."""
    keys, last = study.cases.order_by("pk").values_list("pk", flat=True), 0
    found: dict[int, list[int]] = {}
    while len(found) < limit and (some := list(keys.filter(pk__gt=last)[:CASES_PER_LOOK])):
        found |= _by_case(Report.objects.filter(case__in=some), selection)
        last = some[-1]
    return dict(islice(found.items(), limit))


def cases_to_add(run: Run) -> dict[int, list[int]]:
    """The cases that the run has yet to take, each with its selected reports."""
    if run.has_fixed_cases:
        return {}

    def find() -> dict[int, list[int]]:
        if run.count_cases() == run.study.cases.count():  # far quicker than looking
            return {}
        taken = run.cases.filter(_IS_TAKEN, case=OuterRef("case"))
        reports = Report.objects.filter(case__study=run.study_id).exclude(Exists(taken))
        return _by_case(reports, Selection.model_validate(run.selection))

    return kept_of_run(run, "to add", find)


def to_add_among(run: Run, cases: Collection[int]) -> dict[int, list[int]]:
    # Of any run. PostgreSQL takes one that is being filled for a few rows, and would read them all.
    readings = RunCase.objects.filter(_IS_TAKEN, case__in=cases).values_list("run", "case")
    taken = {case for of_run, case in readings if of_run == run.pk}
    reports = Report.objects.filter(case__in=set(cases) - taken)
    return _by_case(reports, Selection.model_validate(run.selection))


def reports_read(run_cases: Collection[int]) -> defaultdict[int, list[Report]]:
    """Those that each of them pins, in the order in which they are read."""
    pins = RunCase.reports.through.objects.filter(runcase__in=run_cases).select_related("report")
    pins = pins.only("runcase", "report__kind", "report__date", "report__text")
    reports = defaultdict(list)
    for pin in pins.order_by(F("report__date").asc(nulls_last=True), "report_id"):
        reports[pin.runcase_id].append(pin.report)
    return reports


def count_late_reports(run: Run) -> int:
    """How many of the study's reports it leaves unread for being after the landmark."""
    selection = Selection.model_validate(run.selection)
    if not selection.ends_at_landmark:
        return 0
    reports = Report.objects.filter(case__study=run.study, is_current=True)
    reports = reports.filter(kind__in=selection.kinds) if selection.kinds else reports
    days = run.study.landmark_days
    name = "late reports", selection.kinds, days
    return kept(run.study_id, name, lambda: len(late_reports(reports, days)))


def _by_case(reports: QuerySet[Report], selection: Selection) -> dict[int, list[int]]:
    rows = (
        reports.filter(is_current=True)
        .order_by("case")
        .values_list(
            "case",
            "pk",
            "kind",
            "date",
            "case__index_date",
            origin_of("case"),
            "case__study__landmark_days",
        )
    )
    cases = defaultdict(list)
    for case, report, kind, date, index_date, origin, landmark in rows.iterator():
        if selection.ends_at_landmark and is_late(date, origin, landmark):
            continue
        if selection.admits(kind, date, index_date):
            cases[case].append(report)
    return cases
