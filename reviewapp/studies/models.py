import datetime
import tempfile
import uuid
from typing import Any, TypeVar

from django.conf import settings
from django.db import models
from django.utils import timezone

from extraction.schema import Schema, sound_schema
from reviewapp.access.roles import Role
from reviewapp.files.sources import File
from reviewapp.names import NAME_LENGTH

IDENTIFIER_LENGTH = 100
KIND_LENGTH = 50
LANDMARK_DAYS = 90


M = TypeVar("M", bound=models.Model)


class WithoutShadows(models.Manager[M]):
    """Leaves out what a long write has yet to publish. See `Shadow`."""

    def get_queryset(self) -> models.QuerySet[M, Any]:
        key = "pk" if self.model is Study else "study"
        return super().get_queryset().filter(**{f"{key}__gt": 0})


class Study(models.Model):
    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    is_synthetic = models.BooleanField(default=False)
    # After each case's origin. See landmark.py.
    landmark_days = models.PositiveSmallIntegerField(default=LANDMARK_DAYS)
    created_at = models.DateTimeField(auto_now_add=True)

    # Set while an import reads its rows by a version that it will publish with them.
    coming_schema: "SchemaVersion | None" = None

    objects = WithoutShadows["Study"]()

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    @property
    def schema_version(self) -> "SchemaVersion":
        """The one that new runs use."""
        return self.coming_schema or self.schema_versions.exclude(number=None).latest("number")

    @property
    def holdouts(self) -> "models.QuerySet[Split]":
        return self.splits.filter(is_holdout=True)

    @property
    def has_unfinished_erasure(self) -> bool:
        return self.erasures.filter(finished_at=None).exists()


class Shadow(models.Model):
    """A long write that is under way, or what is left of one. See long_writes.py."""

    # It holds the rows until they are published. Its key is negative, so no address can name it.
    hidden = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="+")
    study = models.ForeignKey(Study, models.PROTECT, related_name="shadows")
    batches = models.PositiveIntegerField(null=True, default=0)  # None once it is overtaken
    written_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"shadow of study {self.study_id}"


class Membership(models.Model):
    """One role of one person. A person can hold several."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user", "role"], name="one_role")]

    def __str__(self) -> str:
        return f"{self.user} as {self.role}"


class SchemaVersion(models.Model):
    """A schema, kept whole so that old runs and verdicts keep their definitions."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="schema_versions")
    # None for a draft as it stood when it was tried on a case.
    number = models.PositiveIntegerField(null=True)
    source = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_schema_version")
        ]

    def __str__(self) -> str:
        return f"{self.schema.title}, {f'version {self.number}' if self.number else 'draft'}"

    @property
    def schema(self) -> Schema:
        return sound_schema(self.source)


class SchemaDraft(models.Model):
    """A study's schema while it is being edited. Runs do not see it until it is published."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="draft")
    source = models.TextField()
    # Counts the saves, so that an edit from a stale page can be told from a fresh one.
    revision = models.PositiveIntegerField(default=0)
    saved_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"draft schema of {self.study}"


class Case(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="cases")
    # Often a record number, so addresses and logs use the primary key instead.
    identifier = models.CharField(max_length=IDENTIFIER_LENGTH)
    index_date = models.DateField(null=True)
    start_date = models.DateField(null=True)  # of its follow-up, if its outcomes came with dates

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "identifier"], name="one_case")]

    def __str__(self) -> str:
        return self.identifier

    @property
    def origin(self) -> datetime.date | None:
        """The day from which its landmark is counted."""
        return self.index_date or self.start_date

    @property
    def copies_elsewhere(self) -> "models.QuerySet[Report]":
        """Its texts that other cases have withdrawn or been given, with their later versions."""
        same_text = models.Q(digest__in=self.reports.values("digest"))
        own = self.reports.filter(lineage=models.OuterRef("lineage"))
        came_later = ~models.Exists(own.filter(pk__gt=models.OuterRef("pk")))
        moved = models.Q(lineage__in=self.reports.values("lineage")) & (same_text | came_later)
        withdrawn = same_text & models.Q(withdrawn_at__isnull=False)
        # With an OR of the two, PostgreSQL would go through all the reports.
        keys = Report.objects.order_by().values("pk")
        copies = Report.objects.filter(pk__in=keys.filter(moved).union(keys.filter(withdrawn)))
        return copies.filter(of_study(self.study_id)).exclude(case=self)

    @property
    def displaced_elsewhere(self) -> "models.QuerySet[Report]":
        """Other cases' own reports, which one of its reports replaced while it was misfiled."""
        versions = Report.objects.filter(lineage__in=self.reports.values("lineage"))
        return versions.exclude(case=self).exclude(pk__in=self.copies_elsewhere.values("pk"))

    @property
    def cases_with_copies(self) -> "models.QuerySet[Case]":
        return Case.objects.filter(pk__in=self.copies_elsewhere.values("case"))


