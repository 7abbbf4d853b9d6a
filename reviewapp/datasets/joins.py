"""Where the clinical rules join the fields of several runs, and no certificate can hold.

A panel judges a run's values as that run's own rules left them. If the dataset's rules make
something else of a field, because what they read comes from elsewhere, no panel has seen it.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from django.utils.text import get_text_list

from reviewapp.datasets.changes import redefined_since
from reviewapp.datasets.dataset import Dataset, Share, own_keys
from reviewapp.datasets.following import joined_keys, rule_keys
from reviewapp.datasets.gaps import gap_of
from reviewapp.datasets.values import read_dataset
from reviewapp.runs.keeping import kept
from reviewapp.runs.models import Run
from reviewapp.runs.progress import progress_of


class Join(NamedTuple):
    keys: frozenset[str]  # of the fields that cannot be certified, as the dataset has them
    joined: list[str]  # those and the others that must come from the same run
    run_to_adopt: int | None  # one that has them all
    words: str


def join_of(dataset: Dataset, run: Run, field_keys: Collection[str] = ()) -> Join | None:
    """In all the fields that it gives, or in those with these keys of its own."""
    keys = Share(run, tuple(field_keys or run.field_keys)).keys_in(dataset.schema)
    return join_in(dataset, {key for key in keys if dataset.givers.get(key) == run})


def join_in(dataset: Dataset, keys: Collection[str]) -> Join | None:
    """What keeps any of these fields from being certified."""
    ruled = rule_keys(dataset) & dataset.givers.keys() & set(keys)
    if not (stuck := ruled and ruled & reworked_keys(dataset)):
        return None
    joined = _extracted(dataset, joined_keys(dataset, stuck))
    if _come_from_one_run(dataset, joined):  # so it is another run's rules that differ
        joined = _extracted(dataset, rule_keys(dataset))
    run = _run_of_all(dataset, joined)
    remedy = f"Adopt “{run}” for them" if run else "Start a run of them all, and adopt it"
    words = (
        f"The clinical rules have changed some values of {_named(dataset, stuck)} from those that "
        f"a panel would judge, so no round can certify {'them' if len(stuck) > 1 else 'it'} until "
        f"{_named(dataset, joined)} come from one run. {remedy}, or go on without a certificate."
    )
    return Join(frozenset(stuck), sorted(joined), run.pk if run else None, words)


def reworked_keys(dataset: Dataset) -> set[str]:
    """The fields of which the rules have made other values than their run's."""
    ruled = _extracted(dataset, rule_keys(dataset))
    if _come_from_one_run(dataset, ruled):  # which saves reading them
        return set()

    def read() -> set[str]:
        values = read_dataset(replace(dataset, references=(), last_edit=0), fields=ruled)
        return {
            key
            for key, by_case in values.items()
            for held in by_case.values()
            if held.extracted is None or held.content != held.extracted.content
        }

    sources = [(share.source.pk, share.field_keys) for share in dataset.runs]
    name = "reworked", dataset.schema_version.pk, sources
    return kept(dataset.study.pk, name, read, runs=[share.source for share in dataset.runs])


def has_one_run_for_rules(dataset: Dataset) -> bool:
    """For all that its rules read, and all that those of its schema would."""
    ruled = rule_keys(dataset) | rule_keys(replace(dataset, runs=()))
    return _come_from_one_run(dataset, _extracted(dataset, ruled))


def _extracted(dataset: Dataset, keys: set[str]) -> set[str]:
    """Those that their runs have, adopted or not, since a run's rules read all its fields."""
    runs = {run for key, run in dataset.givers.items() if key in keys}
    return {key for run in runs for key in _keys_of(run, dataset) & keys}


def _come_from_one_run(dataset: Dataset, keys: set[str]) -> bool:
    return len({dataset.givers.get(key) for key in keys}) < 2


def _run_of_all(dataset: Dataset, keys: set[str]) -> Run | None:
    """The newest that could be certified, and is no older than all that give these fields now."""
    oldest = min(run.pk for key, run in dataset.givers.items() if key in keys)
    runs = dataset.study.runs.without_tryouts().without_abandoned()
    for run in runs.filter(has_fixed_cases=False, pk__gte=oldest).order_by("-pk"):
        redefined = {field.key for field in redefined_since(run.schema_version, dataset)}
        if keys <= _keys_of(run, dataset) - redefined and (
            progress_of(run).is_running
            or not gap_of(dataset, run, own_keys(run, dataset.schema, keys))
        ):
            return run
    return None


def _keys_of(run: Run, dataset: Dataset) -> set[str]:
    return Share(run, tuple(run.field_keys)).keys_in(dataset.schema)


def _named(dataset: Dataset, keys: Collection[str]) -> str:
    labels = [field.label for field in dataset.schema.fields if field.key in keys]
    return str(get_text_list([*labels], "and"))
