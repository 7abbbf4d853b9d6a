from collections.abc import Hashable, Iterator
from typing import Self

from reviewapp.analyses.requests.base import Request
from reviewapp.analyses.requests.present import Present
from reviewapp.cohorts.pins import RunPin
from reviewapp.references.adjudication import decisions_on
from reviewapp.reviews.models import Round
from reviewapp.reviews.sampling import Coverage
from reviewapp.runs.changed import changed_cases
from reviewapp.runs.keeping import DECISIONS, kept


class RoundRequest(Request):
    kind = "rounds"

    round: int
    decisions: int
    # A certificate speaks of all the run's cases, and not only of those that were judged.
    run: RunPin | None = None
    changed_cases: int = 0

    @classmethod
    def of(cls, round_: Round) -> Self:
        count = decisions_on(round_).count
        decisions = kept(round_.study_id, ("decisions", round_.pk), count, also=DECISIONS)
        if not round_.certifies:
            return cls(round=round_.pk, decisions=decisions)
        run = round_.study.runs.get(pk=round_.run_id)
        changed = len(changed_cases(run))
        return cls(round=round_.pk, decisions=decisions, run=RunPin.of(run), changed_cases=changed)

    def changes(self, present: Present) -> Iterator[str]:
        round_ = present.study.rounds.get(pk=self.round)
        now = self.of(round_)
        if self.decisions != now.decisions:
            yield "The round has newer decisions on its disputed values."
        if self.run:
            keys = Coverage.model_validate(round_.coverage).cases_by_field
            yield from present.run_changes(self.run, keys)
        if self.changed_cases != now.changed_cases:
            yield "The reports of some of the run's cases have changed."

    def question(self, present: Present) -> Hashable:
        return self.round