def of_study(study_id: int) -> models.Exists:
    """A filter on a few reports. With a join, SQLite would go through all the study's cases."""
    return models.Exists(Case.objects.filter(pk=models.OuterRef("case"), study=study_id))


class Intake(models.Model):
    """The reports that one import stored. They appear together, when it leaves its shadow."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="intakes")

    def __str__(self) -> str:
        return f"intake {self.pk}"


class PublishedReports(models.Manager["Report"]):
    def get_queryset(self) -> "models.QuerySet[Report]":
        return super().get_queryset().exclude(intake__in=Intake.objects.filter(study__lt=0))


class Report(models.Model):
    """It never changes, but for whether it counts: a correction is a new row of its lineage."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="reports")
    kind = models.CharField(max_length=KIND_LENGTH)
    date = models.DateField(null=True)
    # Tells apart a case's reports of one kind and date: a file name or a report id.
    label = models.TextField(blank=True)
    text = models.TextField()
    digest = models.CharField(max_length=64)
    is_ocr = models.BooleanField(default=False)
    # What all its versions share, in whichever case. At most one of them is current.
    lineage = models.UUIDField(default=uuid.uuid4, db_index=True)
    version = models.PositiveIntegerField(default=1)
    is_current = models.BooleanField(default=True)
    # It was taken out of its case, for good or for another, and not replaced within it.
    withdrawn_at = models.DateTimeField(null=True)
    imported_at = models.DateTimeField(auto_now_add=True)
    # None for one that a person's correction made, or that an earlier release stored.
    intake = models.ForeignKey(Intake, models.CASCADE, null=True, related_name="+")

    objects = PublishedReports()

    class Meta:
        ordering = [models.F("date").asc(nulls_last=True), "pk"]
        indexes = [
            models.Index(fields=["digest"], name="report_by_text"),
            # All that a pass over a study's reports asks, which so need not go past their texts.
            models.Index(
                fields=["case", "is_current", "date", "kind", "intake"], name="report_facts"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind} report {self.pk}"

    @property
    def state(self) -> str:
        if self.is_current:
            return "current"
        return "withdrawn" if self.withdrawn_at else "replaced"


class Erasure(models.Model):
    """All that is kept of an erased case, so that no import or restore brings it back."""

    fingerprint = models.CharField(max_length=64, primary_key=True)
    case_id = models.BigIntegerField(null=True)  # as the audit record knows it
    study = models.ForeignKey(Study, models.SET_NULL, null=True, related_name="erasures")
    made_at = models.DateTimeField(default=timezone.now)
    # Its rows are deleted at once. It is finished when the database has cleared their space.
    finished_at = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)  # the latest try at finishing it

    def __str__(self) -> str:
        return self.fingerprint


class Upload(models.Model):
    """A file between its upload and its import, while someone looks at the preview."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="uploads")
    name = models.TextField()
    uploaded_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def open(self) -> File:
        """A copy without a name, so that nothing is left of it even if the process is killed."""
        stream = tempfile.TemporaryFile()  # noqa: SIM115
        for pk in self.pieces.order_by("pk").values_list("pk", flat=True):
            stream.write(self.pieces.get(pk=pk).data)
        return File(self.name, stream)


class UploadPiece(models.Model):
    """In the database, where any worker can reach it; in pieces, so that none holds it whole."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="pieces")
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"piece of upload {self.upload_id}"


class Split(models.Model):
    """Cases set apart for one purpose. No case is in two of a study's splits, and none changes."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="splits")
    name = models.CharField(max_length=NAME_LENGTH)
    cases = models.ManyToManyField(Case, related_name="splits")
    seed = models.PositiveIntegerField()
    strata = models.JSONField()  # how many of its cases each has
    digest = models.CharField(max_length=64)
    is_holdout = models.BooleanField(default=False)
    used_at = models.DateTimeField(null=True)  # of a holdout: its one use

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_split_name")]

    def __str__(self) -> str:
        return self.name
