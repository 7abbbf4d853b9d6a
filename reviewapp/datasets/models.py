from typing import Any

from django.conf import settings
from django.db import models

from extraction.fields import Field
from extraction.values import Content, load_answer
from reviewapp.runs.keeping import kept
from reviewapp.studies.models import Case, Report, SchemaVersion, Study


class Edit(models.Model):
    """A person's change to one value, or the undoing of such a change. Neither ever changes."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="edits")
    case = models.ForeignKey(Case, models.CASCADE, related_name="edits")
    # The field as the schema then had it.
    schema_version = models.ForeignKey(SchemaVersion, models.PROTECT, related_name="+")
    key = models.CharField(max_length=64)
    answer = models.TextField(blank=True)  # blank in an undoing
    reason = models.TextField(blank=True)
    undoes = models.OneToOneField("self", models.CASCADE, null=True, related_name="undoing")
    reports = models.JSONField(default=list)  # the case's current ones then, by primary key
    # Its author's word, if they gave it, and the study's landmark at the time.
    known_by_landmark = models.BooleanField(null=True)
    landmark_days = models.PositiveSmallIntegerField(default=0)
    # The passage that shows it, if its author chose one.
    report = models.ForeignKey(Report, models.CASCADE, null=True, related_name="+")
    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)
    # None for the system actor.
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"edit of {self.key} of case {self.case_id}"

    @property
    def field(self) -> Field:
        return self.schema_version.schema.by_key[self.key]

    @property
    def content(self) -> Content:
        return load_answer(self.field, self.answer)


class Version(models.Model):
    """The dataset as it was when it was frozen. Only an erasure changes what it holds."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="dataset_versions")
    number = models.PositiveIntegerField()
    digest = models.CharField(max_length=64)  # see freezing.py
    schema_version = models.ForeignKey(SchemaVersion, models.PROTECT, related_name="+")
    field_keys = models.JSONField()
    pinned = models.JSONField()  # its sources, as Dataset.pinned gives them
    notes = models.JSONField()  # the same in sentences, with any cautions that held then
    certificates = models.JSONField(default=list)  # as they stood then; see certificates.py
    # A later state of its sources that was found to give the same values, if any.
    repinned = models.JSONField(null=True)
    # Each distinct [state, source, parts' sources, giver], which its values name by place.
    legend = models.JSONField()
    # None for the system actor.
    frozen_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    frozen_at = models.DateTimeField(auto_now_add=True)
    # A case of it was erased then, so what is left no longer gives its hash.
    withdrawn_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_dataset_version")
        ]

    def __str__(self) -> str:
        return f"Version {self.number}"

    @property
    def last_pinned(self) -> dict[str, Any]:
        """The latest state of the dataset that is known to give this version."""
        pinned: dict[str, Any] = self.repinned or self.pinned
        return pinned

    @property
    def case_count(self) -> int:
        return kept(self.study_id, ("version", self.pk), self.cases.count)

    @property
    def fields(self) -> list[Field]:
        by_key = self.schema_version.schema.by_key
        return [by_key[key] for key in self.field_keys]


class FrozenCase(models.Model):
    version = models.ForeignKey(Version, models.CASCADE, related_name="cases", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    # JSON: for each of the version's fields, [stored text, place in the legend] or null. It is
    # text so that it can be made before the write lock is taken.
    packed = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "case"], name="frozen_once")]

    def __str__(self) -> str:
        return f"case {self.case_id} in version {self.version_id}"
