"""Who judges what next, in a round that certifies.

Two reviewers judge each value, whichever two reach it first, and a third their splits. Each field
is asked only as far down the order of cases as its rule seems to need, going by the verdicts so
far. So a reviewer who is ahead of the others neither waits for them nor works to no purpose.
Someone with nothing else to do also takes what a colleague holds, who may have gone away with it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from analytics.certification import Rule, Stop

PAIR = 2
# Of the values on which the pair agreed. So being the third to be asked does not prove a split.
THIRD_ANYWAY = 0.1


@dataclass(slots=True)
class Ballot:
    """One value of one field."""

    place: int  # of its case in the order
    has_third_anyway: bool = False
    # By seat: whether they agreed, or None until they have submitted it.
    votes: dict[int, bool | None] = field(default_factory=dict)
    # Whether it is right, if an earlier round has said so. Nobody is then asked.
    carried: bool | None = None

    @property
    def is_right(self) -> bool | None:
        """None until it is fully judged."""
        if self.carried is not None:
            return self.carried
        votes = list(self.votes.values())
        return True if votes.count(True) >= PAIR else False if votes.count(False) >= PAIR else None

    @property
    def wants_a_vote(self) -> bool:
        if self.carried is not None or len(self.votes) > PAIR:
            return False
        if len(self.votes) < PAIR:
            return True
        return None not in self.votes.values() and (self.is_right is None or self.has_third_anyway)

    @property
    def is_held_up(self) -> bool:
        """One of its pair has voted, and the other has it in hand."""
        return len(self.votes) == PAIR and list(self.votes.values()).count(None) == 1


class Course(NamedTuple):
    """One field's values, in the order of their cases."""

    rule: "Rule"
    ballots: Sequence[Ballot]

    @property
    def stop(self) -> "Stop":
        """On the unbroken run of fully judged values. Wrong ones take longer to finish."""
        return self.rule.follow(self._unbroken())

    @property
    def is_over(self) -> bool:
        stop = self.stop
        return stop.is_final or stop.reviewed == len(self.ballots)

    @property
    def needed(self) -> Sequence[Ballot]:
        """Those that are likely to matter."""
        if self.is_over:
            return []
        hopeful = self.rule.follow(ballot.is_right is False for ballot in self.ballots)
        return self.ballots[: hopeful.reviewed]

    def _unbroken(self) -> Iterator[bool]:
        for ballot in self.ballots:
            if ballot.is_right is None:
                return
            yield not ballot.is_right


def deal(courses: Mapping[str, Course], seats: Collection[int]) -> dict[int, dict[str, Ballot]]:
    """For each of these idle seats, the values of the first case that needs it. They are booked."""
    needed = [(key, ballot) for key, course in courses.items() for ballot in course.needed]
    hands = {}
    for seat in seats:
        unseen = [(key, ballot) for key, ballot in needed if seat not in ballot.votes]
        wanted = [(key, ballot) for key, ballot in unseen if ballot.wants_a_vote]
        if wanted := wanted or [(key, ballot) for key, ballot in unseen if ballot.is_held_up]:
            first = min(ballot.place for _, ballot in wanted)
            hands[seat] = {key: ballot for key, ballot in wanted if ballot.place == first}
            for ballot in hands[seat].values():
                ballot.votes[seat] = None
    return hands
