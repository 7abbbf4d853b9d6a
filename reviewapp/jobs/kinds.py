"""What a kind of job must say of itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from django.db.models import Q, QuerySet

from reviewapp.jobs.claims import Claim
from reviewapp.jobs.models import Job

J = TypeVar("J", bound=Job)


class Line(NamedTuple):
    """Jobs in the order of their turns, and the slots that they can use."""

    jobs: QuerySet[Any]
    slots: Sequence[str]


class JobKind(ABC, Generic[J]):
    name: ClassVar[str]  # on the broker, and in "failed on this ..."
    rows: QuerySet[J]  # all of its table, as `do` wants a row loaded
    owed: ClassVar[Q]
    if_failed: ClassVar[dict[str, Any]]  # written to the row, beside its `problem`
    turn: ClassVar[Sequence[str]] = ("pk",)
    max_attempts: ClassVar[int] = 3

    @abstractmethod
    def do(self, job: J, claim: Claim) -> None:
        """Take it one stage on, and release the claim. It may be killed at any moment."""

    def fail(self, job: J, claim: Claim, problem: str) -> None:
        claim.release(problem=problem, **self.if_failed)

    def most_at_once(self) -> int:
        return 1

    def lines(self, in_slots: Sequence[J]) -> Iterable[Line]:
        """Who gets a free slot, the first line first."""
        return [Line(self.rows.filter(self.owed).order_by(*self.turn), [self.name])]
