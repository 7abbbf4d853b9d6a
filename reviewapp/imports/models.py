from django.conf import settings
from django.db import models

from reviewapp.jobs.models import Job
from reviewapp.studies.models import Upload


class Import(Job):
    """An upload on its way in, and the record of the work owed on it. It goes with its upload."""

    class Stage(models.TextChoices):
        PREVIEWING = "previewing"
        PREVIEWED = "previewed"
        STORING = "storing"
        DONE = "done"

    OWED = (Stage.PREVIEWING, Stage.STORING)

    upload = models.OneToOneField(Upload, models.CASCADE, related_name="+")
    # The rows of its documents, so that no page is read by OCR twice.
    spool = models.OneToOneField(Upload, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=20)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    options = models.JSONField()  # as a reviewapp.imports.kinds.Options
    stage = models.CharField(max_length=20, choices=Stage, default=Stage.PREVIEWING)
    table = models.JSONField(null=True)  # its headings, their mapping and its first rows
    summary = models.JSONField(null=True)
    problem = models.TextField(blank=True)
    rows_read = models.PositiveIntegerField(default=0)
    rows_in_all = models.PositiveIntegerField(null=True)

    def __str__(self) -> str:
        return self.upload.name

    @property
    def is_owed(self) -> bool:
        return self.stage in self.OWED
