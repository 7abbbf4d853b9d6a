from django.db import models

from reviewapp.names import NAME_LENGTH
from reviewapp.references.models import Reference
from reviewapp.runs.models import Run
from reviewapp.studies.models import SchemaVersion, Study


class Benchmark(models.Model):
    """Runs that are ranked against one reference."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="benchmarks")
    name = models.CharField(max_length=NAME_LENGTH)
    reference = models.ForeignKey(Reference, models.PROTECT, related_name="benchmarks")
    runs = models.ManyToManyField(Run, related_name="benchmarks")
    # The primary keys of the cases that were drawn, if only some are scored.
    drawn_cases = models.JSONField(null=True)
    # How free text is compared, as a reviewapp.benchmarking.embeddings.Scoring.
    scoring = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_benchmark_name")]

    def __str__(self) -> str:
        return self.name


class DraftTrial(models.Model):
    """A draft and the published schema, each read by one model on a reference's cases."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="draft_trials")
    reference = models.ForeignKey(Reference, models.PROTECT, related_name="+")
    field_keys = models.JSONField()  # those that are compared, as the draft names them
    # None if the published schema could read none of them.
    before = models.OneToOneField(Run, models.PROTECT, null=True, related_name="+")
    after = models.OneToOneField(Run, models.PROTECT, related_name="+")
    published = models.ForeignKey(SchemaVersion, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"trial {self.pk}"

    @property
    def runs(self) -> list[Run]:
        return [run for run in (self.before, self.after) if run]


class Embedding(models.Model):
    """A cached vector. It belongs to a study, since it gives away much of its text."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="embeddings", db_index=False)
    key = models.CharField(max_length=64)  # the hash of the model's digest and the text
    vector = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="embedded_once")]

    def __str__(self) -> str:
        return self.key
