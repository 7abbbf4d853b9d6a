"""The dataset's certificates as they stand, in the overview's few words."""

from collections.abc import Sequence

from django.template.defaultfilters import pluralize
from django.utils.text import get_text_list

from reviewapp.datasets.certificates import (
    BELOW,
    OUTDATED,
    UNDECIDED,
    Certificates,
    FieldCertificate,
)
from reviewapp.web.formatting import counted

FIELDS_NAMED = 3
_OTHERWISE = {BELOW: "Below the threshold", UNDECIDED: "Undecided", OUTDATED: "Out of date"}


def tally_of(certificates: Certificates) -> str:
    certified, tried, cases = certificates.certified, certificates.tried, certificates.cases
    words = f"Certified: {len(certified)} of the {counted(len(tried), 'field')} tried"
    if thresholds := {one.threshold or 0 for one in certified}:
        words += f", at {min(thresholds) * 100:g}%{' or more' * (len(thresholds) > 1)}"
    if certificates.uncovered:
        words += f", in {cases - certificates.uncovered:,} of the {cases:,} cases"
    for decision, label in _OTHERWISE.items():
        if fields := [one for one in tried if one.decision == decision]:
            words += f". {label}: {named(fields)}"
    return f"{words}."


def why_renew(fields: Sequence[FieldCertificate], *, with_cause: bool = False) -> str:
    sentences = []
    if lapsed := [one for one in fields if one.decision == OUTDATED]:
        sentences.append(
            f"The certificate{pluralize(lapsed)} of {named(lapsed)} "
            f"{pluralize(lapsed, 'is,are')} out of date."
        )
        if with_cause:
            sentences.append(lapsed[0].reading)
    if undecided := [one for one in fields if one.decision == UNDECIDED]:
        sentences.append(
            f"{named(undecided)} {pluralize(undecided, 'is,are')} undecided, and another round "
            f"could decide {pluralize(undecided, 'it,them')}."
        )
    return " ".join(sentences)


def named(fields: Sequence[FieldCertificate]) -> str:
    labels = [one.label for one in fields[:FIELDS_NAMED]]
    others = [counted(len(fields) - len(labels), "other field")] if fields[FIELDS_NAMED:] else []
    return str(get_text_list([*labels, *others], "and"))
