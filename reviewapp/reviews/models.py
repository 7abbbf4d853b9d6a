from django.conf import settings
from django.db import models

from extraction.fields import Field
from extraction.values import State, load_answer
from reviewapp.names import NAME_LENGTH
from reviewapp.runs.models import Correction, Run, RunCase, StoredValue, Value
from reviewapp.studies.models import Study, WithoutShadows


class Method(models.TextChoices):
    STRATIFIED = "stratified", "Stratified sample"
    SIMPLE = "simple", "Simple random sample"
    CHOSEN = "chosen", "Chosen cases"
    FLAGGED = "flagged", "Flagged values"
    CERTIFYING = "certifying", "Until each field is certified"


class Outcome(models.TextChoices):
    """What the panel made of an item."""

    ACCEPTED = "accepted"
    REJECTED = "rejected"
    UNRESOLVED = "unresolved"
    # Nobody judged this value: an earlier round's answer says whether it is right.
    SCORED = "scored"
    # In a round that certifies, fewer than two had judged it by the end. Nothing counts it.
    SPARE = "spare"


class Round(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="rounds")
    name = models.CharField(max_length=NAME_LENGTH)
    run = models.ForeignKey(Run, models.PROTECT, related_name="rounds")
    # How the sample was drawn, with its seed, as a reviewapp.reviews.sampling.Sampling.
    sampling = models.JSONField(null=True)
    # What it was drawn from, as a reviewapp.reviews.sampling.Coverage. An import has neither.
    coverage = models.JSONField(null=True)
    answer_first_share = models.FloatField(default=0)
    planted_share = models.FloatField(default=0)
    # Its panel sees each other's verdicts afterwards, and it counts for nothing.
    is_practice = models.BooleanField(default=False)
    opened_at = models.DateTimeField(auto_now_add=True)
    # It takes no more verdicts. It is closed once they have been counted.
    is_closing = models.BooleanField(default=False)
    closed_at = models.DateTimeField(null=True)

    objects = WithoutShadows["Round"]()

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_round_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_open(self) -> bool:
        return self.closed_at is None

    @property
    def takes_verdicts(self) -> bool:
        return self.is_open and not self.is_closing

    @property
    def method(self) -> Method | None:
        """None for an imported round, which was drawn elsewhere."""
        return Method(self.sampling["method"]) if self.sampling else None

    @property
    def estimates_accuracy(self) -> bool:
        """As a sample of fixed size does. Flagged values were picked for being doubtful, and a
        round that certifies stops according to what it finds."""
        return not self.is_practice and self.method not in (Method.FLAGGED, Method.CERTIFYING)

    @property
    def certifies(self) -> bool:
        return self.method is Method.CERTIFYING

    @property
    def panel(self) -> "models.QuerySet[Seat]":
        """A seat for each vote."""
        return self.seats.filter(replaced_at=None)

    @property
    def run_cases(self) -> "models.QuerySet[RunCase]":
        """Its cases as they were read when it drew them."""
        return RunCase.objects.filter(run=self.run_id, pk__in=self.cases.values("run_case"))

    @property
    def cannot_be_trusted(self) -> bool:
        """Some of its panel missed the planted values, and fewer than two others remain."""
        seats = self.seats.all()
        named = sum(seat.is_inattentive for seat in seats)
        return named > 0 and sum(seat.replaced_at is None for seat in seats) - named < 2


