from django.conf import settings
from django.db import models

from extraction.fields import Field
from extraction.values import Content, load_answer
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
