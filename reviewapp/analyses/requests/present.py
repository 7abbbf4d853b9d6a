"""A study as it is now, to hold requests against."""

from collections.abc import Collection, Iterator
from functools import cache, cached_property

from extraction.schema import Schema
from reviewapp.cohorts.pins import RunPin, SourcesPin
from reviewapp.cohorts.renames import variable_counterparts
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.certificates import FieldCertificate
from reviewapp.datasets.inaccuracy import inaccurate_fields
from reviewapp.datasets.wording import provenance
from reviewapp.references.models import Reference
from reviewapp.references.samples import declared_samples
from reviewapp.runs.changed import changes_by_rules, changes_in_reading, ruled_otherwise
from reviewapp.runs.models import RuleVersion, Run
from reviewapp.runs.progress import progress_of
from reviewapp.runs.reruling import keys_that_may_differ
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
        self.inaccurate = cache(self._inaccurate)
        self.renamed = cache(
            lambda version: variable_counterparts(version.schema, study.schema_version.schema)
        )
        self._pin = cache(lambda run: pin_values(self.runs[run]))
        self._ruled_otherwise = cache(
            lambda then: ruled_otherwise(self.runs[then.id], then.model_dump())
        )
        versions = RuleVersion.objects.select_related("schema_version")
        self._rules = cache(lambda version: versions.filter(pk=version).first())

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

    def run_changes(self, then: RunPin, keys: Collection[str] | None = None) -> Iterator[str]:
        """Other rules count only if they changed values: of any field, or of the run's `keys`."""
        run = self.runs[then.id]
        yield from changes_in_reading(run, then.model_dump(), self._pin(then.id))
        changed = self._ruled_otherwise(then)
        yield from changes_by_rules(run, changed if keys is None else changed & set(keys))

    def within_reach_of_rules(self, then: RunPin, schema: Schema) -> set[str]:
        """The fields of `schema` to which the run's rules could now give other values than then."""
        now = self.runs[then.id].rules_id
        if now == then.rules:
            return set()
        return keys_that_may_differ(self._rules(then.rules), self._rules(now), schema)

    def _inaccurate(self, pinned: SourcesPin) -> list[FieldCertificate]:
        """Of the values that a result read, which no later run, definition or rule has mended."""
        rules = {run.id: run.rules for run in pinned.dataset.runs}
        return inaccurate_fields(self.then(pinned).dataset.under_rules(rules))

    def _sources(self, chosen_run: Run | None) -> tuple[Sources, SourcesPin]:
        sources = Sources.current(self.study, chosen_run and self.runs[chosen_run.pk])
        return sources, sources.pinned
