"""Runs, and their readings of cases."""

import datetime

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from extraction.fields import Field
from extraction.schema import Schema
from extraction.schema.variants import STANDARD, Variant
from reviewapp.jobs.models import Job
from reviewapp.names import NAME_LENGTH
from reviewapp.studies.landmark import is_late
from reviewapp.studies.models import Case, Report, SchemaVersion, Study, WithoutShadows

PATTERNS = "patterns"


class RunQuerySet(models.QuerySet["Run"]):
    def without_tryouts(self) -> "RunQuerySet":
        return self.exclude(schema_version__number=None)

    def without_abandoned(self) -> "RunQuerySet":
        """Those were cancelled before they read anything."""
        finished = RunCase.objects.filter(run=models.OuterRef("pk"), status__in=RunCase.FINISHED)
        return self.filter(~Q(state=Run.State.CANCELLED) | models.Exists(finished))


RunManager = WithoutShadows.from_queryset(RunQuerySet)


class Run(models.Model):
    class Source(models.TextChoices):
        OLLAMA = "ollama"  # a language model, on any kind of server
        PATTERNS = "patterns"
        IMPORT = "import"

    class State(models.TextChoices):
        ACTIVE = "active"  # and finished once no case is owed
        PAUSED = "paused"
        CANCELLED = "cancelled"

    class Reuse(models.TextChoices):
        EARLIER = "earlier"  # it takes other runs' answers where they still hold
        AFRESH = "afresh"  # it takes none, and later runs may take its own
        APART = "apart"  # it neither takes nor gives, as in an experiment

    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    name = models.CharField(max_length=NAME_LENGTH)
    schema_version = models.ForeignKey(SchemaVersion, models.PROTECT, related_name="+")
    source = models.CharField(max_length=20, choices=Source)
    model = models.CharField(max_length=300, blank=True)
    field_keys = models.JSONField()
    # Of a model's run: its digest, prompts and options, as an extraction.llm.plan.Plan.
    plan = models.JSONField(null=True)
    # Its wording: a name, and unless it is the standard one an extraction.schema.variants.Variant.
    variant = models.CharField(max_length=100, default=STANDARD)
    wording = models.JSONField(null=True)
    # Which reports it reads, as a reviewapp.runs.selection.Selection.
    selection = models.JSONField(default=dict)
    # It was given its cases, so the study's others are not its to read.
    has_fixed_cases = models.BooleanField(default=False)
    rules = models.ForeignKey("RuleVersion", models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=20, choices=State, default=State.ACTIVE)
    reuse = models.CharField(max_length=20, choices=Reuse, default=Reuse.APART)
    passed_trial = models.BooleanField(default=False)
    problem = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = RunManager()

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_run_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_tryout(self) -> bool:
        """A draft schema, tried on one case."""
        return self.schema_version.number is None

    @property
    def is_steerable(self) -> bool:
        """Whether it can still be given cases to read."""
        return self.source != self.Source.IMPORT and self.state != self.State.CANCELLED

    @property
    def model_label(self) -> str:
        return {
            self.Source.OLLAMA: self.model,
            self.Source.PATTERNS: "patterns (built-in rules, not a language model)",
            self.Source.IMPORT: "imported values",
        }[self.Source(self.source)]

    @property
    def has_rules(self) -> bool:
        """Whether any clinical rule corrects it. Many schemas have none."""
        return bool(self.rules and any(dict(self.rules.schema_version.schema.rules).values()))

    @property
    def model_digest(self) -> str:
        return str(self.plan["digest"]) if self.plan else ""

    @property
    def schema(self) -> Schema:
        """In the words that its model was given."""
        variant = Variant.model_validate(self.wording) if self.wording else None
        return self.schema_version.schema.worded(variant)

    @property
    def fields(self) -> list[Field]:
        by_key = self.schema.by_key
        return [by_key[key] for key in self.field_keys]

    @property
    def dated_keys(self) -> list[str]:
        dated = self.schema_version.schema.dated_fields
        return [field.key for field in dated if field.key in self.field_keys]

    @property
    def current_cases(self) -> "models.QuerySet[RunCase]":
        return self.cases.filter(is_current=True)

    def count_cases(self) -> int:
        """The bound has SQLite count them in their own index, and leave the rows unread."""
        return self.current_cases.filter(case__gt=0).count()

    @property
    def next_tries(self) -> "models.QuerySet[RunCase]":
        """Of the cases that it is reading again. Each becomes current once it has finished."""
        return self.cases.filter(is_current=False, status__in=RunCase.OWED)

    @property
    def settled_cases(self) -> "models.QuerySet[RunCase]":
        """Those that are finished, and are not being read again."""
        return self._settled_as(*RunCase.FINISHED)

    @property
    def failed_cases(self) -> "models.QuerySet[RunCase]":
        """Of the settled ones. Filtering those would have SQLite go through them all."""
        return self._settled_as(RunCase.Status.FAILED)

    def _settled_as(self, *statuses: str) -> "models.QuerySet[RunCase]":
        finished = self.current_cases.filter(status__in=statuses)
        return finished.exclude(case__in=self.next_tries.values("case"))


