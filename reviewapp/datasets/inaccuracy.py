"""The fields of a dataset that a round showed to be below its threshold."""

from reviewapp.datasets.certificates import FieldCertificate, certificates_in
from reviewapp.datasets.dataset import Dataset


def inaccurate_fields(dataset: Dataset) -> list[FieldCertificate]:
    return list(certificates_in(dataset).inaccurate)


def inaccuracy_in_words(one: FieldCertificate) -> str:
    threshold, reviewed = (one.threshold or 0) * 100, one.reviewed or 0
    return (
        f"The extraction of {one.label} is less than {threshold:g}% accurate: “{one.round}” found "
        f"{reviewed - (one.errors or 0):,} of {reviewed:,} right."
    )
