"""Which certificate holds for each field of a dataset, or why none does."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from extraction.fields import Field
from extraction.schema.lineage import counterparts
from reviewapp.access.actors import SYSTEM
from reviewapp.datasets.changes import redefined_since
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.gaps import fillers_of
from reviewapp.datasets.joins import reworked_keys
from reviewapp.files.writing import Table
from reviewapp.reviews.coverage import changes_since, ruled_otherwise_since
from reviewapp.reviews.limits import doubts_of, limits_of
from reviewapp.reviews.models import Round
from reviewapp.reviews.sampling import Coverage, Sampling
from reviewapp.runs.changed import changes_by_rules
from reviewapp.runs.keeping import DECISIONS, kept

if TYPE_CHECKING:
    from reviewapp.reviews.certificates import Certificate

CERTIFIED, BELOW, UNDECIDED = "certified", "below", "undecided"
OUTDATED, NONE = "outdated", "none"
CAVEAT = "A certificate is of the run's values, before any review, registry or edit corrected them."
WAS_BELOW = "Before that, it was shown to be below the threshold."
BEFORE_ERASURE = "All these counts are from before the erasure that withdrew this version."


class FieldCertificate(NamedTuple):
    """A version stores these by name. They hold nothing of any case."""

    field: str
    label: str
    decision: str = NONE  # or a round's, or that it is outdated
    reading: str = "No round has tried to certify it."
    threshold: float | None = None
    accuracy_low: float | None = None
    reviewed: int | None = None
    errors: int | None = None
    cohort: int | None = None
    round: str = ""
    run: str = ""
    limits: str = ""  # what its round's figures do not stand for

    @property
    def is_decided(self) -> bool:
        return self.decision in (CERTIFIED, BELOW)

    @property
    def is_withheld(self) -> bool:
        """It is undecided, and rests on a reviewer who missed the planted values."""
        return bool(self.reviewed) and self.accuracy_low is None and not self.is_decided


class Certificates(NamedTuple):
    fields: Sequence[Field]
    # Of the fields that a round has tried to certify.
    tried: Sequence[FieldCertificate]
    # Of the current dataset. A version has this only in words, in its certificates' limits.
    cases: int = 0
    # They are of a version that has lost a case since.
    predate_erasure: bool = False
    # Of the current dataset: the undecided fields that were not merely too close to tell.
    unfinished: frozenset[str] = frozenset()
    # Of the current dataset: those shown to be below, which reading more cases does not mend.
    inaccurate: Sequence[FieldCertificate] = ()

    @property
    def of_every_field(self) -> list[FieldCertificate]:
        tried = {one.field: one for one in self.tried}
        return [tried.get(one.key) or FieldCertificate(one.key, one.label) for one in self.fields]

    @property
    def certified(self) -> list[FieldCertificate]:
        return [one for one in self.tried if one.decision == CERTIFIED]

    @property
    def outdated(self) -> list[FieldCertificate]:
        return [one for one in self.tried if one.decision == OUTDATED]

    @property
    def renewable(self) -> list[FieldCertificate]:
        """Those that want another round, the outdated first."""
        return [*self.outdated, *(one for one in self.tried if one.field in self.unfinished)]

    @property
    def uncovered(self) -> int:
        """The most cases that any certified field's round could not have drawn."""
        return max([0, *(self.cases - (one.cohort or 0) for one in self.certified)])

    def of(self, round_: Round) -> list[FieldCertificate]:
        """Those that it still decides."""
        return [one for one in self.tried if one.round == str(round_) and one.decision != OUTDATED]

    @property
    def stored(self) -> list[dict[str, object]]:
        return [one._asdict() for one in self.tried]

    @property
    def limits(self) -> list[str]:
        said = (f"“{one.round}”: {one.limits}" for one in self.tried if one.limits)
        return [CAVEAT, *dict.fromkeys(said), *[BEFORE_ERASURE] * self.predate_erasure]

    def notes(self) -> list[str]:
        if not self.certified:
            return ["No field is certified."]
        named = ", ".join(f"{one.label} at {one.threshold:.1%}" for one in self.certified)
        return [
            f"Certified fields, {len(self.certified)} of {len(self.fields)}: {named}.",
            *self.limits,
        ]

    def table(self) -> Table:
        return Table(list(FieldCertificate._fields), [list(one) for one in self.of_every_field])


