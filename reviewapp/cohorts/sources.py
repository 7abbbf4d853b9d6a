"""What a cohort is put together from: a dataset, outcomes and a filter."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

from django.db.models import Exists, OuterRef, QuerySet

from extraction.schema import Schema
from reviewapp.cohorts.models import Filter, Outcome, OutcomeTable
from reviewapp.datasets.dataset import Dataset
from reviewapp.runs.models import Run
from reviewapp.studies.models import Case, Study


@dataclass(frozen=True)
class Sources:
    dataset: Dataset
    outcomes: OutcomeTable | None
    filter: Filter | None

    @classmethod
    def current(cls, study: Study, run: Run | None = None, filter_: Filter | None = None) -> Self:
        """With `run`, that one stands in place of the runs that the study has adopted."""
        return cls(Dataset.current(study, run), study.outcome_tables.first(), filter_)

    @classmethod
    def from_pinned(cls, study: Study, pinned: dict[str, Any]) -> Self:
        return cls(
            Dataset.from_pinned(study, pinned["dataset"]),
            study.outcome_tables.filter(pk=pinned["outcomes"]).first(),
            study.filters.filter(pk=pinned["filter"]).first(),
        )

    @property
    def pinned(self) -> dict[str, Any]:
        """For an analysis's settings. It changes whenever the cohort could."""
        return {
            "dataset": self.dataset.pinned,
            "outcomes": self.outcomes and self.outcomes.pk,
            "filter": self.filter and self.filter.pk,
            "cases": self.cases.count(),
        }

    @property
    def state(self) -> Hashable:
        """Changes whenever a case's values could, whatever the filter."""
        return self.dataset.state, self.outcomes and self.outcomes.imported_at

    @property
    def cases(self) -> QuerySet[Case]:
        """Those of the dataset, and any others that have outcomes."""
        has_outcome = Exists(Outcome.objects.filter(table=self.outcomes, case=OuterRef("pk")))
        return self.study.cases.filter(self.dataset.has_case | has_outcome)

    @property
    def study(self) -> Study:
        return self.dataset.study

    @property
    def schema(self) -> Schema:
        return self.dataset.schema

    @property
    def endpoints(self) -> list[str]:
        return list(self.outcomes.endpoints) if self.outcomes else []
