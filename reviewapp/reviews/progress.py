"""How far a panel has got. Nothing here says which way a verdict went."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from django.db.models import Case, Count, F, Q, QuerySet, Sum, When

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.reviews.dealing import courses_of
from reviewapp.reviews.judgements import of_round
from reviewapp.reviews.models import Assignment, Item, Round, Seat, Verdict
from reviewapp.reviews.visibility import is_blinded, waiting_seats_of
from reviewapp.runs.keeping import DECISIONS, kept
from reviewapp.studies.permissions import require, reviewers_of


@dataclass(frozen=True)
class SeatProgress:
    seat: Seat
    total: int
    submitted: int
    # The median over submitted cases; None where it is unknown, or not the actor's to know.
    seconds_per_case: float | None
    is_invited: bool
    has_lost_role: bool
    waits_for_role: bool

    @property
    def left(self) -> int:
        return self.total - self.submitted

    @property
    def can_be_replaced(self) -> bool:
        """In a round that certifies, more may come to someone who has nothing left."""
        return not self.seat.replaced_at and (self.left > 0 or self.seat.round.certifies)


@dataclass(frozen=True)
class Shortfall:
    """What is missing if the round closes as it is."""

    verdicts: int
    missing: int
    values: int
    # Values with too few verdicts for a majority, even if they all go the same way.
    short_of_majority: int


@dataclass(frozen=True)
class PanelProgress:
    seats: list[SeatProgress]
    # None for someone who is blinded: as it fell, it would show how long a peer dwelt on a value.
    shortfall: Shortfall | None
    # As `fields_left_in` gives them. None for someone who is blinded.
    fields_left: tuple[int, int] | None = None

    @property
    def total(self) -> int:
        return sum(seat.total for seat in self.seats)

    @property
    def submitted(self) -> int:
        return sum(seat.submitted for seat in self.seats)

    @property
    def left(self) -> int:
        return self.total - self.submitted

    @property
    def is_unfinished(self) -> bool:
        """Once every field is decided, a case that someone still holds no longer matters."""
        return bool(self.fields_left[0] if self.fields_left else self.left)


def panel_progress(*, actor: Actor, round_: Round) -> PanelProgress:
    seats = seats_progress(actor=actor, round_=round_)
    if is_blinded(actor, round_.study) or (round_.certifies and not round_.is_open):
        return PanelProgress(seats, None)
    if round_.certifies:
        return PanelProgress(seats, None, fields_left_in(round_))
    return PanelProgress(seats, _shortfall(round_))


def fields_left_in(round_: Round) -> tuple[int, int]:
    """Of an open round that certifies: the fields that are still being asked, and all its fields.

    It asks nobody's permission, so show it to nobody who is blinded.
    """

    def count() -> tuple[int, int]:
        courses = courses_of(round_).values()
        return sum(not course.is_over for course in courses), len(courses)

    also = ("case.submit", *DECISIONS)
    return kept(round_.study_id, ("fields left", round_.pk), count, also=also)


def seats_progress(*, actor: Actor, round_: Round) -> list[SeatProgress]:
    require(actor, Permission.READ, round_.study)
    blinded = is_blinded(actor, round_.study)
    reviewers = set(reviewers_of(round_.study))
    work = defaultdict(list)
    assignments = Assignment.objects.filter(seat__round=round_, is_withdrawn=False).order_by()
    if_submitted = Case(When(submitted_at=None, then=None), default="seconds")
    for seat_id, seconds in assignments.values_list("seat", if_submitted):
        work[seat_id].append(seconds)

    seats = []
    for seat in round_.seats.select_related("reviewer", "replaces"):
        seconds = [spent for spent in work[seat.pk] if spent is not None]
        is_timed = any(seconds) and (seat.reviewer == actor or not blinded)
        awaited = seat.reviewer if round_.is_open and len(seconds) < len(work[seat.pk]) else None
        roleless = awaited if awaited not in reviewers else None
        seats.append(
            SeatProgress(
                seat,
                total=len(work[seat.pk]),
                submitted=len(seconds),
                seconds_per_case=median(seconds) if is_timed else None,
                is_invited=awaited is not None and awaited.is_invited,
                has_lost_role=roleless is not None,
                waits_for_role=roleless is not None and seat in waiting_seats_of(roleless),
            )
        )
    return seats


def _shortfall(round_: Round) -> Shortfall:
    verdicts = Verdict.objects.filter(assignment__is_withdrawn=False)
    if not round_.is_open:
        own = verdicts.filter(item__case__round=round_)
        return kept(round_.study_id, ("shortfall", round_.pk), lambda: _counted(own))
    # A submitted case has all its verdicts, and one that was never opened has none. So only those
    # of the few cases that someone has begun need be read.
    sizes = kept(round_.study_id, ("sizes", round_.pk), lambda: _values_asked(round_))
    by_case = (
        Assignment.objects.filter(seat__round=round_, is_withdrawn=False)
        .values_list("case")
        .annotate(Count("pk"), Count("active_at"), Count("submitted_at"))
    )
    begun, rest = [], Counter[tuple[int, int]]()
    for case, asked, opened, submitted in by_case:
        if opened > submitted:
            begun.append(case)
        else:
            rest[asked, asked - submitted] += sizes.get(case, 0)
    read = _counted(verdicts.filter(item__case__in=begun))
    return Shortfall(
        read.verdicts + sum(asked * values for (asked, _), values in rest.items()),
        read.missing + sum(blank * values for (_, blank), values in rest.items()),
        read.values + rest.total(),
        read.short_of_majority
        + sum(values for (asked, blank), values in rest.items() if asked <= 2 * blank),
    )


def _values_asked(round_: Round) -> Counter[int]:
    """By sampled case. Counted apart, the items are in an index and the carried ones in another."""
    items = round_.cases.values_list("pk").annotate(Count("items"))
    carried = Item.objects.filter(of_round(round_), carried_from__gt=0)
    return Counter(dict(items)) - Counter(carried.values_list("case", flat=True))


def _counted(verdicts: QuerySet[Verdict]) -> Shortfall:
    by_item = verdicts.values("item").annotate(
        asked=Count("pk"), blank=Count("pk", filter=Q(agrees=None))
    )
    return Shortfall(
        **by_item.aggregate(
            verdicts=Sum("asked", default=0),
            missing=Sum("blank", default=0),
            values=Count("asked"),
            short_of_majority=Count("asked", filter=Q(asked__lte=2 * F("blank"))),
        )
    )
