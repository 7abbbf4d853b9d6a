"""Steps that keep an account within what its inviter can give, as the inviter's rights change.

Nothing says who used a link. So a role that the inviter can no longer give waits, just as a new
one would, until an administrator has confirmed the person.
"""

from reviewapp.access.actors import Actor
from reviewapp.access.models import Invitation, User, WaitingRole
from reviewapp.access.vouching import (
    invited_on_trust,
    may_be_given_roles,
    may_invite,
    may_staff,
)
from reviewapp.audit.log import record


def withdraw_trust(actor: Actor, inviter: User, study_id: int | None = None) -> None:
    """The inviter has lost a right, in one study or in all. End what rested on it."""
    for invitation in Invitation.objects.filter(user__invited_by=inviter):
        if not may_invite(inviter, invitation.user):
            invitation.delete()
    for waiting in WaitingRole.objects.filter(given_by=inviter):
        if not may_staff(inviter, {waiting.study_id}):
            waiting.delete()
    for person in invited_on_trust(inviter):
        hold_roles(actor, person, study_id)


def hold_roles(actor: Actor, user: User, study_id: int | None = None) -> None:
    """Make those roles wait that the account's inviter cannot give."""
    beyond = [
        membership
        for membership in user.memberships.all()
        if study_id in (None, membership.study_id)
        and not may_staff(user.invited_by, {membership.study_id})
    ]
    for membership in beyond:
        user.waiting_roles.get_or_create(study_id=membership.study_id, role=membership.role)
        membership.delete()
        record(
            actor, "member.hold", membership.study_id, account=user.username, role=membership.role
        )
    if beyond:
        withdraw_trust(actor, user, study_id)


def give_waiting_roles(actor: Actor, user: User) -> None:
    """Give what no longer has to wait, to the person and then to those whom they invited."""
    _give(actor, user)
    for person in User.objects.filter(invited_by=user):
        if _give(actor, person):
            give_waiting_roles(actor, person)


def _give(actor: Actor, user: User) -> bool:
    due = [row for row in user.waiting_roles.all() if may_be_given_roles(user, row.study_id)]
    for waiting in due:
        user.memberships.get_or_create(study_id=waiting.study_id, role=waiting.role)
        waiting.delete()
        record(actor, "member.admit", waiting.study_id, account=user.username, role=waiting.role)
    return bool(due)
