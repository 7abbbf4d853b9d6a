"""What a cohort is put together from."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

from django.db.models import Count, Max, Q

from extraction.fields import Field
from extraction.lineage import counterparts
from extraction.schema import Schema
from reviewapp.cohorts.models import Filter, OutcomeTable
from reviewapp.references.answers import latest_references
from reviewapp.references.models import Reference
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.values import pin_values
from reviewapp.studies.models import SchemaVersion, Study


@dataclass(frozen=True)
class Sources:
    study: Study
    schema_version: SchemaVersion
    run: Run | None
    references: list[Reference]  # the most trusted last
    outcomes: OutcomeTable | None
    filter: Filter | None

    @classmethod
    def current(cls, study: Study, run: Run | None = None, filter_: Filter | None = None) -> Self:
        references = sorted(
            latest_references(study), key=lambda each: (not each.is_partial, each.pk)
        )
        outcomes = study.outcome_tables.first()
        return cls(
            study, study.schema_version, run or _fullest_run(study), references, outcomes, filter_
        )

    @classmethod
    def from_pinned(cls, study: Study, pinned: dict[str, Any]) -> Self:
        references = study.references.in_bulk(pinned["references"])
        return cls(
            study,
            study.schema_versions.get(pk=pinned["schema"]),
            study.runs.get(pk=pinned["run"]["id"]) if pinned["run"] else None,
            [references[pk] for pk in pinned["references"]],
            study.outcome_tables.filter(pk=pinned["outcomes"]).first(),
            study.filters.filter(pk=pinned["filter"]).first(),
        )

    @property
    def pinned(self) -> dict[str, Any]:
        """For an analysis's settings. It changes whenever the cohort could."""
        return {
            "schema": self.schema_version.pk,
            "run": self.run and pin_values(self.run),
            "references": [each.pk for each in self.references],
            "outcomes": self.outcomes and self.outcomes.pk,
            "filter": self.filter and self.filter.pk,
            "cases": self.study.cases.count(),
        }

    @property
    def state(self) -> Hashable:
        """Changes whenever a case's values could, whatever the filter.

        It goes by times, since after a restore the same primary keys are given out again.
        """
        state: list[Hashable] = [
            self.study.created_at,
            self.schema_version.source,
            *self.study.cases.aggregate(Count("pk"), Max("pk")).values(),
            tuple(each.frozen_at for each in self.references),
            self.outcomes and self.outcomes.imported_at,
        ]
        if run := self.run:
            read = run.current_cases.aggregate(Count("finished_at"), Max("finished_at"))
            state += [run.pk, run.rules and run.rules.created_at, *read.values()]
        return tuple(state)

    @property
    def fields(self) -> list[Field]:
        """Those that the run or a reference gives."""
        given = {
            counterpart.field.key
            for source in filter(None, (self.run, *self.references))
            for key, counterpart in counterparts(source.schema_version.schema, self.schema).items()
            if key in source.field_keys
        }
        return [field for field in self.schema.fields if field.key in given]

    @property
    def schema(self) -> Schema:
        return self.schema_version.schema

    @property
    def endpoints(self) -> list[str]:
        return list(self.outcomes.endpoints) if self.outcomes else []


def _fullest_run(study: Study) -> Run | None:
    """The one that has read the most cases, and of those the newest. Samples come last."""
    runs = study.runs.without_tryouts()
    done = Count("cases", filter=Q(cases__is_current=True, cases__status__in=RunCase.FINISHED))
    whole = runs.filter(has_fixed_cases=False).alias(done=done).order_by("-done", "-pk")
    return whole.first() or runs.last()
