"""The overview's steps from adding reviewers to frozen answers and certificates that hold."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from django.db.models import Exists, OuterRef

from reviewapp.datasets.certificates import Certificates
from reviewapp.datasets.obstacles import Obstacle
from reviewapp.reviews.coverage import WHAT_A_NEW_ROUND_ASKS
from reviewapp.reviews.models import Assignment, Item, Method, Outcome, Round, Verdict
from reviewapp.reviews.panels import USUAL_PANEL
from reviewapp.studies.permissions import reviewers_of
from reviewapp.web.datasets.remedies import remedy_for
from reviewapp.web.formatting import counted
from reviewapp.web.rounds.forms import reviewable_runs
from reviewapp.web.studies.stages import Stage
from reviewapp.web.studies.steps import Guide, Step
from reviewapp.web.studies.wording import tally_of, why_renew

_SAMPLE = Step(Stage.REVIEW, "Review a sample", "Each reviewer judges the same cases.")
_CERTIFY = Step(
    Stage.REVIEW,
    "Certify the fields",
    "The panel judges each field until its accuracy is shown to be high enough, or not.",
)
_TAKES_THREE = f"{_CERTIFY.summary} That takes three reviewers."


class ReviewStage(Guide):
    @property
    def steps(self) -> list[Step]:
        return [self._add_reviewers(), self._review(), self._settle(), *self._certify_later()]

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
            if not (round_.certifies and self.closed_rounds):
                return self._following(_CERTIFY if round_.certifies else _SAMPLE, round_)
        if self._must_certify_anew:
            return self._certify(_CERTIFY)
        if closed := self._reviewed:
            summary = self._outcome_of(closed)
            if closed.certifies:
                return _CERTIFY.finished("See the certificates", self._listing(closed), summary)
            return _SAMPLE.finished("See the results", self._url("results", closed.pk), summary)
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
        for disputing, values in self.standing.disputed.items() if self.standing else ():
            why = (
                f"The dataset still has {counted(values, 'value')} that the panel of "
                f"“{disputing}” disputed."
            )
            return self._finish(step, disputing, why)
        if (round_ := self._reviewed) is None:
            return step
        if reference := round_.references.filter(withdrawn_at=None).order_by("version").last():
            url = self._url("reference", reference.pk)
            return step.finished("See the reference", url, f"“{reference}” is frozen.")
        return self._finish(step, round_, f"Read the results of “{round_}”.")

    def _finish(self, step: Step, round_: Round, opening: str) -> Step:
        url = self._managing("results", round_.pk)
        if self.standing and round_ in self.standing.ready_to_freeze:
            left = (
                "Every value is settled. Freeze the reference, and its answers enter the dataset."
            )
            return step.offering("Freeze the reference", url, f"{opening} {left}")
        left = "Settle its disputes, and then freeze the reference."
        return step.offering("Finish the round", url, f"{opening} {left}")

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
        adopted = {share.source.pk for share in self.dataset.runs}
        for round_ in [*self._open_rounds, *self.closed_rounds]:
            if round_.certifies and round_.is_open:
                return self._following(step, round_)
            if round_.certifies and round_.run_id in adopted:
                return self._certified(step, round_)
        if reviewers_of(self.study).count() < USUAL_PANEL:
            return replace(step, summary=_TAKES_THREE)
        return step.offering("Start certifying", self._certifying())

    def _certified(self, step: Step, round_: Round) -> Step:
        if self._certificates.outdated:
            return self._renew(step, round_)
        summary = self._outcome_of(round_)
        if self._is_void(round_):
            return self._certify_again(step, round_.run_id, summary)
        if round_ != self._reviewed and not round_.references.exists():
            summary += f" The answers of “{round_}” enter the dataset with its reference."
            return step.offering("See the certificates", self._url("results", round_.pk), summary)
        if self._certificates.renewable:
            return self._renew(step, round_)
        return step.finished("See the certificates", self._listing(round_), summary)

    def _renew(self, step: Step, round_: Round) -> Step:
        step, wanting = replace(step, is_pressing=True), self._certificates.renewable
        obstacles = self.standing.obstacles if self.standing else []
        stuck = {key for obstacle in obstacles for key in obstacle.keys}
        if not (renewable := [one for one in wanting if one.field not in stuck]):
            obstacle = obstacles[0]
            summary = why_renew([one for one in wanting if one.field in obstacle.keys])
            return self._clear(step, obstacle, f"{summary} {obstacle.words}")
        run = self.dataset.givers.get(renewable[0].field, round_.run)
        summary = f"{why_renew(renewable, with_cause=True)} {WHAT_A_NEW_ROUND_ASKS}"
        return self._certify_again(step, run.pk, summary)

    def _clear(self, step: Step, obstacle: Obstacle, summary: str) -> Step:
        remedy = remedy_for(obstacle, self.study)
        is_theirs = self.manages or not remedy.takes_managing
        return step.offering(remedy.action, remedy.url if is_theirs else "", summary)

    def _certify_again(self, step: Step, run: int, summary: str) -> Step:
        url = self._certifying()
        return step.offering("Certify again", url and f"{url}&run={run}", summary)

    def _outcome_of(self, round_: Round) -> str:
        """Of all the dataset's certificates, since no one round need have given them."""
        certificates = self._certificates
        has_tally = round_.certifies and certificates.tried
        words = tally_of(certificates) if has_tally else f"“{round_}” is closed."
        if round_.cannot_be_trusted or any(one.is_withheld for one in certificates.of(round_)):
            words += f" The panel of “{round_}” missed too many planted values."
        return words

    def _listing(self, round_: Round) -> str:
        """The page that has all the dataset's certificates."""
        if len(self._certificates.of(round_)) == len(self._certificates.tried):
            return self._url("results", round_.pk)
        return f"{self._url('versions')}#certificates"

    def _is_void(self, round_: Round) -> bool:
        """It left no field of the dataset decided, or its panel missed the planted values."""
        own = self._certificates.of(round_)
        is_idle = bool(own) and not any(one.is_decided for one in self._certificates.tried)
        return is_idle or any(one.is_withheld for one in own)

    def _following(self, step: Step, round_: Round) -> Step:
        url = self._url("round", round_.pk)
        held = Assignment.objects.filter(seat__round=round_, is_withdrawn=False)
        if self.standing and round_ in self.standing.ready_to_close:
            summary = f"No field of “{round_}” needs more verdicts."
        elif held.filter(submitted_at=None).exists():
            step = replace(step, is_pressing=True)
            return step.offering("Follow the round", url, f"“{round_}” is open.")
        else:
            summary = f"Every review of “{round_}” has been submitted."
        step = replace(step, is_optional=False)  # the panel's work counts only once it is closed
        action = "Close the round" if self.manages else "Follow the round"
        return step.offering(action, url, summary)

    def _drawing(self) -> str:
        can_draw = reviewers_of(self.study).exists() and reviewable_runs(self.study).exists()
        return self._managing("new_round") if can_draw else ""

    def _certifying(self) -> str:
        url = self._drawing() if reviewers_of(self.study).count() >= USUAL_PANEL else ""
        return url and f"{url}?method={Method.CERTIFYING}"

    @property
    def _certificates(self) -> Certificates:
        return self.standing.certificates if self.standing else Certificates([], [])

    @cached_property
    def _open_rounds(self) -> list[Round]:
        return list(self.study.rounds.filter(closed_at=None))

    @cached_property
    def _reviewed(self) -> Round | None:
        """A fixed sample if there is one, since certifying then has a later step of its own."""
        return min(self.closed_rounds, key=lambda round_: round_.certifies, default=None)

    @cached_property
    def _must_certify_anew(self) -> bool:
        return self._reviewed is not None and self._is_void(self._reviewed)

    @cached_property
    def closed_rounds(self) -> list[Round]:
        """Those that count for something, the last to close first."""
        given = Verdict.objects.filter(assignment__seat__round=OuterRef("pk")).exclude(agrees=None)
        given = given.exclude(item__outcome=Outcome.SPARE)
        carried = Item.objects.filter(case__round=OuterRef("pk")).exclude(carried_from=None)
        closed = self.study.rounds.filter(is_practice=False).exclude(closed_at=None)
        return list(closed.filter(Exists(given) | Exists(carried)).order_by("-closed_at"))
