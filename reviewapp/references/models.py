import dataclasses
from functools import partial

from django.conf import settings
from django.db import models

from extraction.fields import Field
from reviewapp.names import NAME_LENGTH
from reviewapp.reviews.judgements import decided_items, judgements_among
from reviewapp.reviews.models import Item, Round
from reviewapp.runs.keeping import DECISIONS, kept
from reviewapp.runs.models import Adoption, Run
from reviewapp.studies.models import Case, SchemaVersion, Study, WithoutShadows


def distrust_of(name: str) -> str:
    """The warning against the panel of a round or a reference."""
    return (
        f"The panel of “{name}” cannot be trusted: it missed too many planted wrong values, so "
        "some of the values that it accepted are likely to be wrong."
    )


class Adjudication(models.Model):
    """A decision on a disputed item. It never changes: the highest revision is the one in force."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="adjudications", db_index=False)
    revision = models.PositiveIntegerField()
    answer = models.TextField(blank=True)  # blank where the item is excluded
    reason = models.TextField(blank=True)
    # None for the system actor.
    adjudicator = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-revision"]
        constraints = [models.UniqueConstraint(fields=["item", "revision"], name="decided_once")]

    def __str__(self) -> str:
        return f"decision {self.revision} on item {self.item_id}"


class Reference(models.Model):
    """One version of a named set of right answers. It never changes."""

    class Kind(models.TextChoices):
        REVIEW = "review", "Panel review"
        EXTRACT = "extract", "Registry extract"

    study = models.ForeignKey(Study, models.CASCADE, related_name="references")
    name = models.CharField(max_length=NAME_LENGTH)
    version = models.PositiveIntegerField()
    digest = models.CharField(max_length=64)  # see digest.py
    kind = models.CharField(max_length=20, choices=Kind)
    schema_version = models.ForeignKey(SchemaVersion, models.PROTECT, related_name="+")
    field_keys = models.JSONField()
    # None for an extract, and for a copy.
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="references")
    # It came in a zip, so it was frozen elsewhere.
    is_copy = models.BooleanField(default=False)
    # Of an extract that is a simple random sample: the newest case that it could have drawn. That
    # is a primary key, which holds as a bound even once its case is erased.
    drawn_up_to = models.PositiveBigIntegerField(null=True)
    # How it was made, as a reviewapp.references.manifest.Origin.
    origin = models.JSONField(default=dict)
    # A case of it was erased then, so what is left no longer gives its hash.
    withdrawn_at = models.DateTimeField(null=True)
    frozen_at = models.DateTimeField(auto_now_add=True)

    objects = WithoutShadows["Reference"]()

    class Meta:
        ordering = ["name", "-version"]
        constraints = [
            models.UniqueConstraint(fields=["study", "name", "version"], name="one_reference")
        ]

    def __str__(self) -> str:
        return f"{self.name}, version {self.version}"

    @property
    def seeded_by(self) -> Run | None:
        """The run whose values the panel reviewed, which the answers therefore favour."""
        return self.round.run if self.round else None

    @property
    def is_partial(self) -> bool:
        """A registry is silent on much, so only the fields and TNM parts that it gives count."""
        return self.kind == self.Kind.EXTRACT

    @property
    def has_newer_decisions(self) -> bool:
        """Whether a dispute of its round has since been decided otherwise than it has it."""
        if self.round is None:
            return False
        differs = partial(self._differs_from, self.round)
        return kept(self.study_id, ("newer decisions", self.pk), differs, also=DECISIONS)

    def _differs_from(self, round_: Round) -> bool:
        # Every version has the decisions that were made before the first was frozen.
        first = round_.references.aggregate(at=models.Min("frozen_at", default=self.frozen_at))
        decided = decided_items(round_, since=first["at"])
        own = self.answers.filter(
            case=models.OuterRef("case__run_case__case"), field=models.OuterRef("value__field")
        )
        frozen = dict(decided.values_list("pk", models.Subquery(own.order_by().values("value"))))
        return any(
            frozen.get(one.item_id) not in (None, one.answer) for one in judgements_among(frozen)
        )

    @property
    def cannot_be_trusted(self) -> bool:
        """Known of a copy too."""
        if self.round:
            return self.round.cannot_be_trusted
        return bool(self.origin.get("cannot_be_trusted"))

    @property
    def caution(self) -> str:
        """For whoever is about to rely on it."""
        return distrust_of(str(self.round or self.name)) if self.cannot_be_trusted else ""

    @property
    def label(self) -> str:
        """Its name wherever it is offered."""
        return f"{self} (its round has newer decisions)" if self.has_newer_decisions else str(self)

    @property
    def seeding_model(self) -> str:
        """Known of a copy too."""
        return str(self.origin.get("model", ""))

    @property
    def withheld_answers(self) -> "models.QuerySet[Answer]":
        """Those of a copy that came without their text."""
        withheld = self.answers.filter(withheld__has_key="value")
        return withheld if self.is_copy else withheld.none()

    @property
    def cases(self) -> "models.QuerySet[Case]":
        return self.study.cases.filter(pk__in=self.answers.values("case"))

    @property
    def size(self) -> dict[str, int]:
        """How many `answers` and `cases` it has. An index has both."""
        counts = {"answers": models.Count("*"), "cases": models.Count("case", distinct=True)}
        return kept(self.study_id, ("size", self.pk), partial(self.answers.aggregate, **counts))

    @property
    def fields(self) -> list[Field]:
        return [self.schema_version.schema.by_key[key] for key in self.field_keys]


class ReferenceAdoption(Adoption):
    reference = models.ForeignKey(Reference, models.CASCADE, related_name="adoptions")
    # False where 0.1.0 put it in the cohort, until someone applies the rules to the dataset.
    rules_follow = models.BooleanField(default=True)

    def __str__(self) -> str:
        return f"adoption of reference {self.reference_id}"

    @property
    def source(self) -> Reference:
        return self.reference


class Answer(models.Model):
    class Status(models.TextChoices):
        ACCEPTED = "accepted"
        PROPOSED = "proposed", "Proposed by the majority"
        ADJUDICATED = "adjudicated"
        # The panel of an earlier round gave it, and did not see the reviewed value.
        CARRIED = "carried", "From an earlier round"
        EXCLUDED = "excluded"
        GIVEN = "given", "Given by the extract"
        # Rejected, which does not say what is right, or without a majority. Only in a draft.
        UNSETTLED = "unsettled"

    reference = models.ForeignKey(Reference, models.CASCADE, related_name="answers", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, related_name="+")
    # The case's name outside the study: random, and the same in every version of the set.
    pseudonym = models.CharField(max_length=32)
    field = models.CharField(max_length=64)
    value = models.TextField(blank=True)  # blank where the right answer is not known
    status = models.CharField(max_length=20, choices=Status)
    # What the panel was shown, and its tally. An extract has neither.
    reviewed_value = models.TextField(blank=True)
    # The reviewed value is kept as written, in a form that the field does not allow.
    is_unreadable = models.BooleanField(default=False)
    # Format 1 left the bound off a reviewed number. The hash does not cover this.
    reviewed_bound = models.CharField(max_length=2, blank=True)
    agree = models.PositiveSmallIntegerField(null=True)
    disagree = models.PositiveSmallIntegerField(null=True)
    missing = models.PositiveSmallIntegerField(null=True)
    # By column: the salt of each free text, and in a copy the seal of each that was withheld.
    salts = models.JSONField(default=dict)
    withheld = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["reference", "case", "field"], name="one_answer")
        ]

    def __str__(self) -> str:
        return f"{self.field} of case {self.case_id}"

    @property
    def whole_value(self) -> str:
        return (
            self.reviewed_bound + self.value if self.status == self.Status.ACCEPTED else self.value
        )

    @property
    def whole_reviewed_value(self) -> str:
        return self.reviewed_bound + self.reviewed_value

    @property
    def as_reviewed(self) -> str:
        """What the panel was shown, which the paper compares with. Of an extract, its answer."""
        return self.value if self.status == self.Status.GIVEN else self.whole_reviewed_value


@dataclasses.dataclass(slots=True)
class NewAnswer:
    """The columns of an `Answer` that is yet to be stored. A model is ten times as slow to make."""

    case_id: int
    field: str
    value: str
    status: str
    reviewed_value: str
    is_unreadable: bool
    agree: int
    disagree: int
    missing: int
    reference_id: int = 0
    pseudonym: str = ""
    reviewed_bound: str = ""
    salts: dict[str, str] = dataclasses.field(default_factory=dict)
    withheld: dict[str, str] = dataclasses.field(default_factory=dict)


AnyAnswer = Answer | NewAnswer


class Release(models.Model):
    """A coordinator's leave for one free text of one case to go into exports."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="+", db_index=False)
    # See digest.py. A text keeps its seal from one version of its set to the next.
    seal = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "seal"], name="released_once")]

    def __str__(self) -> str:
        return f"a text of case {self.case_id}"
