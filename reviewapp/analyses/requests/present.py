"""A study as it is now, to hold requests against."""

from collections.abc import Iterator
from functools import cache, cached_property

from reviewapp.cohorts.pins import RunPin, SourcesPin
from reviewapp.cohorts.renames import variable_counterparts
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.wording import provenance
from reviewapp.references.models import Reference
from reviewapp.references.samples import declared_samples
from reviewapp.runs.changed import changes_to_run
from reviewapp.runs.models import Run
from reviewapp.runs.progress import progress_of
from reviewapp.runs.values import pin_values
from reviewapp.studies.models import Study


class Present:
    """It looks each thing up once, so make one for a list of results and do not keep it."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.progress = cache(lambda run: progress_of(self.runs[run]))
        self.then = cache(lambda pinned: Sources.from_pinned(study, pinned))
        self.provenance = cache(lambda pinned: provenance(self.then(pinned).dataset))
        self.sources = cache(self._sources)
        self.renamed = cache(
            lambda version: variable_counterparts(version.schema, study.schema_version.schema)
        )
        self._pin = cache(lambda run: pin_values(self.runs[run]))

    @cached_property
    def runs(self) -> dict[int, Run]:
        return self.study.runs.defer("plan", "wording").in_bulk()

    @cached_property
    def references(self) -> dict[int, Reference]:
        return self.study.references.in_bulk()

    @cached_property
    def declared_samples(self) -> tuple[int, ...]:
        return declared_samples(self.study)

    def latest_version(self, reference: int) -> Reference:
        name = self.references[reference].name
        versions = [version for version in self.references.values() if version.name == name]
        return max(versions, key=lambda version: version.version)

    def reference_changes(self, reference: int) -> Iterator[str]:
        used, latest = self.references[reference], self.latest_version(reference)
        if used.withdrawn_at:
            yield f"“{used}” was withdrawn when a case was erased."
        elif latest != used:
            yield f"It used “{used}”, and there is now a version {latest.version}."

    def run_changes(self, then: RunPin) -> Iterator[str]:
        return changes_to_run(self.runs[then.id], then.model_dump(), self._pin(then.id))

    def _sources(self, chosen_run: Run | None) -> tuple[Sources, SourcesPin]:
        sources = Sources.current(self.study, chosen_run and self.runs[chosen_run.pk])
        return sources, sources.pinned
