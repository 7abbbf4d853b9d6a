"""What the analyses of a cohort share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.requests import CohortRequest
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.columns import Column
from reviewapp.cohorts.editions import mixed_editions
from reviewapp.cohorts.filters import fields_behind
from reviewapp.cohorts.hindsight import late_values
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.wording import sources_in_words
from reviewapp.studies.models import Study

LATE = "From a report after the first event"


class Inputs:
    def __init__(self, study: Study, request: CohortRequest) -> None:
        self.cohort = Cohort(SYSTEM, Sources.from_pinned(study, request.sources))
        self._late = late_values(self.cohort) if request.endpoints else set()
        self.columns = [self.in_time(self.cohort.columns[key]) for key in request.keys]
        self._filtered_on = fields_behind(self.cohort.schema, [], self.cohort.filter.conditions)

    def in_time(self, column: Column) -> Column:
        """Without the values that were written down after their case's first event."""
        late = {case: LATE for case, key in self._late if column.field and key == column.field.key}
        return replace(column, cells={**column.cells, **late})

    def predictors(self, columns: Sequence[Column] = ()) -> pd.DataFrame:
        cases = self.cohort.cases
        return pd.DataFrame({each.label: each.predictor(cases) for each in columns or self.columns})

    def findings(
        self, tables: Sequence[NamedTable], notes: Sequence[str], methods: str
    ) -> Findings:
        keys = {column.field.key for column in self.columns if column.field} | self._filtered_on
        dataset = self.cohort.sources.dataset
        used = [share.source.pk for share in dataset.runs if share.keys_in(dataset.schema) & keys]
        notes = [*notes, *self._notes()]
        return Findings(tables, self.cohort.cases, notes, [*self._methods(), methods], used)

    def _notes(self) -> Iterator[str]:
        if conditions := self.cohort.filter.conditions:
            yield f"Only cases with {'; '.join(map(str, conditions))}."
        counts = Counter(each.cell(case) for each in self.columns for case in self.cohort.cases)
        if counts[LATE]:
            yield (
                "Values kept out, since their reports are dated after the case's first event: "
                f"{counts[LATE]:,}. Only cases with an event can lose a value this way, which can "
                "bias the result. A run with a date window avoids that."
            )
        yield from mixed_editions(self.cohort)

    def _methods(self) -> Iterator[str]:
        sources = self.cohort.sources
        yield f"The cohort had {len(self.cohort.cases):,} cases."
        if extracted := [each.label for each in self.columns if each.field]:
            keys = {column.field.key for column in self.columns if column.field}
            yield f"{', '.join(extracted)} came from {sources_in_words(sources.dataset, keys)}."
        if self._filtered_on:
            origin = sources_in_words(sources.dataset, self._filtered_on)
            yield f"The values that the filter read came from {origin}."
        if given := [each.label for each in self.columns if not each.field]:
            yield f"{', '.join(given)} came from the table of outcomes."


class Steps:
    """Turns counts of finished steps into progress."""

    def __init__(self, progress: Progress, total: int) -> None:
        self._progress, self._total, self._done = progress, max(1, total), 0

    def __call__(self, count: int) -> None:
        self._done += count
        self._progress(min(1, self._done / self._total))
