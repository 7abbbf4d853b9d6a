from django.db import models
from django.db.models import Q


class Job(models.Model):
    """A row on which work can be owed. Its own state says whether it is; these say who has it.

    It is waiting while it has no lease, sent once it has one, and being done once it has a claim.
    """

    slot = models.CharField(max_length=300, blank=True)
    sent_at = models.DateTimeField(null=True)
    lease_until = models.DateTimeField(null=True)
    claim = models.UUIDField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)  # in a row that were begun and not ended

    class Meta:
        abstract = True
        indexes = [
            models.Index(
                fields=["lease_until"],
                condition=Q(lease_until__isnull=False),
                name="%(class)s_under_way",
            )
        ]
        constraints = [
            # However many workers there are, a slot holds one job.
            models.UniqueConstraint(
                fields=["slot"], condition=~Q(slot=""), name="one_%(class)s_per_slot"
            )
        ]


class Heartbeat(models.Model):
    """When a worker was last seen, so that a page can say that none is running."""

    worker = models.CharField(max_length=300, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.worker
