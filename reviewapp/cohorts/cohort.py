"""A study as one row for each case."""

from array import array
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
import pandas as pd

from extraction.parsing.names import squeeze
from extraction.schema.cohort import GAPS
from extraction.text.words import fold
from extraction.variables.automatic import variables_of
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.cohorts import reading
from reviewapp.cohorts.columns import Cell, Column
from reviewapp.cohorts.events import outcomes_of
from reviewapp.cohorts.following import Followed, follow_filter
from reviewapp.cohorts.made import Made, made_columns
from reviewapp.cohorts.models import Outcome
from reviewapp.cohorts.outcomes.times import Time, time_of
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.coded import Keys, keys_of
from reviewapp.datasets.held import Values
from reviewapp.datasets.values import read_dataset
from reviewapp.errors import Refused
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.shelves import remembered

T = TypeVar("T")

FROM_REPORTS = "extracted:"
# With more edited cases than this, all are read again after an edit.
MOST_EDITED = 10_000


class Cohort:
    def __init__(self, actor: Actor, sources: Sources) -> None:
        require_off_panel(actor, Permission.READ, sources.study)
        self.sources, self.schema = sources, sources.schema
        # Extracted endpoints come from this, whatever is left out of its variables.
        self._whole = sources.dataset

    def kept(self, name: str, work: Callable[[], T]) -> T:
        """What `work` makes of the columns and of the cases that pass."""
        filter_, made = self.sources.filter, self.sources.made
        chosen = (
            filter_ and (filter_.schema_version_id, filter_.conditions),
            [(one.number, one.name, one.recipe, one.schema_version_id) for one in made],
        )
        state = self._state, self.size, chosen
        return self._remembered((name, filter_ and filter_.name), state, work)

    def _remembered(self, name: Hashable, state: object, work: Callable[[], T]) -> T:
        """The study's own cohort, a chosen run's and the one at the landmark each keep theirs."""
        dataset, run = self.sources.dataset, self.sources.dataset.chosen_run
        which = run and run.pk, len(dataset.references), bool(dataset.reports_left_out)
        return remembered(self.sources.study.pk, ("cohort", which, name), state, work)

    @cached_property
    def _state(self) -> Hashable:
        return self.sources.state

    @cached_property
    def _unedited(self) -> Sources:
        dataset = replace(self.sources.dataset, last_edit=0, edits_left_out=frozenset())
        return replace(self.sources, dataset=dataset)

    @cached_property
    def size(self) -> int:
        """Whatever the filter."""
        return self.sources.count_cases()

    @cached_property
    def filter(self) -> Followed:
        """Its conditions under this cohort's names, and what is wrong with any others."""
        if self.sources.filter is None:
            return Followed([], [])
        return follow_filter(self.sources.filter, self.sources.dataset, self.columns)

    @cached_property
    def selection(self) -> Keys:
        """The cases that pass the filter, in the order of their ids."""
        if self.filter.problems:
            raise Refused(
                f"The filter cannot be applied. {' '.join(self.filter.problems)} "
                "Change it on the cohort's page."
            )
        return self.kept("cases", self._passing) if self.sources.filter else self._everyone()

    @cached_property
    def cases(self) -> list[int]:
        return list(self.keys)

    @cached_property
    def keys(self) -> "array[int]":
        """As `cases`, in a fifth of the room."""
        return array("q", self.selection.tobytes())

    def _everyone(self) -> Keys:
        # Under the same sources, no case leaves, and an edit can only bring one in.
        state, ordered = (
            (self._unedited.state, self.size),
            self.sources.cases.order_by("identifier"),
        )
        return self._remembered("everyone", state, lambda: keys_of(ordered))

    def _passing(self) -> Keys:
        cases = self._everyone()
        for condition in self.filter.conditions:
            if condition.contains:
                cases = reading.mentioning(self.sources.dataset, cases, condition)
            else:
                cases = self.columns[condition.on].among(cases, condition.admits)
        return cases

    @cached_property
    def values(self) -> Values:
        return read_dataset(self.sources.dataset)

    @cached_property
    def outcomes(self) -> dict[int, Outcome]:
        return outcomes_of(self._whole, self.sources.outcomes)

    @cached_property
    def columns(self) -> dict[str, Column]:
        """By key. No two have one label."""
        return self._given_columns | self.made.columns

    @cached_property
    def made(self) -> Made:
        return made_columns(self.sources.made, self.schema, self._given_columns)

    def recipe_in_words(self, made: Column) -> str:
        return self.made.recipes[made.key].in_words(made.parts)

    @cached_property
    def _given_columns(self) -> dict[str, Column]:
        if self.sources.dataset.edits.exists():
            extracted = self._remembered("edited columns", self._state, self._edited_columns)
        else:
            extracted = self._unedited_columns()
        imported = self._remembered(
            "imported columns",
            self.sources.state_of_covariates,
            lambda: list(reading.imported_columns(self.sources)),
        )
        return reading.labelled_apart(extracted.values(), imported)

    @cached_property
    def main_columns(self) -> list[Column]:
        """The schema's own variables, those of its default models and any made ones, or all."""
        spec = self.schema.cohort
        declared = [
            column.key for column in self.columns.values() if column.variable in spec.variables
        ]
        in_models = [column.key for column in map(self.find, [*spec.base, *spec.added]) if column]
        main = {*declared, *in_models, *self.made.columns} if declared else self.columns
        return [column for key, column in self.columns.items() if key in main]

    @cached_property
    def baseline_columns(self) -> list[Column]:
        """For a Table 1: those of the default models first, each variable once, and none empty."""
        spec = self.schema.cohort
        first = [
            *map(self.find, spec.base),
            *(self.find(name, extracted_first=True) for name in spec.added),
        ]
        chosen: dict[str, Column] = {}
        for column in filter(None, [*first, *self.main_columns]):
            if any(cell not in GAPS for cell in self.tallies[column.key]):
                chosen.setdefault(column.variable or column.key, column)
        return list(chosen.values()) or self.main_columns

    @cached_property
    def tallies(self) -> dict[str, Counter[Cell]]:
        """By key, each column's cells in the cases that pass the filter."""

        def count() -> dict[str, Counter[Cell]]:
            cases = np.sort(self.selection)  # in which order they are found quickest
            return {key: column.tally(cases) for key, column in self.columns.items()}

        return self.kept("tallies", count)

    def find(self, name: str, *, extracted_first: bool = False) -> Column | None:
        """By key, heading, label or alias. A heading goes before the schema's names."""
        wanted = squeeze(name.removeprefix(FROM_REPORTS))
        columns = [
            column
            for column in self.columns.values()
            if column.field or not name.startswith(FROM_REPORTS)
        ]
        exact = [
            column
            for column in columns
            if not column.field and column.key in (name, f"column:{name}")
        ]
        headed = [
            column
            for column in columns
            if not column.field and squeeze(column.key) == f"column{wanted}"
        ]
        variables = variables_of(self.schema)
        named = [
            column
            for column in sorted(columns, key=lambda column: bool(column.field) != extracted_first)
            if (variable := variables.get(column.variable))
            and wanted in map(squeeze, [column.variable, variable.label, *variable.aliases])
        ]
        made = [column for column in columns if column.parts and fold(column.label) == fold(name)]
        return next(iter([*exact, *headed, *named, *made]), None)

    def named(self, name: str, *, extracted_first: bool = False) -> Column:
        if column := self.find(name, extracted_first=extracted_first):
            return column
        known = ", ".join(column.name for column in self.columns.values()) or "none yet"
        raise Refused(f"The cohort has no variable {name}. To choose from: {known}.")

    def times(self, endpoint: str) -> pd.DataFrame:
        """`months` and `event` of the cases that have the endpoint."""
        given = {case: time[:2] for case, time in self.recorded_times(endpoint).items()}
        table = pd.DataFrame(list(given.values()), list(given), ["months", "event"])
        return table.astype({"months": float, "event": bool})

    def first_events(self, endpoint: str) -> pd.DataFrame:
        """`times`, with what each was `ended_by`, and `competing` where death came first."""
        times, recorded = self.times(endpoint), self.recorded_times(endpoint)
        own = [recorded[case] for case in times.index]
        return times.assign(
            competing=pd.Series([time.is_cut_short for time in own], times.index, bool),
            ended_by=pd.Series([time.ended_by for time in own], times.index, object),
        )

    @cached_property
    def causes_of_death(self) -> dict[int, str]:
        """By case, as written."""
        if not ((table := self.sources.outcomes) and (heading := table.cause_of_death)):
            return {}
        causes = reading.covariates_of(table, [heading])[heading]
        return {case: str(cause) for case, cause in causes.items()}

    def recorded_times(self, endpoint: str) -> dict[int, Time]:
        """By case, as the outcomes give them."""
        return {
            case: time
            for case in self.cases
            if case in self.outcomes and (time := time_of(self.outcomes[case].endpoints, endpoint))
        }

    def is_cause_specific(self, endpoint: str) -> bool:
        """Whether death competes with the endpoint's event, in any case whatever the filter."""
        times = (time_of(outcome.endpoints, endpoint) for outcome in self.outcomes.values())
        return any(time.is_cut_short for time in times if time)

    def _unedited_columns(self) -> dict[str, Column]:
        read = partial(reading.extracted_columns, self._unedited.dataset)
        return self._remembered("columns", self._unedited.state_of_values, read)

    def _edited_columns(self) -> dict[str, Column]:
        """An edit changes only its own case, so the others need not be read again."""
        dataset = self.sources.dataset
        edited = set(dataset.edits.values_list("case", flat=True))
        # A field that only edits give can be filled in by a rule, in any case.
        if len(edited) > MOST_EDITED or self._unedited.dataset.fields != dataset.fields:
            return reading.extracted_columns(dataset)
        return reading.with_cases_read_again(self._unedited_columns(), dataset, edited)
