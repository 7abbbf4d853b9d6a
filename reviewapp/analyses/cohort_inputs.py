"""What the analyses of a cohort share."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from analytics.survival.curves import follow_up
from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.cause_specific import CAUSE_SPECIFIC_NOTE, as_cause_specific, has_ratios
from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.requests import CohortRequest
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.columns import Column
from reviewapp.cohorts.editions import mixed_editions
from reviewapp.cohorts.landmark import LandmarkCohort
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.wording import sources_in_words
from reviewapp.errors import Refused
from reviewapp.studies.models import Study


class Inputs:
    def __init__(self, study: Study, request: CohortRequest) -> None:
        """With endpoints, its values and times are those of the landmark."""
        sources, self._endpoints = Sources.from_pinned(study, request.sources), request.endpoints
        self.cohort = (
            LandmarkCohort(SYSTEM, sources, request.sources.landmark)
            if request.endpoints
            else Cohort(SYSTEM, sources)
        )
        if lost := [key for key in request.keys if key not in self.cohort.columns]:
            name = next((made.name for made in sources.made if made.key == lost[0]), lost[0])
            raise Refused(f"No value of {name} was known by the landmark.")
        self.columns = [self.cohort.columns[key] for key in request.keys]
        conditions = self.cohort.filter.conditions
        self._filtered = [self.cohort.columns[one.on] for one in conditions if not one.contains]
        self._filtered_on = {one.on for one in conditions if one.contains}.union(
            *(column.fields for column in self._filtered)
        )
        self.fields = self._filtered_on.union(*(column.fields for column in self.columns))
        if isinstance(self.cohort, LandmarkCohort):
            self.cohort.rely_on(self.fields)

    def predictors(self, columns: Sequence[Column] = ()) -> pd.DataFrame:
        cases = self.cohort.cases
        return pd.DataFrame({each.label: each.predictor(cases) for each in columns or self.columns})

    def findings(
        self, tables: Sequence[NamedTable], notes: Sequence[str], methods: str
    ) -> Findings:
        keys, dataset = self.fields, self.cohort.sources.dataset
        used = [share.source.pk for share in dataset.runs if share.keys_in(dataset.schema) & keys]
        notes = [*notes, *self._notes()]
        competing = list(filter(self.cohort.is_cause_specific, self._endpoints))
        if competing and any(has_ratios(table) for table in tables):
            tables = [as_cause_specific(table, competing) for table in tables]
            said = CAUSE_SPECIFIC_NOTE.format(" and ".join(competing))
            notes, methods = [*notes, said], f"{methods} {said}"
        return Findings(tables, self.cohort.cases, notes, [*self._methods(), methods], used)

    def _notes(self) -> Iterator[str]:
        if conditions := self.cohort.filter.conditions:
            yield f"Only cases with {'; '.join(map(str, conditions))}."
        if isinstance(self.cohort, LandmarkCohort):
            yield from self.cohort.notes(self._endpoints, self.fields)
        yield from mixed_editions(self.cohort)

    def _methods(self) -> Iterator[str]:
        sources = self.cohort.sources
        yield f"The cohort had {len(self.cohort.cases):,} cases."
        columns = _with_parts(self.columns)
        for made in _with_parts([*self.columns, *self._filtered]):
            if made.parts:
                yield f"{made.label} was {self.cohort.recipe_in_words(made)}."
        if extracted := [column.label for column in columns if column.field]:
            keys = {column.field.key for column in columns if column.field}
            yield f"{', '.join(extracted)} came from {sources_in_words(sources.dataset, keys)}."
        if self._filtered_on:
            origin = sources_in_words(sources.dataset, self._filtered_on)
            yield f"The values that the filter read came from {origin}."
        if given := [column.label for column in columns if not (column.field or column.parts)]:
            yield f"{', '.join(given)} came from the table of outcomes."
        if isinstance(self.cohort, LandmarkCohort):
            yield from self.cohort.methods()
        for endpoint in self._endpoints:
            outcome = self.cohort.first_events(endpoint)
            if not math.isnan(months := follow_up(outcome)["median"]):
                yield (
                    f"Median follow-up of the {len(outcome):,} cases at risk for {endpoint} was "
                    f"{months:.1f} months, by the reverse Kaplan-Meier method."
                )


def _with_parts(columns: Sequence[Column]) -> list[Column]:
    found = (one for column in columns for one in (column, *_with_parts(column.parts)))
    return list({column.key: column for column in found}.values())


class Steps:
    """Turns counts of finished steps into progress."""

    def __init__(self, progress: Progress, total: int) -> None:
        self._progress, self._total, self._done = progress, max(1, total), 0

    def __call__(self, count: int) -> None:
        self._done += count
        self._progress(min(1, self._done / self._total))