class Seat(models.Model):
    """One person on a round's panel. Whoever replaces them gets a new seat."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="seats")
    # None in an imported round, whose reviewers are known by name only.
    reviewer = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="seats"
    )
    name = models.CharField(max_length=150)
    replaced_at = models.DateTimeField(null=True)
    replaces = models.OneToOneField("self", models.CASCADE, null=True, related_name="successor")
    # They missed too many planted values. Set as the round closes.
    is_inattentive = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["round", "reviewer"], name="one_seat_each")]

    def __str__(self) -> str:
        return self.name


class SampledCase(models.Model):
    round = models.ForeignKey(Round, models.CASCADE, related_name="cases")
    run_case = models.ForeignKey(RunCase, models.PROTECT, related_name="+")
    stratum = models.TextField(blank=True)
    probability = models.FloatField(default=1)
    # In the random order of a round that certifies.
    position = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "run_case"], name="drawn_once")]

    def __str__(self) -> str:
        return f"{self.run_case} in round {self.round_id}"


class Item(models.Model):
    """Exactly what the panel is shown, whatever is extracted or corrected later."""

    case = models.ForeignKey(SampledCase, models.CASCADE, related_name="items")
    value = models.ForeignKey(Value, models.PROTECT, related_name="+")
    correction = models.ForeignKey(Correction, models.PROTECT, null=True, related_name="+")
    # Each reviewer gives their own answer before they are shown this value.
    answer_first = models.BooleanField(default=False)
    # It could have been drawn for that. Those that were not are the fair comparison.
    answer_first_eligible = models.BooleanField(default=False)
    # The earlier round's item whose verdicts and decisions stand for this one's.
    carried_from = models.ForeignKey("self", models.CASCADE, null=True, related_name="carried_to")
    # The tally, once the round has closed or the item is carried.
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    agree = models.PositiveSmallIntegerField(default=0)
    disagree = models.PositiveSmallIntegerField(default=0)
    missing = models.PositiveSmallIntegerField(default=0)
    inattentive = models.PositiveSmallIntegerField(default=0)  # of those who agree

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "value"], name="shown_once")]

    def __str__(self) -> str:
        return f"value {self.value_id} of sampled case {self.case_id}"

    @property
    def shown(self) -> StoredValue:
        return self.correction or self.value


class Assignment(models.Model):
    """One case in one reviewer's queue. In a round that certifies, it can come back with more."""

    seat = models.ForeignKey(Seat, models.CASCADE, related_name="assignments")
    case = models.ForeignKey(SampledCase, models.CASCADE, related_name="assignments")
    position = models.PositiveIntegerField()
    is_put_aside = models.BooleanField(default=False)
    # Time at work on the case, without the breaks.
    seconds = models.FloatField(default=0)
    active_at = models.DateTimeField(null=True)
    submitted_at = models.DateTimeField(null=True)
    # Handed to a replacement. Its verdicts stay on record, and are not counted.
    is_withdrawn = models.BooleanField(default=False)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["seat", "position"], name="one_per_place")]

    def __str__(self) -> str:
        return f"sampled case {self.case_id} for seat {self.seat_id}"


class Verdict(models.Model):
    """Made blank when its case is assigned, so that a missing verdict is on record as missing."""

    class Cause(models.TextChoices):
        MODEL_ERROR = "model_error"
        AMBIGUOUS_REPORT = "ambiguous_report"
        GUIDELINE = "guideline"
        CLINICAL_JUDGEMENT = "clinical_judgement"

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="verdicts")
    item = models.ForeignKey(Item, models.CASCADE, related_name="verdicts")
    agrees = models.BooleanField(null=True)
    # In a round that certifies: asked after the pair, and mostly because they split.
    is_third = models.BooleanField(default=False)
    # These three are optional, and go only with Disagree. Answers are canonical or "Not inferred".
    proposed = models.TextField(blank=True)
    cause = models.CharField(max_length=20, choices=Cause, blank=True)
    comment = models.TextField(blank=True)
    # Of an answer-first item: given once, before the value was shown.
    own_answer = models.TextField(blank=True)
    # What was typed and is no answer yet: an own answer before it is final, or after that a right
    # value that cannot be taken, with any problem. Only the reviewer sees it; nothing counts it.
    draft = models.TextField(blank=True)
    draft_problem = models.TextField(blank=True)
    # Counts the saves, so that a write from a stale page can be told from a fresh one.
    revision = models.PositiveIntegerField(default=0)
    saved_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "item"], name="one_verdict")]

    def __str__(self) -> str:
        return f"verdict on item {self.item_id}"

    @property
    def awaits_answer(self) -> bool:
        return self.item.answer_first and not self.own_answer

    @property
    def field(self) -> Field:
        return self.assignment.seat.round.run.schema_version.schema.by_key[self.item.value.field]


class Plant(models.Model):
    """A wrong value that one reviewer is shown in place of an item's own, until they judge it."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="plants")
    item = models.ForeignKey(Item, models.CASCADE, related_name="plants")
    answer = models.TextField()
    is_revealed = models.BooleanField(default=False)
    is_caught = models.BooleanField(null=True)  # None if it was never judged

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "item"], name="planted_once")]

    def __str__(self) -> str:
        return f"value planted on item {self.item_id}"

    def shown(self, field: Field, real: Value) -> Value:
        """Never saved. It cites the real value's evidence, as a misreading of that would."""
        content = load_answer(field, self.answer)
        cited = {"basis": real.basis, "evidence": real.evidence, "detail": real.detail}
        is_found = content.state is State.FOUND
        return Value(state=content.state, text=content.stored, **(cited if is_found else {}))
