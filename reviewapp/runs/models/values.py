"""The values that a run found, and what its rules made of them."""

from django.db import models

from extraction.fields import Field
from extraction.values import NOT_INFERRED, Content, Span, State, load
from reviewapp.runs.models.runs import RuleVersion, Run, RunCase


class StoredValue(models.Model):
    """What a value and its correction both hold: an extraction.values.Value."""

    state = models.CharField(max_length=20, choices=[(state.value, state.value) for state in State])
    text = models.TextField(blank=True)  # as its type stores it
    detail = models.TextField(blank=True)
    basis = models.CharField(max_length=20, blank=True)
    evidence = models.JSONField(default=list)  # of [report's primary key, start, end]

    class Meta:
        abstract = True

    def content(self, field: Field) -> Content:
        return load(field, self.text, self.state)

    @property
    def spans(self) -> tuple[Span, ...]:
        return tuple(Span(*span) for span in self.evidence)

    @property
    def answer(self) -> str:
        """As a person's or a reference's answer is stored: blank if failed."""
        return NOT_INFERRED if self.state == State.NOT_INFERRED else self.text


class Value(StoredValue):
    run_case = models.ForeignKey(RunCase, models.CASCADE, related_name="values", db_index=False)
    field = models.CharField(max_length=64)
    written = models.TextField(blank=True)
    vote_share = models.FloatField(null=True)
    candidates = models.JSONField(default=list)  # see candidates.py
    # An extraction.values.signs.Sign. None in what 0.1.0 stored.
    signs = models.PositiveIntegerField(null=True)
    # The run whose answer it rests on, wholly or in part, if the model was not asked again.
    reused_from = models.ForeignKey(
        Run, models.SET_NULL, null=True, related_name="+", db_index=False
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run_case", "field"], name="one_value")]

    def __str__(self) -> str:
        return f"{self.field} of case {self.run_case_id}"


class Correction(StoredValue):
    value = models.ForeignKey(Value, models.CASCADE, related_name="corrections", db_index=False)
    rules = models.ForeignKey(RuleVersion, models.CASCADE, related_name="corrections")
    rule = models.CharField(max_length=50)
    reason = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["value", "rules"], name="one_correction")]

    def __str__(self) -> str:
        return f"{self.rule} on value {self.value_id}"


class Flag(models.Model):
    value = models.ForeignKey(Value, models.CASCADE, related_name="flags")
    # None for a flag that extraction raised, which holds under any rules.
    # SQLite would prefer an index on this to the one on `value`, and so read every flag.
    rules = models.ForeignKey(
        RuleVersion, models.CASCADE, null=True, related_name="flags", db_index=False
    )
    source = models.CharField(max_length=50)
    message = models.TextField()

    def __str__(self) -> str:
        return f"{self.source} on value {self.value_id}"
