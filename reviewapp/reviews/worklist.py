"""Where a reviewer stands in their queue, and which case comes next."""

from dataclasses import dataclass
from functools import partial

from django.db.models import Count, Exists, F, Func, IntegerField, OuterRef, Q, QuerySet

from reviewapp.access.models import User
from reviewapp.reviews.models import Assignment, Seat, Verdict
from reviewapp.reviews.visibility import lost_seats_of, seats_of
from reviewapp.studies.models import Study


@dataclass(frozen=True)
class Standing:
    total: int
    submitted: int
    put_aside: int


def queues_of(user: User, study: Study | None = None) -> QuerySet[Seat]:
    """The seats to tell someone of, each with its `total` of cases and those `submitted`.

    Those are their seats in open rounds, even if they were replaced, and in closed practice rounds
    whose comparison they may see. Outside its study, a later round takes a comparison's place.
    """
    in_the_study = user.seats.filter(round__study=OuterRef("round__study"))
    hidden_by = Q(round__closed_at=None)
    if not study:
        hidden_by |= Q(round__gt=OuterRef("round"))
    held, is_open = Q(pk__in=seats_of(user)), Q(round__closed_at=None)
    replaced = Q(pk__in=lost_seats_of(user).exclude(replaced_at=None))
    compares = Q(round__is_practice=True) & ~Exists(in_the_study.filter(hidden_by))
    seats = user.seats.filter(round__study=study) if study else user.seats.all()
    return (
        seats.filter((is_open & (held | replaced)) | (held & compares))
        .select_related("round__study")
        .annotate(total=Count("assignments"), submitted=Count("assignments__submitted_at"))
        .order_by(F("submitted") - F("total"), "pk")  # most waiting first
    )


def standing_of(seat: Seat) -> Standing:
    return Standing(
        **seat.assignments.aggregate(
            total=Count("pk"),
            submitted=Count("submitted_at"),
            put_aside=Count("pk", filter=Q(is_put_aside=True)),
        )
    )


def reach_of(seat: Seat) -> dict[str, int]:
    """Of a round that certifies: the cases that the seat has `had`, and the `most` that it can get.

    That limit was set before any verdict. A forecast would tell how the others are judging.
    """
    had = seat.assignments.aggregate(had=Count("case", distinct=True))
    return had | {"most": seat.round.cases.count()}


def cases_of(seat: Seat) -> QuerySet[Assignment]:
    """In the reviewer's own order, each with its count of `values` and of those `judged`."""
    # As subqueries, they are counted only for the page that is shown.
    verdicts = Verdict.objects.filter(assignment=OuterRef("pk"))
    count = partial(Func, function="COUNT", output_field=IntegerField())
    return (
        seat.assignments.select_related("case__run_case__case")
        .annotate(values=verdicts.values(n=count("pk")), judged=verdicts.values(n=count("agrees")))
        .order_by("position")
    )


def case_to_resume(seat: Seat) -> Assignment | None:
    """The one that was open last, or else the first. Those put aside wait until the end."""
    latest = F("active_at").desc(nulls_last=True)
    waiting = seat.assignments.filter(submitted_at=None)
    return waiting.order_by("is_put_aside", latest, "position").first()


def case_after(assignment: Assignment) -> Assignment | None:
    """The next that is neither submitted nor put aside, going round to the start."""
    waiting = assignment.seat.assignments.filter(submitted_at=None, is_put_aside=False)
    return waiting.filter(position__gt=assignment.position).first() or waiting.first()
