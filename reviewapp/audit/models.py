from typing import Any, NoReturn

from django.db import models

ONLY_ADDED_TO = "The audit record is only ever added to."


class AppendOnlyQuerySet(models.QuerySet[Any]):
    def update(self, **changes: Any) -> NoReturn:
        raise TypeError(ONLY_ADDED_TO)

    def delete(self) -> NoReturn:
        self.update()


class AppendOnly(models.Model):
    """Holds names and ids in place of foreign keys, so that it outlives what it describes."""

    objects = AppendOnlyQuerySet.as_manager()

    class Meta:
        abstract = True

    def save(self, **options: Any) -> None:
        options["force_insert"] = True
        super().save(**options)

    def delete(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(ONLY_ADDED_TO)


class Event(AppendOnly):
    at = models.DateTimeField(auto_now_add=True)
    actor = models.CharField(max_length=150)  # the username at the time
    # Stays the same when the person is renamed. None for the system.
    account_id = models.BigIntegerField(null=True, db_index=True)
    action = models.CharField(max_length=50)
    study_id = models.BigIntegerField(null=True, db_index=True)
    detail = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["study_id", "action"], name="event_by_study_and_action")]

    def __str__(self) -> str:
        return f"{self.actor}: {self.action}"


class Subject(AppendOnly):
    """A case whose text or values an event showed or sent out."""

    event = models.ForeignKey(Event, models.PROTECT, related_name="subjects")
    case_id = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return f"case {self.case_id} in event {self.event_id}"
