from django.db import models
from django.db.models import Q

from reviewapp.cohorts.renames import MADE
from reviewapp.names import NAME_LENGTH
from reviewapp.studies.models import Case, SchemaVersion, Study


class OutcomeTable(models.Model):
    """A study's outcomes as one import left them. It never changes; the latest is in force."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="outcome_tables")
    mapping = models.JSONField()  # of its file, as a reviewapp.cohorts.outcomes.mapping.Mapping
    tallies = models.JSONField()  # of its file, as reviewapp.cohorts.outcomes.reading.Tally
    meanings = models.JSONField(default=list)  # of its file's status codes, in sentences
    endpoints = models.JSONField()  # their names
    headings = models.JSONField()  # of its covariates
    cause_of_death = models.TextField(blank=True)  # the one of those that holds it, if any
    imported_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"outcomes {self.pk} of {self.study}"


class Outcome(models.Model):
    table = models.ForeignKey(OutcomeTable, models.CASCADE, related_name="rows", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="outcomes")
    # By name: a reviewapp.cohorts.outcomes.times.Time, or why it was set aside.
    endpoints = models.JSONField()
    covariates = models.JSONField()  # numbers and texts by heading, without the blanks

    class Meta:
        constraints = [models.UniqueConstraint(fields=["table", "case"], name="one_outcome")]

    def __str__(self) -> str:
        return f"outcome of case {self.case_id}"


class Remark(models.Model):
    """Something about a row of an imported file that a person should know."""

    class Kind(models.TextChoices):
        SET_ASIDE = "set_aside", "Set aside"
        DOUBT = "doubt", "Kept, but check"
        NO_REPORT = "no_report", "No report"

    table = models.ForeignKey(OutcomeTable, models.CASCADE, related_name="remarks")
    place = models.CharField(max_length=50)
    identifier = models.TextField(blank=True)  # as written, which need not be a case's
    kind = models.CharField(max_length=20, choices=Kind)
    text = models.TextField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"remark on {self.place}"


class Filter(models.Model):
    """Conditions that never change. One that is not saved has no name.

    Those are stored too, so that an address can name a filter without holding what was typed.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="filters")
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    conditions = models.JSONField()  # of reviewapp.cohorts.filters.Condition
    # Whose names the conditions use. Release 0.1.0 did not record it.
    schema_version = models.ForeignKey(SchemaVersion, models.PROTECT, null=True, related_name="+")
    # Changing a saved filter gives its name to a new one. This is always the newest of those.
    replaced_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="replaces")

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["study", "name"], condition=~Q(name=""), name="one_filter_name"
            )
        ]

    def __str__(self) -> str:
        return self.name or "an unsaved filter"

    @property
    def latest(self) -> "Filter":
        return self.replaced_by or self


class MadeVariable(models.Model):
    """One recipe for a variable that is made from others. Changing it adds another row."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="made_variables")
    number = models.PositiveIntegerField()  # the same for all the recipes of one variable
    name = models.CharField(max_length=NAME_LENGTH)
    recipe = models.JSONField()  # see reviewapp.cohorts.recipes
    schema_version = models.ForeignKey(SchemaVersion, models.PROTECT, related_name="+")
    is_current = models.BooleanField(default=True)

    class Meta:
        ordering = ["number"]
        verbose_name = "variable"
        constraints = [
            models.UniqueConstraint(
                fields=["study", "number"], condition=Q(is_current=True), name="one_recipe"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def key(self) -> str:
        return f"{MADE}{self.number}"
