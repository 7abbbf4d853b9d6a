"""A cohort as survival analysis takes it: what was known by the landmark, and the time since."""

import datetime
import shlex
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import pandas as pd
from django.db.models import QuerySet

from analytics.survival.landmark import from_landmark
from extraction.schema.lineage import counterparts
from reviewapp.access.actors import Actor
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.events import event_fields
from reviewapp.cohorts.origins import landmark_in_force
from reviewapp.cohorts.outcomes.mapping import Unit
from reviewapp.cohorts.outcomes.times import Time
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.landmark import Lateness, read_short
from reviewapp.errors import Refused
from reviewapp.runs.keeping import kept
from reviewapp.runs.models import Run
from reviewapp.studies.models import Report

NO_ORIGIN = "No index date or start date"
NOT_AT_RISK = "Event or last follow-up by the landmark"


class Standing(NamedTuple):
    """How many cases a dataset's runs have read past the landmark, and how many short of it."""

    is_in_force: bool
    read_past: int
    read_short: int
    is_being_read: bool


def standing_at_landmark(dataset: Dataset) -> Standing:
    """Of a dataset as it is now."""
    study, run = dataset.study, dataset.chosen_run
    name = "at the landmark", run and run.pk
    return kept(study.pk, name, partial(_standing, dataset), runs=study.runs.all())


def _standing(dataset: Dataset) -> Standing:
    days = landmark_in_force(dataset.study)
    past, short = Lateness(dataset, days).runs(), {} if days is None else read_short(dataset)
    are_being_read = (
        cases <= set(run.next_tries.values_list("case", flat=True)) for run, cases in past.items()
    )
    return Standing(
        days is not None,
        len(set[int]().union(*past.values())),
        len(set[int]().union(*short.values())),
        bool(past) and all(are_being_read),
    )


class LandmarkCohort(Cohort):
    def __init__(self, actor: Actor, sources: Sources, days: int | None) -> None:
        """With no days, no report follows the origin, and the clock starts there."""
        self.days, self.lateness = days, Lateness(sources.dataset, days)
        super().__init__(actor, replace(sources, dataset=self.lateness.in_time))
        self._whole = sources.dataset
        self._unplaced: set[int] = set()

    def rely_on(self, fields: Collection[str]) -> None:
        """Refuses if these fields hold hindsight. Cases for which nobody can tell leave `times`."""
        if self.days is None or not fields:
            return
        for run, cases in self.lateness.runs(fields).items():
            chosen = f" --run {shlex.quote(run.name)}" if self._whole.is_of_chosen_run else ""
            raise Refused(
                f"The run “{run}” read reports from after the landmark (day {self.days}), which "
                f"can give the outcome away. Cases: {len(cases):,}. Choose “Read up to the "
                "landmark” on the Survival page, or run: chartquorum landmark "
                f"{shlex.quote(str(self.sources.study))} --read{chosen}"
            )
        unplaced = self._reports.filter(case__index_date=None, case__start_date=None)
        self._unplaced = set(unplaced.exclude(date=None).values_list("case", flat=True))
        if self._unplaced and self._origins.keys().isdisjoint(self.outcomes):
            raise Refused(
                f"Some cases' reports lie more than {self.days} days apart, and no case has a date "
                "from which to tell which were written during follow-up. Import the reports again "
                "with an index_date column, or the outcomes with the date on which they start."
            )

    def times(self, endpoint: str) -> pd.DataFrame:
        """Of the cases still at risk at the landmark, and counted from it."""
        times = self.times_from_origin(endpoint)
        if self.days is None:
            return times
        wait = {
            case: self._days_to_landmark(case, time) * Unit.DAYS.months
            for case, time in self.recorded_times(endpoint).items()
        }
        return from_landmark(times[~times.index.isin(self._unplaced)], pd.Series(wait, dtype=float))

    def times_from_origin(self, endpoint: str) -> pd.DataFrame:
        return super().times(endpoint)

    def left_out(self, endpoint: str) -> dict[str, int]:
        """How many of the cases that have the endpoint are not in `times`, by reason."""
        had = self.times_from_origin(endpoint).index
        unplaced = len(self._unplaced.intersection(had))
        gone = len(had) - len(self.times(endpoint)) - unplaced
        return {why: count for why, count in [(NO_ORIGIN, unplaced), (NOT_AT_RISK, gone)] if count}

    def notes(self, endpoints: Collection[str], fields: set[str]) -> Iterator[str]:
        if self.days is not None:
            yield (
                f"Times start at the landmark, {self.days} days after the index date, and "
                "extracted values are as they stood then."
            )
            for endpoint in endpoints:
                for why, count in self.left_out(endpoint).items():
                    yield f"Left out of {endpoint} ({why.lower()}): {count:,}."
        for endpoint in filter(event_fields(self.schema).__contains__, endpoints):
            yield (
                f"{endpoint} comes from the notes, and is only as right as their extraction. "
                "Review a sample of its field before you rely on it."
            )
        if fields:
            yield from self._notes_on_values(fields)

    def methods(self) -> Iterator[str]:
        if self.days is not None:
            yield (
                f"This was a landmark analysis, {self.days} days after each case's index date or, "
                "without one, the start of its follow-up. Values were extracted only from reports "
                "up to then, only cases still at risk were included, and time was counted from "
                "that day."
            )

    def _notes_on_values(self, fields: set[str]) -> Iterator[str]:
        cases = set(self.cases)
        undated = self._reports.filter(date=None).values_list("case", flat=True)
        if count := sum(case in cases for case in undated):
            yield f"Undated reports, which count as written before the landmark: {count:,}."
        dated = self._reports.exclude(date=None).values_list("case", flat=True)
        unplaced = cases - self._origins.keys() if self.days is None else set()
        if count := sum(case in unplaced for case in dated):
            yield (
                "Reports that count as written before the landmark, since their cases have no "
                f"index date: {count:,}."
            )
        for share in self._whole.references:
            if share.source in self.lateness.references and share.keys_in(self.schema) & fields:
                yield (
                    f"“{share.source}” is not used, since its panel saw reports from after the "
                    "landmark."
                )
        for adopted in self._whole.runs if self.lateness.reports else ():
            if adopted.source.source == Run.Source.IMPORT and adopted.keys_in(self.schema) & fields:
                yield (
                    f"The imported values of “{adopted.source}” are taken as known by the "
                    "landmark, since nothing records which reports they came from."
                )
        versions = self.sources.study.schema_versions.in_bulk() if self.lateness.edits else {}
        renamed = {pk: counterparts(old.schema, self.schema) for pk, old in versions.items()}
        edited = (
            renamed[edit.schema_version_id].get(edit.key)
            for edit in self.lateness.edits
            if edit.case_id in cases
        )
        if count := sum(field is not None and field.field.key in fields for field in edited):
            yield f"Edits that are not used, since they were not known by the landmark: {count:,}."

    @property
    def _reports(self) -> QuerySet[Report]:
        return Report.objects.filter(case__study=self.sources.study, is_current=True).order_by()

    @cached_property
    def _origins(self) -> dict[int, datetime.date]:
        cases = self.sources.study.cases.only("study", "index_date", "start_date")
        return {case.pk: case.origin for case in cases if case.origin}

    def _days_to_landmark(self, case: int, time: Time) -> int:
        """From the start of that time, which need not be the case's index date."""
        days, origin = self.days or 0, self._origins.get(case)
        if origin and time.start:
            days += (origin - datetime.date.fromisoformat(time.start)).days
        return max(0, days)
