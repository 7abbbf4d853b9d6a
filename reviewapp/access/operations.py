"""Accounts. Nobody chooses a password for someone else, and there is no default one."""

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils.crypto import constant_time_compare, salted_hmac

from reviewapp.access.actors import Actor
from reviewapp.access.locks import lift_lock
from reviewapp.access.models import Invitation, User
from reviewapp.audit.log import record
from reviewapp.errors import Refused


def needs_first_administrator() -> bool:
    return not User.objects.exists()


def setup_code() -> str:
    """Printed by `serve`, so that only whoever started the server can claim it."""
    return salted_hmac("first administrator", "", algorithm="sha256").hexdigest()[:16]


@transaction.atomic
def create_first_administrator(*, code: str, username: str, name: str, password: str) -> User:
    if not needs_first_administrator():
        raise PermissionDenied("This installation already has an administrator.")
    if not constant_time_compare(code.strip(), setup_code()):
        raise Refused("That is not the setup code. It was printed when the server started.")
    user = User(username=username, name=name, is_superuser=True)
    user.set_password(password)
    save_valid(user)
    record(user, "account.first_administrator")
    return user


def create_invited_account(*, actor: Actor, username: str, name: str, uses_directory: bool) -> User:
    """A step of inviting someone, which checks the permission."""
    user = User(username=username, name=name, uses_directory=uses_directory)
    user.set_unusable_password()
    save_valid(user)
    record(actor, "account.invite", account=user.username)
    return user


@transaction.atomic
def set_password(*, actor: Actor, user: User, password: str) -> None:
    if isinstance(actor, User) and actor != user:
        raise PermissionDenied("People choose their own passwords.")
    session_as_asked = user.get_session_auth_hash()
    lock_accounts(user)
    if isinstance(actor, User) and user.get_session_auth_hash() != session_as_asked:
        raise PermissionDenied("You have been signed out. Sign in again.")
    if user.uses_directory:
        raise PermissionDenied("Your password is the hospital's, and is changed there.")
    user.set_password(password)
    user.save(update_fields=["password"])
    end_access(user)
    lift_lock(user)
    record(actor, "account.set_password", account=user.username)


def lock_accounts(*users: User) -> None:
    """Make changes to accounts and roles take turns, and read these as they now stand.

    Their rules span several accounts, so all wait on one row: the oldest, which is never deleted.
    """
    User.objects.select_for_update(no_key=True).order_by("pk").first()
    for user in users:
        user.refresh_from_db()


def end_access(user: User) -> None:
    """End every session and token of the account, its link, and the links that it made."""
    user.session_generation += 1
    user.save(update_fields=["session_generation"])
    user.tokens.all().delete()
    Invitation.objects.filter(user=user).delete()
    Invitation.objects.filter(user__invited_by=user).delete()


def save_valid(user: User) -> None:
    try:
        user.full_clean()
    except ValidationError as error:
        raise Refused(error.messages[0]) from None
    user.save()
