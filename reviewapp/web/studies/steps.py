"""The steps from reports to an exported dataset and its analyses, and which of them is next.

They ask only whether rows exist, so a larger study costs no more. `standing.py` does the counting,
and the steps are given again once that is in.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.timezone import localtime

from reviewapp.audit.models import Event
from reviewapp.datasets.adopting import newer_runs
from reviewapp.datasets.certificates import CERTIFIED, Certificates, FieldCertificate
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.models import Version
from reviewapp.datasets.obstacles import Obstacle
from reviewapp.reviews.coverage import WHAT_A_NEW_ROUND_ASKS
from reviewapp.reviews.models import Assignment, Item, Method, Outcome, Round, Verdict
from reviewapp.reviews.rounds import USUAL_PANEL
from reviewapp.reviews.sampling import Sampling
from reviewapp.runs.models import Run, RunCase
from reviewapp.studies.models import Study
from reviewapp.studies.permissions import reviewers_of
from reviewapp.web.datasets.remedies import remedy_for
from reviewapp.web.formatting import counted
from reviewapp.web.rounds.forms import reviewable_runs
from reviewapp.web.studies.stages import Stage
from reviewapp.web.studies.standing import Standing

SURVIVAL_KINDS = ("cox", "curves", "survival", "univariate")


@dataclass(frozen=True)
class Step:
    stage: Stage
    title: str
    summary: str
    is_optional: bool = False
    done: bool = False
    action: str = ""
    url: str = ""  # blank if it is too soon, or not this person's to take
    caution: str = ""

    def offering(self, action: str, url: str, summary: str = "") -> "Step":
        return replace(self, action=action, url=url, summary=summary or self.summary)

    def finished(self, action: str, url: str, summary: str = "") -> "Step":
        return replace(self.offering(action, url, summary), done=True)


_SAMPLE = Step(Stage.REVIEW, "Review a sample", "Each reviewer judges the same cases.")
_CERTIFY = Step(
    Stage.REVIEW,
    "Certify the fields",
    "The panel judges each field until its accuracy is shown to be high enough, or not.",
)
_TAKES_THREE = f"{_CERTIFY.summary} That takes three reviewers."


def _lapsed(outdated: Sequence[FieldCertificate]) -> str:
    first, *others = outdated
    more = f", like {counted(len(others), 'other')}" if others else ""
    return f"The certificate of {first.label} is out of date{more}."


def next_of(steps: Sequence[Step]) -> Step | None:
    """An optional step is passed over once the study has gone beyond it."""
    for place, step in enumerate(steps):
        gone_beyond = any(later.done and not later.is_optional for later in steps[place + 1 :])
        if not (step.done or (step.is_optional and gone_beyond)):
            return step
    return None


def after_skipping(step: Step | None, steps: Sequence[Step]) -> Step | None:
    """Where someone can go who does not want an optional step."""
    if step is None or not step.is_optional:
        return None
    following = next_of(steps[steps.index(step) + 1 :])
    return following if following and following.url else None


@dataclass(frozen=True)
class Course:
    """Only for someone who may read results and is not blinded."""

    study: Study
    manages: bool
    standing: Standing | None = None

    @cached_property
    def steps(self) -> list[Step]:
        return [
            self._upload(),
            self._extract(),
            *self._catch_up(),
            self._add_reviewers(),
            self._review(),
            self._settle(),
            *self._certify_later(),
            self._check(),
            self._freeze(),
            self._export(),
            self._analyse(),
            self._report(),
        ]

    def _upload(self) -> Step:
        step = Step(Stage.PREPARE, "Upload reports", "A table, or PDF, Word or text files.")
        if self.study.cases.exists():
            return step.finished("See the cases", self._url("cases"), "More can be added later.")
        return step.offering("Upload reports", self._managing("upload_reports"))

    def _extract(self) -> Step:
        step = Step(
            Stage.EXTRACT, "Extract the fields", "Each case is read by a local model, or by rules."
        )
        newer = list(newer_runs(self._dataset))
        runs = [share.source for share in reversed(self._dataset.runs)]
        if all(run.state == Run.State.CANCELLED for run in runs):
            if newer:
                summary = "Adopt a run, to give the dataset its values."
                return step.offering("Choose one", self._url("dataset"), summary)
            url = self._managing("new_run") if self.study.cases.exists() else ""
            return step.offering("Start a run", url)
        if len(newer) == 1:
            step = replace(step, caution=f"The newer run “{newer[0]}” is not adopted.")
        elif newer:
            others = counted(len(newer) - 1, "other newer run")
            step = replace(step, caution=f"“{newer[0]}” and {others} are not adopted.")
        for run in runs:
            if (
                run.state != Run.State.CANCELLED
                and run.cases.filter(status__in=RunCase.OWED).exists()
            ):
                url = self._url("run", run.pk)
                if run.state == Run.State.PAUSED:
                    return step.offering("See the run", url, f"“{run}” is paused.")
                return step.offering("Watch the run", url, f"“{run}” is reading the cases.")
        summary = f"The dataset has the values of “{runs[0]}”"
        summary += f" and {counted(len(runs) - 1, 'earlier run')}." if runs[1:] else "."
        if newer:
            return step.finished("See the dataset", self._url("dataset"), summary)
        return step.finished("See the run", self._url("run", runs[0].pk), summary)

    def _catch_up(self) -> Iterator[Step]:
        if changed := self.standing and self.standing.of_values:
            step = Step(Stage.EXTRACT, "Bring the values up to date", changed.words)
            yield step.offering(changed.action, changed.url)

    def _add_reviewers(self) -> Step:
        reviewers, url = reviewers_of(self.study).count(), self._managing("people")
        step = Step(Stage.REVIEW, "Add reviewers", f"{counted(reviewers, 'reviewer')}.")
        if reviewers >= USUAL_PANEL or self.study.rounds.exists():
            return step.finished("See the people", url)
        return step.offering("Add people", url, f"{step.summary} The usual panel is three.")

    def _review(self) -> Step:
        """The study's first round, which certifies unless someone has chosen a fixed sample."""
        # Once a round has counted, an open one that certifies belongs to a later step.
        for round_ in self._open_rounds:
            if not (round_.certifies and self._closed_rounds):
                return self._following(_CERTIFY if round_.certifies else _SAMPLE, round_)
        if self._must_certify_anew:
            return self._certify(_CERTIFY)
        if closed := self._reviewed:
            url, summary = self._url("results", closed.pk), self._outcome_of(closed)
            if closed.certifies:
                return _CERTIFY.finished("See the certificates", url, summary)
            return _SAMPLE.finished("See the results", url, summary)
        if reviewers_of(self.study).count() < USUAL_PANEL:
            summary = f"{_TAKES_THREE} Fewer can review a fixed sample."
            return _CERTIFY.offering("Draw a sample", self._drawing(), summary)
        summary = _CERTIFY.summary
        if self.study.rounds.exists():
            summary += " The rounds so far were for practice, or had too few verdicts."
        return _CERTIFY.offering("Start certifying", self._certifying(), summary)

    def _settle(self) -> Step:
        summary = "Settle the disputed values. The right answers then enter the dataset."
        step = Step(Stage.REVIEW, "Freeze the reference", summary)
        if (round_ := self._reviewed) is None:
            return step
        if reference := round_.references.filter(withdrawn_at=None).order_by("version").last():
            url = self._url("reference", reference.pk)
            return step.finished("See the reference", url, f"“{reference}” is frozen.")
        summary = f"Read the results of “{round_}”, settle its disputes, and freeze its answers."
        return step.offering("Finish the round", self._managing("results", round_.pk), summary)

    def _certify_later(self) -> Iterator[Step]:
        """After a fixed sample, or where the first certificates no longer serve."""
        if self._reviewed is None or self._must_certify_anew:
            return
        step = self._certify(replace(_CERTIFY, is_optional=True))
        if not self._reviewed.certifies:
            yield step
        elif not step.done:
            yield replace(step, title="Renew the certificates")

    def _certify(self, step: Step) -> Step:
        adopted = {share.source.pk for share in self._dataset.runs}
        for round_ in [*self._open_rounds, *self._closed_rounds]:
            if round_.certifies and round_.is_open:
                return self._following(step, round_)
            if round_.certifies and round_.run_id in adopted:
                return self._certified(step, round_)
        if reviewers_of(self.study).count() < USUAL_PANEL:
            return replace(step, summary=_TAKES_THREE)
        return step.offering("Start certifying", self._certifying())

    def _certified(self, step: Step, round_: Round) -> Step:
        if outdated := self._certificates.outdated:
            return self._renew(step, outdated, round_)
        summary = self._outcome_of(round_)
        if self._is_void(round_):
            return self._certify_again(step, round_.run_id, summary)
        url = self._url("results", round_.pk)
        if round_ != self._reviewed and not round_.references.exists():
            summary += " Its answers enter the dataset once they are settled and frozen."
            return step.offering("See the certificates", url, summary)
        return step.finished("See the certificates", url, summary)

    def _renew(self, step: Step, outdated: Sequence[FieldCertificate], round_: Round) -> Step:
        obstacles = self.standing.obstacles if self.standing else []
        stuck = {key for obstacle in obstacles for key in obstacle.keys}
        renewable = [one for one in outdated if one.field not in stuck]
        if not renewable:
            obstacle = obstacles[0]
            summary = _lapsed([one for one in outdated if one.field in obstacle.keys])
            return self._clear(step, obstacle, f"{summary} {obstacle.words}")
        first = renewable[0]
        run = self._dataset.givers.get(first.field, round_.run)
        summary = f"{_lapsed(renewable)} {first.reading} {WHAT_A_NEW_ROUND_ASKS}"
        return self._certify_again(step, run.pk, summary)

    def _clear(self, step: Step, obstacle: Obstacle, summary: str) -> Step:
        remedy = remedy_for(obstacle, self.study)
        is_theirs = self.manages or not remedy.takes_managing
        return step.offering(remedy.action, remedy.url if is_theirs else "", summary)

    def _certify_again(self, step: Step, run: int, summary: str) -> Step:
        url = self._certifying()
        return step.offering("Certify again", url and f"{url}&run={run}", summary)

    def _outcome_of(self, round_: Round) -> str:
        own = self._certificates.of(round_)
        words = self._tally_of(round_, own) if own else f"“{round_}” is closed."
        if round_.cannot_be_trusted or any(one.is_withheld for one in own):
            words += " Its panel missed too many planted values."
        return words

    def _tally_of(self, round_: Round, own: Sequence[FieldCertificate]) -> str:
        certified = [one for one in own if one.decision == CERTIFIED]
        words = (
            f"“{round_}” certified {len(certified)} of {counted(len(own), 'field')} at "
            f"{Sampling.of(round_).threshold * 100:g}%"
        )
        cases = self._certificates.cases
        covered = min((one.cohort or 0 for one in certified), default=cases)
        if covered < cases:
            words += f", in {covered:,} of the {cases:,} cases"
        if undecided := sum(not one.is_decided for one in own):
            words += f", and left {undecided} undecided"
        return f"{words}."

    def _is_void(self, round_: Round) -> bool:
        """It decided nothing, or its panel missed the planted values."""
        own = self._certificates.of(round_)
        is_idle = bool(own) and not any(one.is_decided for one in own)
        return is_idle or any(one.is_withheld for one in own)

    def _check(self) -> Step:
        summary = "People confirm or edit the values that are likeliest to be wrong."
        step = Step(Stage.DATASET, "Correct the values", summary, is_optional=True)
        url = self._url("checking") if self._dataset.shares else ""
        if self.study.allotments.filter(submitted_at=None).exists():
            return step.offering("Follow the checks", url, "Some values wait to be checked.")
        if self.study.allotments.exists():
            return step.finished("Check more", url, "All that was shared has been checked.")
        return step.offering("Check the riskiest", url)

    def _freeze(self) -> Step:
        summary = "A version keeps its values and has a hash, whatever changes later."
        step = Step(Stage.DATASET, "Freeze the dataset", summary)
        version = self._version
        if version and self._has_moved_on_from(version):
            step = replace(step, summary=f"There has been more work since {str(version).lower()}.")
        elif version:
            summary = (
                f"{version} was frozen on {date_format(localtime(version.frozen_at), 'j F Y')}."
            )
            return step.finished("See the versions", self._url("versions"), summary)
        url = self._managing("versions") if self._dataset.shares else ""
        return step.offering("Freeze a version", url)

    def _export(self) -> Step:
        summary = "For a spreadsheet, R, REDCap or FHIR, with the source of each value."
        step = Step(Stage.DATASET, "Export the dataset", summary)
        if (version := self._version) is None:
            return step
        url = self._url("version", version.number)
        if self._events("dataset.export").filter(detail__version=version.number).exists():
            return step.finished("Export it again", url, f"{version} has been downloaded.")
        return step.offering(f"Export version {version.number}", url)

    def _analyse(self) -> Step:
        summary = "With the patients' outcomes, see what the fields add to a model."
        step = Step(Stage.ANALYSE, "Analyse survival", summary, is_optional=True)
        if self.study.analyses.filter(kind__in=SURVIVAL_KINDS).exists():
            return step.finished("See the analyses", self._url("survival"))
        return step.offering(
            "Analyse survival", self._url("survival") if self._dataset.shares else ""
        )

    def _report(self) -> Step:
        step = Step(Stage.ANALYSE, "Write it up", "One file of the methods, tables and figures.")
        has_results = self._closed_rounds or self.study.analyses.exists()
        url = self._url("study_report") if has_results else ""
        if self._events("report.export").exists():
            return step.finished("Make it again", url, "The study report has been downloaded.")
        return step.offering("Make the report", url)

    def _following(self, step: Step, round_: Round) -> Step:
        url = self._url("round", round_.pk)
        held = Assignment.objects.filter(seat__round=round_, is_withdrawn=False)
        # A round that certifies deals at each submission, so it too is over when none is held.
        if held.filter(submitted_at=None).exists():
            return step.offering("Follow the round", url, f"“{round_}” is open.")
        action = "Close the round" if self.manages else "Follow the round"
        return step.offering(action, url, f"Every review of “{round_}” has been submitted.")

    def _has_moved_on_from(self, version: Version) -> bool:
        """Whether cases have been read again is known only from the standing."""
        if self.standing:
            return self.standing.of_version is not None
        then, now = Dataset.from_pinned(self.study, version.last_pinned), self._dataset
        if (then.shares, then.schema_version) != (now.shares, now.schema_version):
            return True
        return now.last_edit != then.last_edit

    def _drawing(self) -> str:
        can_draw = reviewers_of(self.study).exists() and reviewable_runs(self.study).exists()
        return self._managing("new_round") if can_draw else ""

    def _certifying(self) -> str:
        url = self._drawing() if reviewers_of(self.study).count() >= USUAL_PANEL else ""
        return url and f"{url}?method={Method.CERTIFYING}"

    def _url(self, page: str, *ids: int) -> str:
        return reverse(page, args=[self.study.pk, *ids])

    def _managing(self, page: str, *ids: int) -> str:
        return self._url(page, *ids) if self.manages else ""

    def _events(self, action: str) -> QuerySet[Event]:
        return Event.objects.filter(study_id=self.study.pk, action=action)

    @cached_property
    def _dataset(self) -> Dataset:
        return Dataset.current(self.study)

    @property
    def _certificates(self) -> Certificates:
        return self.standing.certificates if self.standing else Certificates([], [])

    @cached_property
    def _version(self) -> Version | None:
        latest = self.study.dataset_versions.first()
        return None if latest is None or latest.withdrawn_at else latest

    @cached_property
    def _open_rounds(self) -> list[Round]:
        return list(self.study.rounds.filter(closed_at=None))

    @cached_property
    def _reviewed(self) -> Round | None:
        """A fixed sample if there is one, since certifying then has a later step of its own."""
        return min(self._closed_rounds, key=lambda round_: round_.certifies, default=None)

    @cached_property
    def _must_certify_anew(self) -> bool:
        return self._reviewed is not None and self._is_void(self._reviewed)

    @cached_property
    def _closed_rounds(self) -> list[Round]:
        """Those that count for something, the last to close first."""
        given = Verdict.objects.filter(assignment__seat__round=OuterRef("pk")).exclude(agrees=None)
        given = given.exclude(item__outcome=Outcome.SPARE)
        carried = Item.objects.filter(case__round=OuterRef("pk")).exclude(carried_from=None)
        closed = self.study.rounds.filter(is_practice=False).exclude(closed_at=None)
        return list(closed.filter(Exists(given) | Exists(carried)).order_by("-closed_at"))
