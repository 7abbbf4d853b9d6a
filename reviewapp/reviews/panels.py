"""Whom to propose for a panel. It says whose a marked seat is, so it is for coordinators only."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q
from django.utils.text import get_text_list

from reviewapp.access.models import User
from reviewapp.reviews.models import Plant, Round, Seat
from reviewapp.studies.models import Study
from reviewapp.studies.permissions import reviewers_of

USUAL_PANEL = 3


class Proposal(NamedTuple):
    panel: list[User]
    # Each reviewer who missed too many planted values when last tested, with that round.
    marked: dict[User, Round]

    @property
    def lacks_others(self) -> bool:
        return any(reviewer in self.marked for reviewer in self.panel)

    @property
    def words(self) -> str:
        if not self.marked:
            return ""
        names = get_text_list([str(reviewer) for reviewer in self.marked], "and")
        missed = f"{names} missed too many planted values when last tested"
        if not self.lacks_others:
            return f"{missed}, and so {'are' if len(self.marked) > 1 else 'is'} left out."
        return (
            f"{missed}, but the study has too few other reviewers for a panel of three. No "
            "certificate can rest on someone who misses them again. So add reviewers, or first "
            "go over with the panel how to check a value against the reports."
        )


def propose_panel(study: Study) -> Proposal:
    """The first three reviewers, of whom those who are marked come last."""
    marked = marked_among(reviewers := list(reviewers_of(study)), study)
    return Proposal(sorted(reviewers, key=lambda one: one in marked)[:USUAL_PANEL], marked)


def marked_among(people: Iterable[User], study: Study) -> dict[User, Round]:
    """Those who missed too many planted values when last tested, with that closed round."""
    judged = Plant.objects.filter(assignment__seat=OuterRef("pk"), is_caught__isnull=False)
    seats = Seat.objects.filter(
        Q(is_inattentive=True) | Exists(judged),
        round__study=study,
        round__is_practice=False,
        round__closed_at__isnull=False,
    )
    in_order = seats.select_related("round").order_by("round__closed_at")
    latest = {seat.reviewer_id: seat for seat in in_order}
    return {
        person: seat.round
        for person in people
        if (seat := latest.get(person.pk)) and seat.is_inattentive
    }
