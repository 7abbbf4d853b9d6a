"""A study in numbers, and what is out of date in it.

This takes seconds in a large study. So the overview fetches it once it has opened, and it is kept
until the audit record shows that something was done.
"""

from collections.abc import Iterator
from typing import NamedTuple

from django.core.cache import cache
from django.db.models import Exists, OuterRef
from django.urls import reverse

from reviewapp.analyses.outdated import latest_results
from reviewapp.audit.models import Event
from reviewapp.datasets.dataset import Dataset
from reviewapp.runs.models import Run, RunCase
from reviewapp.studies.models import Report, Study
from reviewapp.web.datasets.changes import Changes
from reviewapp.web.datasets.sources import behind_the_rules
from reviewapp.web.formatting import counted

KEPT_SECONDS = 600
# These are frequent, and change nothing that is said here.
ROUTINE = (
    "case.put_aside",
    "case.read",
    "case.reveal",
    "case.submit",
    "check.save",
    "verdict.answer",
    "verdict.draft",
    "verdict.save",
)


class Concern(NamedTuple):
    words: str
    action: str
    url: str


class Standing(NamedTuple):
    counts: dict[str, int]
    concerns: list[Concern]


def standing_of(study: Study) -> Standing:
    """Only for someone who may read results and is not blinded."""
    key, stamp = f"standing-{study.pk}", _stamp(study)
    kept: Standing
    kept_at, kept = cache.get(key, (None, None))
    if kept_at != stamp:
        dataset = Dataset.current(study)
        kept = Standing(_counts(dataset), list(_concerns(dataset)))
        cache.set(key, (stamp, kept), KEPT_SECONDS)
    return kept


def _stamp(study: Study) -> object:
    """A run's end is on no record, so the runs that are at work are part of it."""
    events = Event.objects.filter(study_id=study.pk).exclude(action__in=ROUTINE)
    owed = RunCase.objects.filter(run=OuterRef("pk"), status__in=RunCase.OWED)
    at_work = study.runs.filter(Exists(owed), state=Run.State.ACTIVE)
    return events.values_list("pk", "at").last(), list(at_work.values_list("pk"))


def _counts(dataset: Dataset) -> dict[str, int]:
    reports = Report.objects.filter(case__study=dataset.study, is_current=True)
    return {
        "Cases": dataset.cases.count(),
        "Reports": reports.count(),
        "Fields with values": len(dataset.fields),
        "Edits": dataset.edits.count(),
    }


def _concerns(dataset: Dataset) -> Iterator[Concern]:
    study = dataset.study

    def url(page: str, *ids: int) -> str:
        return reverse(page, args=[study.pk, *ids])

    if changes := Changes(dataset).in_short:
        yield Concern(
            f"{', '.join(changes)}.", "See what needs another look", url("dataset_changes")
        )
    if behind_the_rules(dataset):
        words = "The current clinical rules have not been applied to all values."
        yield Concern(words, "See the dataset", url("dataset"))
    for share in dataset.references:
        if share.source.round_id and share.source.has_newer_decisions:
            words = f"The round of “{share.source}” has newer decisions, which are not in it."
            yield Concern(words, "See the round", url("results", share.source.round_id))
    if version := study.dataset_versions.first():
        if version.withdrawn_at:
            words = f"{version} of the dataset was withdrawn when a case was erased."
            yield Concern(words, "See the versions", url("versions"))
        elif version.pinned != dataset.pinned:
            words = f"The dataset has been worked on since version {version.number} was frozen."
            yield Concern(words, "See what changed", url("version_changes", version.number))
    if outdated := sum(bool(result.outdated) for result in latest_results(study)):
        words = f"{counted(outdated, 'result')} used something that has since changed."
        yield Concern(words, "See the report's results", url("study_report"))