def certificates_in(dataset: Dataset) -> Certificates:
    """It asks nobody's permission, so show it only to those who may read results."""
    closed = dataset.study.rounds.filter(is_practice=False).exclude(closed_at=None)
    latest_first = closed.select_related("run__schema_version").order_by("-closed_at")
    if not (rounds := [round_ for round_ in latest_first if round_.certifies]):
        return Certificates(dataset.fields, [])
    sources = [(one.source.pk, one.source.rules_id, one.field_keys) for one in dataset.runs]
    matched = kept(
        dataset.study.pk,
        ("certificates", dataset.schema_version.pk, sources, [one.key for one in dataset.fields]),
        lambda: list(_Matching(dataset, rounds)),
        runs=[share.source for share in dataset.runs],
        also=DECISIONS,
    )
    cases = dataset.count_cases()
    return Certificates(
        dataset.fields,
        [_among(cases, one.certificate) for one in matched],
        cases,
        unfinished=frozenset(one.certificate.field for one in matched if one.is_unfinished),
        inaccurate=[one.as_below for one in matched if one.as_below],
    )


def _among(cases: int, one: FieldCertificate) -> FieldCertificate:
    """It stays true of the cases that its round could draw, but must not pass for more."""
    if one.cohort is None or one.cohort >= cases:
        return one
    gap = (
        f"It covers only {one.cohort:,} of the dataset's {cases:,} cases, since it could not have "
        "drawn the rest, such as any that the run has not read."
    )
    return one._replace(limits=f"{gap} {one.limits}".strip())


class _Match(NamedTuple):
    certificate: FieldCertificate
    # A version stores neither of these.
    is_unfinished: bool = False
    as_below: FieldCertificate | None = None


class _Matching:
    """Each field with the latest round of the run that gives it, or else of any other."""

    def __init__(self, dataset: Dataset, rounds: Sequence[Round]) -> None:
        self._dataset = dataset
        self._tried = {round_: self._keys_of(round_) for round_ in rounds}
        self._giver = dataset.givers
        self._changes = cache(changes_since)
        self._ruled_otherwise = cache(ruled_otherwise_since)
        self._fillers = cache(
            lambda round_: fillers_of(dataset, round_.run, self._tried[round_].keys())
        )
        self._certificates = cache(_by_field)
        self._limits = cache(lambda round_: " ".join([*doubts_of(round_), *limits_of(round_)]))

    def __iter__(self) -> Iterator[_Match]:
        for field in self._dataset.fields:
            if rounds := [round_ for round_, keys in self._tried.items() if field.key in keys]:
                own = (round_ for round_ in rounds if round_.run == self._giver.get(field.key))
                yield self._match(field, next(own, rounds[0]))

    def _keys_of(self, round_: Round) -> dict[str, str]:
        """From the dataset's keys to its run's."""
        renamed = counterparts(round_.run.schema_version.schema, self._dataset.schema)
        keys = Coverage.model_validate(round_.coverage).cases_by_field
        return {renamed[key].field.key: key for key in keys if key in renamed}

    def _match(self, field: Field, round_: Round) -> _Match:
        named = FieldCertificate(field.key, field.label, round=str(round_), run=str(round_.run))
        named = named._replace(threshold=Sampling.of(round_).threshold)
        if why := self._why_another_extraction(field, round_):
            return _Match(named._replace(decision=OUTDATED, reading=why))
        found = self._certificates(round_)[self._tried[round_][field.key]]
        judged = named._replace(
            decision=found.decision.value,
            reading=found.in_words,
            accuracy_low=found.bounds[0] if found.stop.reviewed else None,
            reviewed=found.stop.reviewed,
            errors=found.stop.errors,
            cohort=found.rule.cohort,
            limits=self._limits(round_),
        )
        as_below = judged if judged.decision == BELOW else None
        if why := self._why_other_values(field, round_):
            reading = f"{why} {WAS_BELOW}" if as_below else why
            return _Match(named._replace(decision=OUTDATED, reading=reading), as_below=as_below)
        return _Match(judged, found.is_unfinished, as_below)

    def _why_another_extraction(self, field: Field, round_: Round) -> str:
        run, giver = round_.run, self._giver.get(field.key)
        if giver != run:
            return f"The round judged the run “{run}”, which is not the one adopted for this field."
        if field in redefined_since(run.schema_version, self._dataset):
            return "The field has had a new definition since it was extracted."
        if (key := self._tried[round_][field.key]) in self._ruled_otherwise(round_, giver):
            return " ".join(changes_by_rules(run, [key]))
        return ""

    def _why_other_values(self, field: Field, round_: Round) -> str:
        if changes := self._changes(round_):
            return " ".join(changes)
        if other := self._fillers(round_).get(field.key):
            return f"Some of its values come from the run “{other}”, which was not judged."
        if field.key in self._reworked:
            return (
                "The clinical rules have changed some of its values from those that were judged, "
                "since the fields that they join do not all come from its run."
            )
        return ""

    @cached_property
    def _reworked(self) -> set[str]:
        return reworked_keys(self._dataset)


def _by_field(round_: Round) -> dict[str, "Certificate"]:
    from reviewapp.reviews.certificates import certificates_of  # NumPy is slow to import

    return {one.field.key: one for one in certificates_of(actor=SYSTEM, round_=round_)}
