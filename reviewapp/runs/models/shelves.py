"""A large study's stored results, which `runs/shelves.py` reads."""

from django.db import models
from django.utils import timezone

from reviewapp.jobs.models import Job
from reviewapp.studies.models import Study


class Shelf(Job):
    """Also the record of the work that is owed on its results."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    is_owed = models.BooleanField(default=True)
    # When it was last found to be owed, and the state of the audit record then.
    owed_at = models.DateTimeField(default=timezone.now)
    stamp = models.CharField(max_length=64)
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"shelf of study {self.study_id}"


class Shelved(models.Model):
    """It can be worked out again, so any of them may be deleted at any time."""

    key = models.CharField(max_length=64, primary_key=True)
    shelf = models.ForeignKey(Shelf, models.CASCADE, related_name="results")
    stamp = models.CharField(max_length=64)  # of the state that it was made from
    seal = models.CharField(max_length=64)
    packed = models.BinaryField()

    def __str__(self) -> str:
        return f"result on shelf {self.shelf_id}"
