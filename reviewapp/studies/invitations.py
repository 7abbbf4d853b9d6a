"""An account's link, with which a person chooses a password. `vouching` says who may make one."""

import secrets
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from reviewapp.access.actors import SYSTEM, Actor
from reviewapp.access.administration import (
    make_administrator,
    reactivate,
    require_administrator,
    require_another_administrator,
)
from reviewapp.access.locks import lift_lock
from reviewapp.access.models import Invitation, User
from reviewapp.access.operations import (
    create_invited_account,
    end_access,
    lock_accounts,
    set_password,
)
from reviewapp.access.panels import require_still_blind
from reviewapp.access.tokens import digest_of
from reviewapp.access.vouching import invited_on_trust, may_invite
from reviewapp.access.waiting import give_waiting_roles, hold_roles
from reviewapp.audit.log import record
from reviewapp.errors import Refused

LIFETIME = timedelta(days=7)


@transaction.atomic
def invite(*, actor: Actor, user: User, sent_to: str = "") -> str:
    """Gives the secret of a new link. Every earlier way into the account ends."""
    lock_accounts(user)
    _require_inviter(actor, user)
    if not user.is_active:
        raise Refused(f"The account of {user} is deactivated. An administrator can reactivate it.")
    if user.uses_directory:
        raise Refused(f"{user} signs in with a hospital account, and needs no link.")
    _take_back(actor, user)
    if isinstance(actor, User):
        user.invited_by, user.is_confirmed = actor, False
        user.save(update_fields=["invited_by", "is_confirmed"])
    secret = secrets.token_urlsafe(32)
    Invitation.objects.create(
        user=user, digest=digest_of(secret), expires_at=timezone.now() + LIFETIME, sent_to=sent_to
    )
    record(actor, "invitation.make", account=user.username)
    give_waiting_roles(actor, user)
    return secret


@transaction.atomic
def cancel_invitation(*, actor: Actor, user: User) -> None:
    lock_accounts(user)
    _require_inviter(actor, user)
    if not Invitation.objects.filter(user=user).delete()[0]:
        raise Refused(f"{user} has no link to cancel.")
    record(actor, "invitation.cancel", account=user.username)


def invited_by_link(secret: str) -> User | None:
    """The account that this link opens, if it still does."""
    user = User.objects.filter(invitation__digest=digest_of(secret), is_active=True).first()
    if user and user.live_invitation and may_invite(user.invited_by or SYSTEM, user):
        return user
    return None


@transaction.atomic
def accept_invitation(*, secret: str, password: str) -> User:
    lock_accounts()
    if not (user := invited_by_link(secret)):
        raise Refused("This link no longer works.")
    set_password(actor=user, user=user, password=password)
    return user


@transaction.atomic
def confirm(*, actor: Actor, user: User) -> None:
    """The administrator has heard from the person that they used the link themselves."""
    lock_accounts(user)
    require_administrator(actor)
    if actor == user:
        raise Refused("Another administrator has to confirm you.")
    if not user.has_usable_password():
        raise Refused(f"{user} has not chosen a password. Give them a new link yourself.")
    user.is_confirmed = True
    user.save(update_fields=["is_confirmed"])
    record(actor, "account.confirm", account=user.username)
    give_waiting_roles(actor, user)


@transaction.atomic
def set_sign_in(*, actor: Actor, user: User, uses_directory: bool) -> None:
    """Move an account to the hospital's directory, or away from it, after which it needs a link."""
    lock_accounts(user)
    require_administrator(actor)
    if user.uses_directory == uses_directory:
        return
    require_still_blind(actor, user)
    require_another_administrator(user)
    _take_back(actor, user)
    user.uses_directory, user.subject = uses_directory, ""
    user.save(update_fields=["uses_directory", "subject"])
    by = "directory" if uses_directory else "password"
    record(actor, "account.set_sign_in", account=user.username, by=by)
    give_waiting_roles(actor, user)


@transaction.atomic
def add_administrator(
    *, actor: Actor, username: str, name: str, uses_directory: bool = False
) -> User:
    """A new account that is in no study."""
    require_administrator(actor)
    user = create_invited_account(
        actor=actor, username=username, name=name, uses_directory=uses_directory
    )
    make_administrator(actor=actor, user=user)
    return user


@transaction.atomic
def restore_administrator(*, username: str, name: str = "") -> tuple[User, str]:
    """For whoever has the shell: an active, unlocked administrator, and the secret of a link."""
    lock_accounts()
    user = User.objects.filter(username__iexact=username).first()
    if user is None and not name:
        known = User.objects.filter(is_superuser=True).values_list("username", flat=True)
        raise Refused(
            f"Nobody has the username {username}. Administrators: {', '.join(known) or 'none'}. "
            "For a new account, give a full name with --name."
        )
    user = user or add_administrator(actor=SYSTEM, username=username, name=name)
    reactivate(actor=SYSTEM, user=user)
    user.uses_directory, user.subject = False, ""  # the directory may be what keeps them out
    user.save(update_fields=["uses_directory", "subject"])
    secret = invite(actor=SYSTEM, user=user)
    if not user.is_superuser:
        make_administrator(actor=SYSTEM, user=user)
    return user, secret


def _require_inviter(actor: Actor, user: User) -> None:
    if isinstance(actor, User):
        actor.refresh_from_db(fields=["is_active", "is_superuser"])
    require_still_blind(actor, user)
    if not may_invite(actor, user):
        raise PermissionDenied(
            f"You cannot make or cancel a link for {user}. Ask an administrator."
        )


def _take_back(actor: Actor, user: User) -> None:
    """End the password and all that came of it, so that nobody can get into the account."""
    was_vouched_for = user.is_vouched_for
    end_access(user)
    if not was_vouched_for:
        # The links that this account made may have been made, and used, by its inviter.
        for person in invited_on_trust(user):
            person.invited_by = None
            person.save(update_fields=["invited_by"])
            hold_roles(actor, person)
    user.set_unusable_password()
    user.invited_by, user.is_confirmed = None, True
    user.save(update_fields=["password", "invited_by", "is_confirmed"])
    lift_lock(user)
