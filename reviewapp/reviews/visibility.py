"""Blinding: what a member of an open round's panel may see, whatever other roles they hold.

They see their own queue and verdicts. The study's runs name the model, and its closed rounds hold
their peers' verdicts on what may be the same values, so both are shut until the round closes.
Someone who was replaced stays blinded: their verdicts still count, and they can talk to the rest.
"""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from reviewapp.access.actors import Actor
from reviewapp.access.models import User
from reviewapp.access.roles import Permission, Role
from reviewapp.errors import Refused
from reviewapp.reviews.models import Assignment, Round, Seat
from reviewapp.studies.models import Study
from reviewapp.studies.permissions import require


def is_blinded(actor: Actor, study: Study) -> bool:
    if not isinstance(actor, User):
        return False
    return actor.seats.filter(round__study=study, round__closed_at=None).exists()


def require_unblinded(actor: Actor, study: Study) -> None:
    if is_blinded(actor, study):
        raise PermissionDenied(
            "You are on the panel of an open round. To keep your verdicts independent, this "
            "study's runs and results are closed to you until that round closes."
        )


def require_off_panel(actor: Actor, permission: Permission, study: Study) -> None:
    """Guards what takes a role, and is shut to an open round's panel as well."""
    require(actor, permission, study)
    require_unblinded(actor, study)


def require_results(actor: Actor, round_: Round) -> None:
    """Guards every reading of verdicts other than a reviewer's own."""
    require_off_panel(actor, Permission.READ, round_.study)
    if round_.is_open:
        raise Refused(f"“{round_}” is still open. Its verdicts stay sealed until it is closed.")


def require_figures(actor: Actor, round_: Round) -> None:
    require_results(actor, round_)
    if round_.is_practice:
        raise Refused(f"“{round_}” was for practice, so it has no figures and no reference.")


def require_feedback(user: User, seat: Seat) -> None:
    """Guards a panel's sight of its own practice round."""
    if not (seat.round.is_practice and seats_of(user).filter(pk=seat.pk).exists()):
        raise PermissionDenied("Only the panel of a practice round sees each other's verdicts.")
    if seat.round.is_open:
        raise PermissionDenied("The panel's verdicts are shown once the practice round is closed.")
    if is_blinded(user, seat.round.study):
        raise PermissionDenied(
            "You are on the panel of an open round. To keep your verdicts independent, those of "
            "the practice round are closed to you until that round closes."
        )


def seats_of(user: User) -> QuerySet[Seat]:
    """Their own seats, in the studies where they are still a reviewer, unless replaced."""
    reviewing = user.memberships.filter(role=Role.REVIEWER).values("study")
    return user.seats.filter(round__study__in=reviewing, replaced_at=None)


def lost_seats_of(user: User) -> QuerySet[Seat]:
    """Those that they can no longer work in, in the studies that they still belong to."""
    within = user.seats.filter(round__study__in=user.memberships.values("study"))
    return within.exclude(pk__in=seats_of(user))


def waiting_seats_of(user: User) -> QuerySet[Seat]:
    """Those that are theirs again once an administrator has confirmed them."""
    waiting = user.waiting_roles.filter(role=Role.REVIEWER, user__is_active=True)
    return user.seats.filter(round__study__in=waiting.values("study_id"), replaced_at=None)


def assignments_of(user: User) -> QuerySet[Assignment]:
    return Assignment.objects.filter(seat__in=seats_of(user))
