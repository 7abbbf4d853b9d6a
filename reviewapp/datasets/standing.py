"""Whether a frozen version, or a round's decisions, still hold for the dataset as it is now."""

from enum import Enum
from typing import NamedTuple

from extraction.fields import Field
from extraction.schema.lineage import counterparts
from reviewapp.datasets.certificates import OUTDATED, Certificates, FieldCertificate
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.models import Version
from reviewapp.reviews.models import Round


class Departure(Enum):
    ERASURE = "Version {} of the dataset was withdrawn when a case was erased."
    WORK = "The dataset has been worked on since version {} was frozen."
    CERTIFICATES = "The certificates have changed since version {} was frozen."

    def in_words(self, version: Version) -> str:
        return self.value.format(version.number)


def departure_from(
    version: Version, dataset: Dataset, certificates: Certificates
) -> Departure | None:
    if version.withdrawn_at:
        return Departure.ERASURE
    if version.last_pinned != dataset.pinned:
        return Departure.WORK
    return Departure.CERTIFICATES if version.certificates != certificates.stored else None


class Bearing(NamedTuple):
    """Of a round's decision on one field."""

    holds: bool
    remark: str = ""


def bearings_of(round_: Round, dataset: Dataset, certificates: Certificates) -> dict[str, Bearing]:
    """By the keys of its run's fields."""
    renamed = counterparts(round_.run.schema_version.schema, dataset.schema)
    tried = {one.field: one for one in certificates.tried}
    now = {key: tried.get(counterpart.field.key) for key, counterpart in renamed.items()}
    return {field.key: _bearing(round_, field, now.get(field.key)) for field in round_.run.fields}


def _bearing(round_: Round, field: Field, now: FieldCertificate | None) -> Bearing:
    if now is None:
        return Bearing(False, "The dataset does not have this field.")
    name = f" It is now called {now.label}." * (now.label != field.label)
    if now.round == str(round_):
        holds = now.decision != OUTDATED
        return Bearing(holds, name.strip() if holds else now.reading + name)
    since = ", which is outdated too" * (now.decision == OUTDATED)
    return Bearing(False, f"The dataset goes by “{now.round}” for this field{since}.{name}")