class Adoption(models.Model):
    """Some fields of a source were let into the study's dataset. Undoing that keeps the row."""

    field_keys = models.JSONField()  # as the source's own schema has them
    is_automatic = models.BooleanField(default=False)
    # None for the system actor.
    made_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    made_at = models.DateTimeField(auto_now_add=True)
    undone_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    undone_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True
        ordering = ["pk"]


class RunAdoption(Adoption):
    run = models.ForeignKey(Run, models.CASCADE, related_name="adoptions")

    def __str__(self) -> str:
        return f"adoption of run {self.run_id}"

    @property
    def source(self) -> Run:
        return self.run


class RuleVersion(models.Model):
    """The rules of one schema version, as one release computes them, applied to one run."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="rule_versions")
    schema_version = models.ForeignKey(SchemaVersion, models.PROTECT, related_name="+")
    engine = models.PositiveIntegerField()
    as_published = models.BooleanField(default=False)
    # Only while a long write is still storing its corrections.
    shadow = models.ForeignKey(Study, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        variant = ", as published" if self.as_published else ""
        return f"{self.schema_version}{variant}"


class RunCase(Job):
    """One case in one run, and the record of the work that is owed on it.

    Values never change, so reading a case again is a new row, which takes over once it finishes.
    """

    class Status(models.TextChoices):
        WAITING = "waiting"  # for its values, whether or not a task has it
        DONE = "done"
        FAILED = "failed"  # at least one of its values failed

    FINISHED = (Status.DONE, Status.FAILED)
    OWED = (Status.WAITING,)

    run = models.ForeignKey(Run, models.CASCADE, related_name="cases")
    case = models.ForeignKey(Case, models.CASCADE, related_name="run_cases")
    reports = models.ManyToManyField(Report, related_name="+")
    is_current = models.BooleanField(default=True)
    status = models.CharField(max_length=20, choices=Status, default=Status.WAITING)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            *Job.Meta.indexes,
            models.Index(fields=["run", "status", "id"]),
            # Without it, SQLite looks for one case by going through the whole run.
            models.Index(fields=["run", "case"], name="case_in_run"),
        ]
        constraints = [
            *Job.Meta.constraints,
            models.UniqueConstraint(
                fields=["run", "case"], condition=Q(is_current=True), name="one_result_per_case"
            ),
        ]

    def __str__(self) -> str:
        return f"case {self.case_id} of run {self.run_id}"


class Call(models.Model):
    """An extraction.servers.calls.Call, stored as soon as it ends."""

    run_case = models.ForeignKey(RunCase, models.CASCADE, related_name="calls")
    prompt = models.CharField(max_length=200)
    # See calls.py. It is packed against the call of this reading that it follows, if any.
    request = models.BinaryField()
    follows = models.BigIntegerField(null=True)
    reply = models.TextField(blank=True)
    failure = models.CharField(max_length=50, blank=True)
    prompt_tokens = models.PositiveIntegerField()
    output_tokens = models.PositiveIntegerField()
    prompt_seconds = models.FloatField()
    seconds = models.FloatField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.prompt} of {self.run_case}"


class Memo(models.Model):
    """The answers that a model gave in one reading, as extraction.llm.memory notes them."""

    run_case = models.OneToOneField(RunCase, models.CASCADE, primary_key=True, related_name="memo")
    answers = models.JSONField()

    def __str__(self) -> str:
        return f"answers for {self.run_case}"


class Capacity(models.Model):
    """How many cases of one model a server is given at once. See capacity.py."""

    host = models.CharField(max_length=300)
    model = models.CharField(max_length=300)
    limit = models.PositiveSmallIntegerField(default=1)  # 0 if it lacks the model
    since = models.DateTimeField(default=timezone.now)
    # None while the limit is on trial.
    rest_until = models.DateTimeField(null=True)
    # What the cases since then have cost.
    cases = models.PositiveIntegerField(default=0)
    tokens = models.FloatField(default=0)
    seconds = models.FloatField(default=0)
    throughput_at_half = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "host"], name="one_capacity")]

    def __str__(self) -> str:
        return f"{self.limit} cases of {self.model} at once"

    @property
    def is_resting(self) -> bool:
        return self.rest_until is not None and timezone.now() < self.rest_until


class FollowUp(models.Model):
    """How one reading went about a case over time, if its run has dated fields."""

    run_case = models.OneToOneField(
        RunCase, models.CASCADE, primary_key=True, related_name="follow_up"
    )
    # As they were at the time. With no days, its other fields read every report too.
    origin = models.DateField(null=True)
    landmark_days = models.PositiveSmallIntegerField(null=True)
    # What its dated fields skipped: of [report, start, end, the report that it was copied from].
    copies = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"follow-up of {self.run_case}"

    def held_back(self, date: datetime.date | None) -> bool:
        """Whether a report of that date was only for the dated fields."""
        return self.landmark_days is not None and is_late(date, self.origin, self.landmark_days)
