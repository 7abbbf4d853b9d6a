"""The variables that a model has unless someone chooses others."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analytics.survival.sparseness import why_too_sparse
from extraction.schema.cohort import GAPS
from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.columns import Cell, Column
from reviewapp.cohorts.landmark import LandmarkCohort
from reviewapp.cohorts.origins import landmark_in_force
from reviewapp.datasets.certificates import FieldCertificate
from reviewapp.datasets.inaccuracy import inaccuracy_in_words, inaccurate_fields

MOST_STAND_INS = 3
AMPLE_EVENTS = 10  # for each term


class _Counts(NamedTuple):
    """Of the cases that have outcomes. Events are those of the endpoint that has the most."""

    cases: int
    events: int
    # By a column's key: the cells of those cases, and of those among them that had an event.
    cells: dict[str, Counter[Cell]]
    eventful: dict[str, set[Cell]]


class UsualModels:
    """The schema's, as far as the cases that have outcomes can support them."""

    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        # Dated fields also depend on the landmark and on dates, which a cohort does not watch.
        is_dated = bool(cohort.schema.dated_fields)
        self._counts = self._count() if is_dated else cohort.kept("usual models", self._count)
        self.cases = self._counts.cases

    @cached_property
    def base(self) -> list[Column]:
        return [column for column in self._named_base if not self.why_not(column)]

    @cached_property
    def added(self) -> list[Column]:
        return [column for column in self._named_added if not self.why_not(column)] or (
            self._stand_ins()
        )

    @property
    def passed_over(self) -> list[Column]:
        """Those that the schema names and the cases cannot support, or that are inaccurate."""
        return [
            column for column in (*self._named_base, *self._named_added) if self.why_not(column)
        ]

    def known(self, column: Column) -> int:
        return sum(self._usable(column).values())

    def left_out(self, column: Column) -> dict[Cell, int]:
        """The cases in each level that no model takes."""
        cells = self._cells(column).items()
        return {cell: count for cell, count in cells if count and cell in column.outside_models}

    def why_sparse(self, column: Column) -> str:
        outside = sum(self.left_out(column).values())
        why = why_too_sparse(self.known(column), self.cases - outside)
        return why and f"Too sparse: {why}."

    def why_inaccurate(self, column: Column) -> str:
        below = (one for one in self._inaccurate if one.field in column.fields)
        return " ".join(map(inaccuracy_in_words, below))

    def why_not(self, column: Column) -> str:
        """Empty if a usual model can have it."""
        if why := self.why_sparse(column) or self.why_inaccurate(column):
            return why
        if not column.levels:
            return "It is the same in every case." if len(self._usable(column)) < 2 else ""
        in_models = {level.label: level.model_label for level in column.levels}
        present = {in_models[str(cell)] for cell in self._usable(column)}
        if len(present) < 2:
            return "It is the same in every case."
        eventful = {in_models.get(str(cell)) for cell in self._counts.eventful[column.key]}
        quiet = [level for level in column.model_levels if level in present - eventful]
        return (
            f"No case with {quiet[0]} had an event. Merge it with another level." if quiet else ""
        )

    @cached_property
    def _inaccurate(self) -> list[FieldCertificate]:
        return inaccurate_fields(self._cohort.sources.dataset)

    @cached_property
    def _named_base(self) -> list[Column]:
        return [
            column for column in map(self._cohort.find, self._cohort.schema.cohort.base) if column
        ]

    @cached_property
    def _named_added(self) -> list[Column]:
        names = self._cohort.schema.cohort.added
        found = (self._cohort.find(name, extracted_first=True) for name in names)
        return [column for column in found if column]

    def _stand_ins(self) -> list[Column]:
        """For a schema's added variables that these reports do not give: the best filled of its
        others. Whether one predicts anything plays no part, or its test would mislead."""
        taken = {column.variable for column in self.base}
        spare = self._counts.events // AMPLE_EVENTS - sum(map(self._terms, self.base))
        candidates = [
            column
            for column in self._cohort.main_columns
            if column.field and column.variable not in taken and not self.why_not(column)
        ]
        chosen: list[Column] = []
        for column in sorted(candidates, key=self.known, reverse=True):
            if len(chosen) < MOST_STAND_INS and self._terms(column) <= spare:
                chosen.append(column)
                spare -= self._terms(column)
        return chosen

    def _terms(self, column: Column) -> int:
        cells = self._cells(column)
        return max(1, len({level.model_label for level in column.levels if cells[level.label]}) - 1)

    def _cells(self, column: Column) -> Counter[Cell]:
        return self._counts.cells[column.key]

    def _count(self) -> _Counts:
        cohort = self._cohort
        cases = np.sort([case for case in cohort.cases if case in cohort.outcomes])
        by_endpoint = [
            [case for case, time in cohort.recorded_times(endpoint).items() if time.event]
            for endpoint in cohort.sources.endpoints
        ]
        events = np.sort(max(by_endpoint, key=len, default=[]))
        columns = {key: self._as_modelled(column) for key, column in cohort.columns.items()}
        return _Counts(
            len(cases),
            len(events),
            {key: column.tally(cases) for key, column in columns.items()},
            {key: set(column.tally(events)) for key, column in columns.items()},
        )

    def _as_modelled(self, column: Column) -> Column:
        """A model takes a dated field as it stood at the landmark."""
        if column.field and self._cohort.schema.merging.is_dated(column.field):
            return self._at_landmark.columns.get(column.key, column)
        return column

    @cached_property
    def _at_landmark(self) -> LandmarkCohort:
        sources = self._cohort.sources
        return LandmarkCohort(SYSTEM, sources, landmark_in_force(sources.study))

    def _usable(self, column: Column) -> dict[str | float, int]:
        unusable = {*GAPS, *column.outside_models}
        return {cell: count for cell, count in self._cells(column).items() if cell not in unusable}
