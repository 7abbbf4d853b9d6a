"""What a cohort is put together from: a dataset, outcomes and a filter."""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

from django.db.models import Exists, OuterRef, Q, QuerySet

from extraction.schema import Schema
from reviewapp.cohorts.events import extracted_endpoints
from reviewapp.cohorts.models import Filter, MadeVariable, Outcome, OutcomeTable
from reviewapp.cohorts.origins import landmark_in_force
from reviewapp.cohorts.pins import DatasetPin, SourcesPin
from reviewapp.datasets.dataset import Dataset
from reviewapp.runs.keeping import kept
from reviewapp.runs.models import Run
from reviewapp.studies.landmark import found_to_be_late
from reviewapp.studies.models import Case, Study


@dataclass(frozen=True)
class Sources:
    dataset: Dataset
    outcomes: OutcomeTable | None
    filter: Filter | None
    made: tuple[MadeVariable, ...] = ()

    @classmethod
    def current(cls, study: Study, run: Run | None = None, filter_: Filter | None = None) -> Self:
        """With `run`, that one stands in place of the runs that the study has adopted."""
        made = study.made_variables.filter(is_current=True).select_related("schema_version")
        return cls(Dataset.current(study, run), study.outcome_tables.first(), filter_, tuple(made))

    @classmethod
    def from_pinned(cls, study: Study, pinned: SourcesPin) -> Self:
        return cls(
            Dataset.from_pinned(study, pinned.dataset.model_dump(by_alias=True)),
            study.outcome_tables.filter(pk=pinned.outcomes or 0).first(),
            study.filters.filter(pk=pinned.filter or 0).first(),
            tuple(study.made_variables.filter(pk__in=pinned.made).select_related("schema_version")),
        )

    @property
    def pinned(self) -> SourcesPin:
        """For an analysis's request. It changes whenever the cohort could."""
        landmark = landmark_in_force(self.study)
        return SourcesPin(
            dataset=DatasetPin.model_validate(self.dataset.pinned),
            outcomes=self.outcomes.pk if self.outcomes else None,
            filter=self.filter.pk if self.filter else None,
            cases=self.count_cases(),
            index_dates=self._digest_of_dates(landmark),
            landmark=landmark,
            made=tuple(variable.pk for variable in self.made),
        )

    @property
    def state(self) -> Hashable:
        """Changes whenever a case's values could, whatever the filter."""
        return self.state_of_values, self.outcomes and self.outcomes.imported_at

    @property
    def state_of_values(self) -> Hashable:
        # A dated field is taken back to the landmark from its case's origin.
        return self.dataset.state, self.dataset.reports_left_out and self._digest_of_dates(None)

    @property
    def state_of_covariates(self) -> Hashable:
        """Only an erasure changes a table of outcomes."""
        if not (table := self.outcomes):
            return None
        rows = kept(self.study.pk, ("outcomes", table.pk), table.rows.count)
        return self.dataset.schema_version.source, table.imported_at, table.cause_of_death, rows

    @property
    def cases(self) -> QuerySet[Case]:
        """Those of the dataset, and any others that have outcomes."""
        return self.study.cases.filter(self.dataset.has_case | self._has_outcome)

    def count_cases(self) -> int:
        name = self.outcomes and self.outcomes.pk
        return self.dataset.count_cases(or_with=self._has_outcome, name=name)

    @property
    def _has_outcome(self) -> Q:
        return Q(Exists(Outcome.objects.filter(table=self.outcomes, case=OuterRef("pk"))))

    def _digest_of_dates(self, landmark: int | None) -> str:
        """Of all that tells which reports are late."""
        return kept(self.study.pk, ("dates", landmark), lambda: self._dates(landmark))

    def _dates(self, landmark: int | None) -> str:
        dated = self.study.cases.exclude(index_date=None, start_date=None).order_by("pk")
        dates = " ".join(
            f"{pk}:{index}" + (f":{start}" if start else "")
            for pk, index, start in dated.values_list("pk", "index_date", "start_date")
        )
        if landmark is not None:
            dates += "".join(f" {pk}" for pk in sorted(found_to_be_late(self.study, landmark)))
        return hashlib.sha256(dates.encode()).hexdigest()

    @property
    def study(self) -> Study:
        return self.dataset.study

    @property
    def schema(self) -> Schema:
        return self.dataset.schema

    @property
    def endpoints(self) -> list[str]:
        imported = self.outcomes.endpoints if self.outcomes else []
        return [*imported, *extracted_endpoints(self.dataset)]
