"""A study in numbers, and what is out of date in it.

This takes seconds in a large study. So the overview fetches it once it has opened, and it is kept.
"""

from collections.abc import Iterator
from typing import NamedTuple

from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.outdated import latest_results
from reviewapp.datasets.certificates import certificates_in
from reviewapp.datasets.dataset import Dataset
from reviewapp.reviews.coverage import changes_since
from reviewapp.reviews.models import Round
from reviewapp.reviews.sampling import Sampling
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


class Certified(NamedTuple):
    """By the latest closed round that certifies an adopted run."""

    round_id: int
    words: str
    is_withheld: bool  # some field's, since a reviewer missed the planted values
    has_decided: bool  # some field, either way
    outdated: Concern | None

    @property
    def is_void(self) -> bool:
        return self.is_withheld or not self.has_decided


class Standing(NamedTuple):
    counts: dict[str, int]
    of_values: Concern | None
    of_sources: list[Concern]
    certified: Certified | None
    of_version: Concern | None
    of_results: Concern | None

    @property
    def concerns(self) -> list[Concern]:
        of_certificates = self.certified.outdated if self.certified else None
        each = self.of_values, *self.of_sources, of_certificates, self.of_version, self.of_results
        return [concern for concern in each if concern]


def standing_of(study: Study) -> Standing:
    """Only for someone who may read results and is not blinded."""

    def work() -> Standing:
        dataset = Dataset.current(study)
        return Standing(
            _counts(dataset),
            _of_values(dataset),
            list(_of_sources(dataset)),
            _certified(dataset),
            _of_version(dataset),
            _of_results(study),
        )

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


def _of_values(dataset: Dataset) -> Concern | None:
    if not (changes := Changes(dataset).in_short):
        return None
    url = _url(dataset.study, "dataset_changes")
    return Concern(f"{', '.join(changes)}.", "See what needs another look", url)


def _of_sources(dataset: Dataset) -> Iterator[Concern]:
    study = dataset.study
    if behind_the_rules(dataset):
        words = "The current clinical rules have not been applied to all values."
        yield Concern(words, "See the dataset", _url(study, "dataset"))
    for share in dataset.references:
        if share.source.round_id and share.source.has_newer_decisions:
            words = f"The round of “{share.source}” has newer decisions, which are not in it."
            yield Concern(words, "See the round", _url(study, "results", share.source.round_id))


def _certified(dataset: Dataset) -> Certified | None:
    from reviewapp.reviews.certificates import certificates_of  # NumPy is slow to import

    of_adopted = dataset.study.rounds.filter(run__in=[share.source for share in dataset.runs])
    closed = of_adopted.filter(is_practice=False).exclude(closed_at=None).order_by("-closed_at")
    if (round_ := next((one for one in closed if one.certifies), None)) is None:
        return None
    words = "The certificates do not cover the run as it is now."
    outdated = Concern(words, "See what they cover", _url(dataset.study, "results", round_.pk))
    certificates = list(certificates_of(actor=SYSTEM, round_=round_))
    return Certified(
        round_.pk,
        _in_words(round_, [one.decision.value for one in certificates]),
        any(one.is_withheld for one in certificates),
        any(one.decision.value != "undecided" for one in certificates),
        outdated if changes_since(round_) else None,
    )


def _in_words(round_: Round, decisions: list[str]) -> str:
    return (
        f"“{round_}” certified {decisions.count('certified')} of "
        f"{counted(len(decisions), 'field')} at {Sampling.of(round_).threshold * 100:g}%."
    )


def _of_version(dataset: Dataset) -> Concern | None:
    study = dataset.study
    version = study.dataset_versions.first()
    if version and version.withdrawn_at:
        words = f"{version} of the dataset was withdrawn when a case was erased."
        return Concern(words, "See the versions", _url(study, "versions"))
    if version and version.last_pinned != dataset.pinned:
        words = f"The dataset has been worked on since version {version.number} was frozen."
        return Concern(words, "See what changed", _url(study, "version_changes", version.number))
    if version and version.certificates != certificates_in(dataset).stored:
        words = f"The certificates have changed since version {version.number} was frozen."
        return Concern(words, "See the versions", _url(study, "versions"))
    return None


def _of_results(study: Study) -> Concern | None:
    if not (outdated := sum(bool(result.outdated) for result in latest_results(study))):
        return None
    words = f"{counted(outdated, 'result')} used something that has since changed."
    return Concern(words, "See the report's results", _url(study, "study_report"))


def _url(study: Study, page: str, *ids: int) -> str:
    return reverse(page, args=[study.pk, *ids])
