"""A study in numbers, and what is out of date in it.

This takes seconds in a large study. So the overview fetches it once it has opened, and it is kept.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.urls import reverse

from reviewapp.analyses.outdated import latest_results
from reviewapp.datasets.certificates import Certificates, certificates_in
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.disputes import disputed_in, ready_to_freeze
from reviewapp.datasets.obstacles import Obstacle, obstacles_in
from reviewapp.datasets.standing import Departure, departure_from
from reviewapp.reviews.models import Round
from reviewapp.reviews.progress import fields_left_in
from reviewapp.runs.keeping import DECISIONS, EDITS, kept
from reviewapp.studies.models import Report, Study
from reviewapp.web.datasets.changes import Changes
from reviewapp.web.datasets.sources import behind_the_rules
from reviewapp.web.formatting import counted
from reviewapp.web.studies.wording import named, why_renew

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


class Weakness(NamedTuple):
    """The fields that were shown to be below their threshold. It holds up no step."""

    names: str
    keys: list[str]


class Standing(NamedTuple):
    counts: dict[str, int]
    certificates: Certificates
    obstacles: list[Obstacle]  # that keep certificates from being renewed
    weakness: Weakness | None
    disputed: dict[Round, int]
    ready_to_freeze: list[Round]
    of_values: Concern | None
    needs_extraction: bool  # or else that concern is only of values that people gave
    of_sources: list[Concern]
    of_certificates: Concern | None
    of_version: Concern | None
    of_results: Concern | None
    # Open rounds that have decided every field, though someone may still hold a case.
    ready_to_close: Sequence[Round] = ()

    @property
    def concerns(self) -> list[Concern]:
        of_dataset = self.of_values, *self.of_sources, self.of_certificates
        return [concern for concern in (*of_dataset, self.of_version, self.of_results) if concern]


def standing_of(study: Study) -> Standing:
    """Only for someone who may read results and is not blinded."""

    def work() -> Standing:
        dataset = Dataset.current(study)
        certificates, changes = certificates_in(dataset), Changes(dataset)
        return Standing(
            _counts(dataset),
            certificates,
            obstacles_in(dataset, [one.field for one in certificates.renewable]),
            _weakness(certificates),
            disputed_in(dataset),
            ready_to_freeze(study),
            _of_values(changes),
            bool(changes.to_extract),
            list(_of_sources(dataset)),
            _of_certificates(study, certificates),
            _of_version(dataset, certificates),
            _of_results(study),
        )

    also = (*EDITS, *DECISIONS, *_OF_RESULTS)
    standing = kept(study.pk, "standing", work, runs=study.runs.all(), also=also)
    # These are kept apart, so that a reviewer's submission does not outdate all the rest.
    certifying = [round_ for round_ in study.rounds.filter(closed_at=None) if round_.certifies]
    decided = [round_ for round_ in certifying if not fields_left_in(round_)[0]]
    return standing._replace(ready_to_close=decided)


def _counts(dataset: Dataset) -> dict[str, int]:
    reports = Report.objects.filter(case__study=dataset.study, is_current=True)
    return {
        "Cases": dataset.count_cases(),
        "Reports": reports.count(),
        "Fields": len(dataset.fields),
        "Edits": dataset.edits.count(),
    }


def _weakness(certificates: Certificates) -> Weakness | None:
    below = certificates.inaccurate
    return Weakness(named(below), [one.field for one in below]) if below else None


def _of_values(changes: Changes) -> Concern | None:
    if not (in_short := changes.in_short):
        return None
    url = _url(changes.dataset.study, "dataset_changes")
    return Concern(f"{', '.join(in_short)}.", "See what needs another look", url)


def _of_sources(dataset: Dataset) -> Iterator[Concern]:
    study = dataset.study
    if behind_the_rules(dataset):
        words = "The current clinical rules have not been applied to all values."
        yield Concern(words, "See the dataset", _url(study, "dataset"))
    for share in dataset.references:
        if share.source.round_id and share.source.has_newer_decisions:
            words = f"The round of “{share.source}” has newer decisions, which are not in it."
            yield Concern(words, "See the round", _url(study, "results", share.source.round_id))


def _of_certificates(study: Study, certificates: Certificates) -> Concern | None:
    if not (words := why_renew(certificates.outdated)):
        return None
    return Concern(words, "See why", f"{_url(study, 'versions')}#certificates")


def _of_version(dataset: Dataset, certificates: Certificates) -> Concern | None:
    study = dataset.study
    version = study.dataset_versions.first()
    if not version or not (departure := departure_from(version, dataset, certificates)):
        return None
    words = departure.in_words(version)
    if departure is Departure.WORK:
        return Concern(words, "See what changed", _url(study, "version_changes", version.number))
    return Concern(words, "See the versions", _url(study, "versions"))


def _of_results(study: Study) -> Concern | None:
    if not (outdated := sum(bool(result.outdated) for result in latest_results(study))):
        return None
    words = f"{counted(outdated, 'result')} used something that has since changed."
    return Concern(words, "See the report's results", _url(study, "study_report"))


def _url(study: Study, page: str, *ids: int) -> str:
    return reverse(page, args=[study.pk, *ids])
