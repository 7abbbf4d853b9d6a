from django.conf import settings
from django.db import models

from reviewapp.jobs.models import Job
from reviewapp.names import NAME_LENGTH
from reviewapp.runs.models import Run
from reviewapp.studies.models import Case, SchemaVersion, Split, Study


class Experiment(models.Model):
    """A grid of ordinary runs over the same reports."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="experiments")
    name = models.CharField(max_length=NAME_LENGTH)
    schema_version = models.ForeignKey(SchemaVersion, models.PROTECT, related_name="+")
    split = models.ForeignKey(Split, models.PROTECT, null=True, related_name="experiments")
    design = models.JSONField()  # a reviewapp.experiments.design.Design
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_experiment_name")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def runs(self) -> "models.QuerySet[Run]":
        return Run.objects.filter(cell__experiment=self).order_by("pk")

    @property
    def is_on_holdout(self) -> bool:
        return bool(self.split and self.split.is_holdout)


class Cell(models.Model):
    """A run's place in its grid. Its model and variant are the run's own."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="cells")
    run = models.OneToOneField(Run, models.CASCADE, related_name="cell")
    temperature = models.FloatField()
    repeat = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"run {self.run_id} of experiment {self.experiment_id}"


class Diagnosis(models.Model):
    case = models.ForeignKey(Case, models.CASCADE, related_name="diagnoses", db_index=False)
    code = models.CharField(max_length=10)  # of ICD-10, in capitals and without its dot

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "code"], name="coded_once")]

    def __str__(self) -> str:
        return f"a code of case {self.case_id}"


class Repair(Job):
    """The mending of one variant, and the record of the work that is owed on it."""

    class State(models.TextChoices):
        WORKING = "working"
        AWAITING = "awaiting"  # a person's decision
        FAILED = "failed"
        ENDED = "ended"

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="repairs")
    original = models.ForeignKey(Run, models.PROTECT, related_name="+")
    rewriter = models.JSONField()  # an extraction.llm.plan.Plan, which pins its model
    smallest_cluster = models.PositiveIntegerField()
    state = models.CharField(max_length=20, choices=State, default=State.WORKING, db_index=True)
    # The original's count of departures, and of the values that they are among.
    departures = models.PositiveIntegerField()
    values = models.PositiveIntegerField()
    stop = models.CharField(max_length=20, blank=True)  # an analytics.stability.clusters.Stop
    problem = models.TextField(blank=True)

    class Meta(Job.Meta):
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Repair of {self.original.variant} under {self.original.model}"

    @property
    def best_run(self) -> Run:
        """The latest rewrite that did better than all before it."""
        kept = self.rewrites.filter(outcome=Rewrite.Outcome.KEPT).last()
        return kept.run if kept and kept.run else self.original


class Rewrite(models.Model):
    """One iteration of a repair."""

    class Outcome(models.TextChoices):
        PROPOSED = "proposed", "Awaits a decision"
        REFUSED = "refused", "Stopped by a guard"
        DECLINED = "declined", "Declined"
        TRYING = "trying", "Being tried"
        KEPT = "kept", "Better, so kept"
        DROPPED = "dropped", "No better, so dropped"

    repair = models.ForeignKey(Repair, models.CASCADE, related_name="rewrites")
    based_on = models.ForeignKey(Run, models.PROTECT, related_name="+")
    # The cluster that it is for.
    field = models.CharField(max_length=64)
    difference = models.TextField()
    cases = models.PositiveIntegerField()
    wording = models.JSONField(null=True)  # an extraction.schema.variants.Variant
    guards = models.JSONField(default=list)  # the ones that it failed
    outcome = models.CharField(max_length=20, choices=Outcome)
    decided_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    run = models.OneToOneField(Run, models.PROTECT, null=True, related_name="rewrite")
    departures = models.PositiveIntegerField(null=True)  # of its run

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"rewrite {self.pk}"
