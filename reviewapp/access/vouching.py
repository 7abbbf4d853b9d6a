"""Whoever makes a link can use it, so an account gets no more than its inviter could give.

That holds from both sides: a link is made only by someone who could give all that the account
has, and a later role that its maker could not give waits for an administrator.
"""

from reviewapp.access.actors import Actor, System
from reviewapp.access.models import User
from reviewapp.access.panels import would_unblind
from reviewapp.access.roles import Role


def roles_of(user: User, study_id: int) -> set[Role]:
    return {Role(row.role) for row in user.memberships.filter(study_id=study_id)}


def waiting_roles_of(user: User, study_id: int) -> set[Role]:
    return {Role(row.role) for row in user.waiting_roles.filter(study_id=study_id)}


def may_staff(user: User | None, study_ids: set[int]) -> bool:
    if user is None or not user.is_active:
        return False
    coordinated = {row.study_id for row in user.memberships.all() if row.role == Role.COORDINATOR}
    return user.is_superuser or study_ids <= coordinated


def may_be_given_roles(user: User, study_id: int) -> bool:
    return (
        user.is_vouched_for
        or may_staff(user.invited_by, {study_id})
        or may_staff(user, {study_id})  # they could take the role for themselves
    )


def may_invite(actor: Actor, user: User) -> bool:
    """May make or cancel the account's link. Once it has been used, only an administrator may."""
    if isinstance(actor, System):
        return True
    if actor.is_administrator:
        return actor != user and not would_unblind(actor, user)
    return user.is_invited and user.memberships.exists() and _could_give_all(actor, user)


def invited_on_trust(inviter: User) -> list[User]:
    """The accounts whose password the inviter may have chosen."""
    invited = User.objects.filter(invited_by=inviter, is_confirmed=False)
    return [person for person in invited if person.has_usable_password()]


def outgrew_inviter(user: User) -> bool:
    """Has what its inviter could not give today, as when the inviter has left."""
    return not (user.is_vouched_for or _could_give_all(user.invited_by, user))


def _could_give_all(coordinator: User | None, user: User) -> bool:
    studies = {row.study_id for row in user.memberships.all()}
    return not user.is_superuser and may_staff(coordinator, studies)
