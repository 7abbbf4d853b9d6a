"""What an administrator does to an account. None of it can leave the site without one."""

from django.core.exceptions import PermissionDenied
from django.db import transaction

from reviewapp.access.actors import Actor
from reviewapp.access.locks import lift_lock
from reviewapp.access.models import User
from reviewapp.access.operations import end_access, lock_accounts, save_valid
from reviewapp.access.panels import require_no_open_panel, require_still_blind
from reviewapp.access.vouching import invited_on_trust
from reviewapp.access.waiting import give_waiting_roles, withdraw_trust
from reviewapp.audit.log import record
from reviewapp.errors import Refused


def require_administrator(actor: Actor) -> None:
    if isinstance(actor, User) and not User.objects.administrators().contains(actor):
        raise PermissionDenied("Administrators manage accounts.")


def require_another_administrator(user: User) -> None:
    # Until it has been used, a hospital username may be mistyped.
    others = User.objects.administrators().exclude(pk=user.pk)
    others = others.exclude(uses_directory=True, last_login=None)
    if user.is_administrator and not any(other.has_a_way_in for other in others):
        raise Refused(
            f"{user} is the only administrator who can sign in. Make someone else one first."
        )


@transaction.atomic
def deactivate(*, actor: Actor, user: User) -> None:
    lock_accounts(user)
    require_administrator(actor)
    require_another_administrator(user)
    user.is_active = False
    user.save(update_fields=["is_active"])
    end_access(user)
    user.waiting_roles.exclude(given_by=None).delete()  # the rest are roles that it once had
    record(actor, "account.deactivate", account=user.username)
    _distrust(actor, user)


@transaction.atomic
def reactivate(*, actor: Actor, user: User) -> None:
    lock_accounts(user)
    require_administrator(actor)
    if user.is_active:
        return
    user.is_active = True
    user.save(update_fields=["is_active"])
    end_access(user)  # a restored backup can hold sessions and tokens of a deactivated account
    lift_lock(user)
    record(actor, "account.reactivate", account=user.username)
    give_waiting_roles(actor, user)


@transaction.atomic
def unlock(*, actor: Actor, user: User) -> None:
    require_administrator(actor)
    lift_lock(user)
    record(actor, "account.unlock", account=user.username)


@transaction.atomic
def sign_out_everywhere(*, actor: Actor, user: User) -> None:
    lock_accounts(user)
    require_administrator(actor)
    end_access(user)
    record(actor, "account.end_access", account=user.username)


@transaction.atomic
def make_administrator(*, actor: Actor, user: User) -> None:
    lock_accounts(user)
    require_administrator(actor)
    require_no_open_panel(actor)
    if not user.is_active:
        raise Refused(f"The account of {user} is deactivated. Reactivate it first.")
    if not user.is_vouched_for:
        raise Refused(
            f"Someone else may have the link or the password of {user}. Confirm them first, or "
            "give them a new link yourself."
        )
    user.is_superuser = True
    user.save(update_fields=["is_superuser"])
    record(actor, "account.make_administrator", account=user.username)


@transaction.atomic
def remove_administrator(*, actor: Actor, user: User) -> None:
    lock_accounts(user)
    require_administrator(actor)
    require_another_administrator(user)
    if not user.is_superuser:
        return
    user.is_superuser = False
    user.save(update_fields=["is_superuser"])
    record(actor, "account.remove_administrator", account=user.username)
    _distrust(actor, user)


def _distrust(actor: Actor, leaver: User) -> None:
    withdraw_trust(actor, leaver)
    # An administrator who hands over, or takes over, answers for the one who follows.
    if isinstance(actor, User) and actor != leaver:
        for person in invited_on_trust(leaver):
            if person.is_superuser and person != actor:
                remove_administrator(actor=actor, user=person)


@transaction.atomic
def rename(*, actor: Actor, user: User, username: str, name: str) -> None:
    lock_accounts(user)
    require_administrator(actor)
    earlier = user.username
    if user.uses_directory and username.casefold() != earlier.casefold():
        # To the directory, another username can be another person, or nobody.
        require_still_blind(actor, user)
        require_another_administrator(user)
        end_access(user)
    user.username, user.name = username, name
    save_valid(user)
    record(actor, "account.rename", account=user.username, earlier=earlier)


@transaction.atomic
def forget_subject(*, actor: Actor, user: User) -> None:
    """The next hospital account to sign in under this username becomes the account's own."""
    lock_accounts(user)
    require_administrator(actor)
    require_still_blind(actor, user)
    user.subject = ""
    user.save(update_fields=["subject"])
    end_access(user)
    record(actor, "account.forget_subject", account=user.username)
