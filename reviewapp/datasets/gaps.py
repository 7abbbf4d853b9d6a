"""Where a run has not read a case, another still gives its values, and no certificate can hold."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from extraction.fields import Field
from reviewapp.datasets.dataset import Dataset, Share
from reviewapp.runs.holdings import count_cases_of
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.progress import progress_of
from reviewapp.runs.selection import cases_to_add


class Gap(NamedTuple):
    run: int
    keys: frozenset[str]  # as the dataset has them
    reason: str
    can_read_on: bool
    # The one to undo, if the run is adopted for these fields.
    adoption: int | None

    @property
    def words(self) -> str:
        if self.can_read_on:
            return f"{self.reason} Have the run read the other cases first."
        if self.adoption:
            return f"{self.reason} Undo its adoption, or adopt a run of all the cases."
        return f"{self.reason} Certify a run of all the cases instead."


def gap_of(dataset: Dataset, run: Run, field_keys: Collection[str] = ()) -> Gap | None:
    """In all its fields, or in those with these keys of its own. It need not be adopted."""
    progress = progress_of(run)
    if progress.finished == count_cases_of(dataset.study):  # far quicker than looking
        return None
    keys = Share(run, tuple(field_keys or run.field_keys)).keys_in(dataset.schema)
    if not (fillers := fillers_of(dataset, run, keys)):
        return None
    cases = dataset.count_cases()
    fields = [field for field in dataset.schema.fields if field.key in fillers]
    others = " or ".join(dict.fromkeys(f"“{other}”" for other in fillers.values()))
    reason = (
        f"“{run}” covers only {progress.finished:,} of the dataset's {cases:,} "
        f"cases. In others, {others} gives {_named(fields)}, so certifying “{run}” cannot "
        f"certify {'those fields' if fields[1:] else 'that field'} of the dataset."
    )
    can_read_on = run.is_steerable and bool(progress.left or cases_to_add(run))
    is_adopted = any(dataset.givers[key] == run for key in fillers)
    adoption = run.adoptions.filter(undone_at=None).last() if is_adopted else None
    return Gap(run.pk, frozenset(fillers), reason, can_read_on, adoption.pk if adoption else None)


def gaps_in(dataset: Dataset, keys: Collection[str]) -> list[Gap]:
    """Of the runs that are adopted for these fields."""
    runs = dict.fromkeys(run for key, run in dataset.givers.items() if key in keys)
    gaps = (gap_of(dataset, run, dataset.given_by(run, keys)) for run in runs)
    return [gap for gap in gaps if gap]


def fillers_of(dataset: Dataset, run: Run, keys: Collection[str]) -> dict[str, Run]:
    """For each of these fields, the last adopted run that gives it where `run` has not read."""
    fillers: dict[str, Run] = {}
    for share in reversed(dataset.runs):
        wanted = share.keys_in(dataset.schema).intersection(keys) - fillers.keys()
        if wanted and share.source != run and _has_read_more(share.source, run):
            fillers |= dict.fromkeys(sorted(wanted), share.source)
    return fillers


def _named(fields: Sequence[Field]) -> str:
    if len(fields) > 2:
        return f"{fields[0].label} and {len(fields) - 1} other fields"
    return " and ".join(field.label for field in fields)


def _has_read_more(run: Run, other: Run) -> bool:
    return _read(run).exclude(Exists(_read(other).filter(case=OuterRef("case")))).exists()


def _read(run: Run) -> QuerySet[RunCase]:
    return run.current_cases.filter(status__in=RunCase.FINISHED)
