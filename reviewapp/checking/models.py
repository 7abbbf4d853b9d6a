from django.conf import settings
from django.db import models

from extraction.fields import Field
from extraction.values import Content, load
from reviewapp.datasets.models import Edit
from reviewapp.studies.models import Case, SchemaVersion, Study


class Allotment(models.Model):
    """One case in one person's checking queue. The riskiest cases have the lowest keys."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="allotments")
    case = models.ForeignKey(Case, models.CASCADE, related_name="allotments")
    checker = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="allotments")
    is_put_aside = models.BooleanField(default=False)
    submitted_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"case {self.case_id} for account {self.checker_id}"


class Check(models.Model):
    """One value to confirm or edit. It is no verdict, and counts once its case is submitted."""

    allotment = models.ForeignKey(Allotment, models.CASCADE, related_name="checks")
    # What is shown: the field as the schema then had it, its value and the case's reports.
    schema_version = models.ForeignKey(SchemaVersion, models.PROTECT, related_name="+")
    key = models.CharField(max_length=64)
    state = models.CharField(max_length=20)
    text = models.TextField(blank=True)  # as its type stores it
    reports = models.JSONField(default=list)  # by primary key
    signs = models.PositiveIntegerField(default=0)  # for which it was shared
    agrees = models.BooleanField(null=True)
    # These go only with Disagree. The right value is as it was typed.
    proposed = models.TextField(blank=True)
    comment = models.TextField(blank=True)
    # Counts the saves, so that a write from a stale page can be told from a fresh one.
    revision = models.PositiveIntegerField(default=0)
    edit = models.ForeignKey(Edit, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"check of {self.key} in allotment {self.allotment_id}"

    @property
    def field(self) -> Field:
        return self.schema_version.schema.by_key[self.key]

    @property
    def content(self) -> Content:
        return load(self.field, self.text, self.state)
