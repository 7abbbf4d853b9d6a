from collections.abc import Hashable, Iterator
from typing import Self

from reviewapp.analyses.requests.base import Request
from reviewapp.analyses.requests.present import Present
from reviewapp.references.models import Adjudication


class RoundRequest(Request):
    kind = "rounds"

    round: int
    decisions: int

    @classmethod
    def of(cls, round_id: int) -> Self:
        # A decision matters only where it can tell whether a rule mended a value.
        decisions = Adjudication.objects.filter(item__case__round=round_id)
        return cls(round=round_id, decisions=decisions.exclude(item__correction=None).count())

    def changes(self, present: Present) -> Iterator[str]:
        if self != self.of(self.round):
            yield "The round has newer decisions on its disputed values."

    def question(self, present: Present) -> Hashable:
        return self.round
