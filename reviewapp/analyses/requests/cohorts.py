"""Requests for an analysis of a cohort. Variables go by their columns' keys."""

from collections.abc import Hashable, Iterator, Sequence

from extraction.schema.lineage import counterparts
from extraction.variables.automatic import variables_of
from reviewapp.analyses.requests.base import Input, Request
from reviewapp.analyses.requests.cohort_changes import NEWER_OUTCOMES, Reliance
from reviewapp.analyses.requests.present import Present
from reviewapp.cohorts.endpoints import endpoints_in_words
from reviewapp.cohorts.events import EXTRACTED, event_fields, events_in_words
from reviewapp.cohorts.models import Filter, OutcomeTable
from reviewapp.cohorts.pins import SourcesPin
from reviewapp.cohorts.renames import heading_of, is_of_schema
from reviewapp.datasets.inaccuracy import inaccuracy_in_words
from reviewapp.references.models import Reference
from reviewapp.runs.models import Run

MOST_NAMED = 8


class CohortRequest(Request):
    sources: SourcesPin
    endpoints: tuple[str, ...] = ()

    @property
    def keys(self) -> tuple[str, ...]:
        raise NotImplementedError

    @property
    def read_whole(self) -> set[Input]:
        """A cohort takes its levels from every case of its sources."""
        pinned = self.sources
        return {
            *(Input(Run, run.id) for run in pinned.dataset.runs),
            *(Input(Reference, reference.id) for reference in pinned.dataset.references),
            *([Input(OutcomeTable, pinned.outcomes)] if pinned.outcomes else []),
            *([Input(Filter, pinned.filter)] if pinned.filter else []),
        }

    def changes(self, present: Present) -> Iterator[str]:
        return self._reliance(present).changes()

    def question(self, present: Present) -> Hashable:
        then = present.then(self.sources)
        keys = tuple(self.key_now(present, key) or key for key in self.keys)
        return (
            keys,
            self.endpoints_now(present),
            then.dataset.chosen_run,
            then.filter and then.filter.latest,
        )

    def details(self, present: Present) -> str:
        run = present.then(self.sources).dataset.chosen_run
        return self._asked(present) + (f" Only the run “{run}”." if run else "")

    def sources_in_words(self, present: Present) -> list[str]:
        return present.provenance(self.sources)

    def inaccuracies(self, present: Present) -> Iterator[str]:
        if below := present.inaccurate(self.sources):
            read = self._reliance(present).fields
            yield from (inaccuracy_in_words(one) for one in below if one.field in read)

    def methods(self, present: Present) -> Iterator[str]:
        then = present.then(self.sources)
        if then.outcomes:
            yield from endpoints_in_words(then.outcomes, self.endpoints)
        yield from events_in_words(then.dataset, self.endpoints)

    def endpoints_now(self, present: Present) -> tuple[str, ...]:
        """An extracted one follows its field through a rename."""
        then = present.then(self.sources).schema
        if not (events := event_fields(then)):
            return self.endpoints
        renamed = counterparts(then, present.study.schema_version.schema)
        return tuple(
            renamed[field.key].field.key + EXTRACTED
            if (field := events.get(name)) and field.key in renamed
            else name
            for name in self.endpoints
        )

    def runs_used(self, present: Present) -> list[int]:
        return [run.pk for run in self._reliance(present).runs_used]

    def references_used(self, present: Present) -> list[int]:
        return [reference.pk for reference in self._reliance(present).references_used]

    def key_now(self, present: Present, key: str) -> str | None:
        """None for a variable that the schema no longer has."""
        if not is_of_schema(key):
            return key
        renamed = present.renamed(present.then(self.sources).dataset.schema_version).get(key)
        return renamed.key if renamed else None

    def label_of(self, present: Present, key: str) -> str:
        then = present.then(self.sources)
        if variable := variables_of(then.schema).get(key):
            return variable.label
        return next((made.name for made in then.made if made.key == key), heading_of(key) or key)

    def _asked(self, present: Present) -> str:
        endpoints = f" Endpoints: {', '.join(self.endpoints)}." if self.endpoints else ""
        return f"Variables: {self._listed(present, self.keys)}.{endpoints}"

    def _listed(self, present: Present, keys: Sequence[str]) -> str:
        labels = ", ".join(self.label_of(present, key) for key in keys[:MOST_NAMED])
        return f"{labels} and {len(keys) - MOST_NAMED} more" if keys[MOST_NAMED:] else labels

    def _reliance(self, present: Present) -> Reliance:
        return Reliance(present, self.sources, self.keys, self.endpoints)


class VariablesRequest(CohortRequest):
    variables: tuple[str, ...]

    @property
    def keys(self) -> tuple[str, ...]:
        return self.variables


class DescriptionRequest(VariablesRequest):
    kind = "cohort"


class BaselineRequest(VariablesRequest):
    """With an endpoint, it is of the cases that are analysed for that."""

    kind = "baseline"

    by: str = ""

    @property
    def keys(self) -> tuple[str, ...]:
        return (*self.variables, self.by) if self.by else self.variables

    def changes(self, present: Present) -> Iterator[str]:
        """It gives the follow-up, so it relies on the outcomes even without an endpoint."""
        changes = list(super().changes(present))
        _, now = present.sources(present.then(self.sources).dataset.chosen_run)
        return iter(
            dict.fromkeys(changes + [NEWER_OUTCOMES] * (now.outcomes != self.sources.outcomes))
        )

    def question(self, present: Present) -> Hashable:
        return super().question(present), bool(self.by)


class CurvesRequest(VariablesRequest):
    kind = "curves"


class UnivariateRequest(VariablesRequest):
    kind = "univariate"


class CoxRequest(CohortRequest):
    kind = "cox"

    variables: tuple[str, ...]
    strata: tuple[str, ...]
    imputes: bool
    # The references that were imported as random samples. A round's is among the sources.
    samples: tuple[int, ...] = ()

    @property
    def read_whole(self) -> set[Input]:
        return super().read_whole | {Input(Reference, sample) for sample in self.samples}

    def changes(self, present: Present) -> Iterator[str]:
        yield from super().changes(present)
        if self.samples != present.declared_samples and self.runs_used(present):
            yield "The random samples that correct it for extraction error have changed."

    @property
    def keys(self) -> tuple[str, ...]:
        return (*self.variables, *self.strata)

    def question(self, present: Present) -> Hashable:
        return super().question(present), len(self.strata), self.imputes

    def _asked(self, present: Present) -> str:
        strata = f" Strata: {self._listed(present, self.strata)}." if self.strata else ""
        cases = "" if self.imputes else " Complete cases only."
        return f"Variables: {self._listed(present, self.variables)}.{strata}{cases}"


class SurvivalRequest(CohortRequest):
    kind = "survival"

    base: tuple[str, ...]
    added: tuple[str, ...]
    penalizer: float
    imputes: bool = False

    @property
    def keys(self) -> tuple[str, ...]:
        return (*self.base, *self.added)

    def question(self, present: Present) -> Hashable:
        return super().question(present), len(self.base), self.penalizer, self.imputes

    def _asked(self, present: Present) -> str:
        penalty = f" Penalizer {self.penalizer:g}." if self.penalizer else ""
        cases = "" if self.imputes or self.penalizer else " Complete cases only."
        return f"Baseline: {self._listed(present, self.base)}.{penalty}{cases}"
