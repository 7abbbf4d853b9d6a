"""A study in numbers, and what is out of date in it.

This takes seconds in a large study. So the overview fetches it once it has opened, and it is kept.
"""

from collections.abc import Iterator
from typing import NamedTuple

from django.urls import reverse

from reviewapp.analyses.outdated import latest_results
from reviewapp.datasets.dataset import Dataset
from reviewapp.runs.keeping import DECISIONS, EDITS, kept
from reviewapp.studies.models import Report, Study
from reviewapp.web.datasets.changes import Changes
from reviewapp.web.datasets.sources import behind_the_rules
from reviewapp.web.formatting import counted

# Those that can outdate a result, or replace one that is.
_OF_RESULTS = (
    "analysis.request",
    "analysis.remove",
    "filter.save",
    "filter.change",
    "filter.forget",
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

    def work() -> Standing:
        dataset = Dataset.current(study)
        return Standing(_counts(dataset), list(_concerns(dataset)))

    also = (*EDITS, *DECISIONS, *_OF_RESULTS)
    return kept(study.pk, "standing", work, runs=study.runs.all(), also=also)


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
