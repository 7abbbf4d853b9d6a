"""A dataset's sources in plain words, for whatever is made from it to say."""

from collections.abc import Collection
from itertools import groupby
from typing import Any

from django.utils.text import get_text_list

from reviewapp.datasets.adopting import newer_runs
from reviewapp.datasets.certificates import certificates_in
from reviewapp.datasets.changes import cases_to_read_again, redefined_fields
from reviewapp.datasets.dataset import Dataset, Share
from reviewapp.datasets.gaps import gap_of
from reviewapp.datasets.values import edits_in_force
from reviewapp.references.models import Reference
from reviewapp.runs.progress import progress_of

CASES_NAMED = 5


def sources_in_words(dataset: Dataset, keys: Collection[str] | None = None) -> str:
    """Of all fields or of some, the most trusted first."""
    schema = dataset.schema
    wanted = set(schema.by_key if keys is None else keys)
    edited = {(edit.case_id, key) for key, edit, _ in edits_in_force(dataset) if key in wanted}
    named = [f"{len(edited):,} manual edit{'s' * (len(edited) != 1)}"] if edited else []
    giving = [share for share in reversed(dataset.shares) if share.keys_in(schema) & wanted]
    for _, alike in groupby(giving, _named_together):
        shares = list(alike)
        given = {key for share in shares for key in share.keys_in(schema)} & wanted
        labels = [field.label for field in schema.fields if field.key in given]
        only = f" (for {', '.join(labels)})" if len(given) <= 3 and given != wanted else ""
        kind = f"{shares[0].source._meta.verbose_name}{'s' * (len(shares) > 1)}"
        names = get_text_list([f"“{share.source}”" for share in shares], "and")
        named.append(f"the {kind} {names}{only}")
    if len(named) > 1:
        return f"{get_text_list([*named], 'and')}, in that order of precedence"
    return named[0] if named else "no run, reference or edit"


def _named_together(share: Share[Any]) -> object:
    """Each round leaves a reference, mostly of the same fields, so those are named as one."""
    is_of_a_round = isinstance(share.source, Reference) and share.source.round_id is not None
    return is_of_a_round or share


def cases_moved(before: Dataset, after: Dataset, *, is_done: bool = False) -> list[str]:
    """Sentences that name the cases that an adoption, or its undoing, brings in or takes out."""
    sentences = []
    for having, lacking, would, did in (
        (after, before, "would join", "joined"),
        (before, after, "would leave", "left"),
    ):
        cases = having.cases.exclude(lacking.has_case).order_by("identifier")
        if count := cases.count():
            names = ", ".join(cases.values_list("identifier", flat=True)[:CASES_NAMED])
            sentences.append(
                f"{count:,} case{'s' * (count != 1)} with no reports here "
                f"{did if is_done else would} the dataset and the cohort: "
                f"{names}{' and others' * (count > CASES_NAMED)}."
            )
    return sentences


def certificates_lost(before: Dataset, after: Dataset, *, is_done: bool = False) -> list[str]:
    """A sentence, if an adoption or its undoing leaves a certified field without a certificate."""
    if before.runs == after.runs or not (then := certificates_in(before).certified):
        return []
    now = {one.field for one in certificates_in(after).certified}
    if not (lost := [one.label for one in then if one.field not in now]):
        return []
    return [
        f"{no_longer_holding(lost, is_done=is_done)} "
        f"Certified fields {'went' if is_done else 'would go'} from "
        f"{len(then)} of {len(before.fields)} to {len(now)} of {len(after.fields)}."
    ]


def no_longer_holding(labels: Collection[str], *, is_done: bool = False) -> str:
    return f"Certificates that {'' if is_done else 'would '}no longer hold: {', '.join(labels)}."


def cases_lacking(adopted: Dataset) -> list[str]:
    """A sentence, if the run that it adopted last will not cover all its cases."""
    share = adopted.runs[-1]
    run, progress, cases = share.source, progress_of(share.source), adopted.count_cases()
    if progress.total >= cases:
        return []
    if gap := gap_of(adopted, run, share.field_keys):
        return [gap.reason]
    return [f"“{run}” covers only {progress.finished:,} of the dataset's {cases:,} cases."]


def provenance(dataset: Dataset) -> list[str]:
    """Sentences that name its sources, any newer run that is not one, and what has changed."""
    sentences = [f"Values come from {sources_in_words(dataset)}."]
    if newer := [f"“{run}”" for run in newer_runs(dataset)]:
        sentences.append(f"Newer runs that are not in it: {', '.join(newer)}.")
    sentences += [
        f"The round of “{share.source}” has newer decisions, which are not in it."
        for share in dataset.references
        if share.source.has_newer_decisions
    ]
    if owed := cases_to_read_again(dataset):
        changed = set[int]().union(*owed.values())
        runs = ", ".join(f"“{run}”" for run in owed)
        sentences.append(
            f"Cases whose reports have changed since they were read: {len(changed):,}. "
            f"Runs that have yet to read them again: {runs}."
        )
    sentences += [
        f"“{source}” has an earlier definition of {', '.join(field.label for field in fields)}."
        for source, fields in redefined_fields(dataset)
    ]
    return sentences
