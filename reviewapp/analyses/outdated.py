"""Whether a stored result still stands. Pages, lists, the API, commands and the report ask here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from reviewapp.analyses.findings import WARNING
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import Present
from reviewapp.studies.models import Study

EMPTIED = "A case that this read has been erased, and these tables and figures with it."
ON_INACCURATE = "Errors that nobody has corrected may distort this result."
MOST_SAID = 5


def why_outdated(analysis: Analysis, present: Present | None = None) -> list[str]:
    """Empty if it is current."""
    if analysis.is_emptied:
        return [EMPTIED]
    return _shortened(analysis.request.changes(present or Present(analysis.study)))


@dataclass(frozen=True)
class Result:
    """An analysis with what must be said of it today."""

    analysis: Analysis
    present: Present

    @cached_property
    def outdated(self) -> list[str]:
        return why_outdated(self.analysis, self.present)

    @cached_property
    def unfinished(self) -> list[str]:
        """Its runs that have cases left, whether they are at work, paused or cancelled."""
        runs = map(self.present.progress, self.analysis.request.runs_used(self.present))
        return _shortened(
            f"The run “{progress.run}” has read only {progress.finished:,} of its "
            f"{progress.total:,} cases."
            for progress in runs
            if progress.left
        )

    @cached_property
    def warnings(self) -> list[str]:
        """The gravest reasons to doubt it. A round can add one long after it was computed."""
        said = " ".join(self.analysis.request.inaccuracies(self.present))
        inaccurate = [f"{said} {ON_INACCURATE}"] if said else []
        stored = (note for note in self.analysis.notes if note.startswith(WARNING))
        return [*inaccurate, *(note.removeprefix(WARNING) for note in stored)]

    @property
    def remarks(self) -> list[str]:
        """The rest of its notes."""
        return [note for note in self.analysis.notes if not note.startswith(WARNING)]

    @property
    def notes(self) -> list[str]:
        """Both, for plain text."""
        return [*(WARNING + warning for warning in self.warnings), *self.remarks]

    @cached_property
    def sources(self) -> list[str]:
        """Where its values came from, and anything newer that has not been let into them."""
        return self.analysis.request.sources_in_words(self.present)

    @cached_property
    def details(self) -> str:
        seed = f" Seed {self.analysis.seed}." if self.analysis.seed else ""
        return self.analysis.request.details(self.present) + seed

    @cached_property
    def methods(self) -> list[str]:
        return [*self.analysis.methods, *self.analysis.request.methods(self.present)]

    @property
    def state(self) -> str:
        if self.outdated:
            return "out of date"
        if self.analysis.stage == Analysis.Stage.FAILED:
            return "failed"
        if self.analysis.stage == Analysis.Stage.COMPUTING:  # its figures may wait until asked for
            return "under way"
        return "unfinished" if self.unfinished else "current"

    @property
    def why(self) -> str:
        """Of its state."""
        return " ".join([*self.outdated, *self.unfinished]) or self.analysis.problem

    @property
    def question(self) -> object:
        analysis = self.analysis
        asked = analysis.request.question(self.present)
        return analysis.kind, asked, analysis.as_published, analysis.seed


def as_result(analysis: Analysis) -> Result:
    return Result(analysis, Present(analysis.study))


def as_results(study: Study, analyses: Iterable[Analysis]) -> list[Result]:
    present = Present(study)
    return [Result(analysis, present) for analysis in analyses]


def latest_results(study: Study) -> list[Result]:
    """The best answer to each question that was asked."""
    answers: dict[object, list[Result]] = {}
    for result in as_results(study, study.analyses.defer("cases").order_by("pk")):
        answers.setdefault(result.question, []).append(result)
    return list(filter(None, map(best_of, answers.values())))


def best_of(answers: Iterable[Result]) -> Result | None:
    """Of one question: the newest that is current, or else the newest. A failure comes last."""
    newest_first = sorted(answers, key=lambda result: -result.analysis.pk)
    usable = [
        result
        for result in newest_first
        if result.analysis.stage != Analysis.Stage.FAILED or result.analysis.is_emptied
    ]
    current = (result for result in usable if not result.outdated)
    return next(chain(current, usable, newest_first), None)


def _shortened(sentences: Iterator[str]) -> list[str]:
    """An experiment can have hundreds of runs, all with the same news."""
    said = list(dict.fromkeys(sentences))
    if len(said) <= MOST_SAID:
        return said
    return [*said[: MOST_SAID - 1], f"There are {len(said) - MOST_SAID + 1:,} more such reasons."]
