"""Who may get in, kept outside the database so that no restore gives back what was taken away.

Accounts and studies go by the moment when they were made. A name can pass to someone else, and
after a restore so can a primary key. Each entry has the time of its last change, and a restore
takes whichever is later, the entry or the backup.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic, TypeVar

from django.conf import settings
from django.db.models import Max, Q
from django.utils import timezone
from pydantic import BaseModel, ValidationError

from reviewapp import data_directory
from reviewapp.access.models import User, WaitingRole
from reviewapp.audit.models import Event
from reviewapp.files.saving import save
from reviewapp.studies.models import Membership, Study
from reviewapp.upkeep import gate

State = TypeVar("State")


class Account(BaseModel):
    username: str
    name: str
    is_active: bool
    is_superuser: bool
    password: str  # its hash
    uses_directory: bool
    subject: str
    is_confirmed: bool
    inviter: str | None


class Staff(BaseModel):
    """A study's, as pairs of an account and a role."""

    roles: set[tuple[str, str]] = set()
    waiting: set[tuple[str, str]] = set()


class Entry(BaseModel, Generic[State]):
    state: State
    since: datetime


class Roster(BaseModel):
    """It keeps what a restore took from the database, since a later backup can bring it back."""

    accounts: dict[str, Entry[Account]] = {}
    studies: dict[str, Entry[Staff]] = {}


def roster_file() -> Path:
    return Path(settings.DATA_DIR, "accounts.json")


@data_directory.locked("accounts")
def bring_up_to_date(as_of: datetime | None = None) -> None:
    stored, users, studies = _stored(), _users(), _studies()
    accounts, staff = _accounts(users), _staff(users, studies)
    if gate.is_closed():  # asked after the reading, in case a backup was loaded during it
        return
    as_of = as_of or (timezone.now() if stored.accounts else _last_recorded_change())
    roster = stored.model_copy(deep=True)
    for key, account in accounts.items():
        _enter(roster.accounts, key, Entry[Account](state=account, since=as_of))
    for key, people in staff.items():
        if earlier := stored.studies.get(key):
            people.roles |= {pair for pair in earlier.state.roles if pair[0] not in users}
            people.waiting |= {pair for pair in earlier.state.waiting if pair[0] not in users}
        _enter(roster.studies, key, Entry[Staff](state=people, since=as_of))
    if roster != stored:
        save(roster_file(), roster.model_dump_json().encode())


def carry_over(made_at: datetime) -> bool:
    """Put each change since then into a restored database. Gives whether all accounts are known."""
    roster, users = _stored(), _users()
    _carry_accounts(_changed_since(made_at, roster.accounts), users)
    staff = _changed_since(made_at, roster.studies)
    for key, study_id in _studies().items():
        if key in staff:
            _carry_staff(staff[key], study_id, users)
    return users.keys() <= roster.accounts.keys()


def _carry_accounts(accounts: Mapping[str, Account], users: Mapping[str, User]) -> None:
    changed = {key: user for key, user in users.items() if key in accounts}
    taken = {user.username.lower() for key, user in users.items() if key not in changed}
    for key, user in changed.items():  # two people may have swapped usernames
        User.objects.filter(pk=user.pk).update(username=key)
    for key, user in changed.items():
        fields = accounts[key].model_dump()
        fields["invited_by"] = users.get(fields.pop("inviter"))
        if fields["username"].lower() in taken:  # given out again after an earlier restore
            fields["username"] += f".{user.pk}"
        taken.add(fields["username"].lower())
        User.objects.filter(pk=user.pk).update(**fields)


def _carry_staff(staff: Staff, study_id: int, users: Mapping[str, User]) -> None:
    for held in Membership.objects.filter(study_id=study_id):
        if (_key(held.user.pk, held.user.date_joined), held.role) in staff.waiting:
            held.user.waiting_roles.get_or_create(study_id=study_id, role=held.role)
        held.delete()
    Membership.objects.bulk_create(
        Membership(study_id=study_id, user=users[key], role=role)
        for key, role in sorted(staff.roles)
        if key in users
    )
    for waiting in WaitingRole.objects.filter(study_id=study_id):
        if (_key(waiting.user.pk, waiting.user.date_joined), waiting.role) not in staff.waiting:
            waiting.delete()


def _changed_since(moment: datetime, entries: Mapping[str, Entry[State]]) -> dict[str, State]:
    return {key: entry.state for key, entry in entries.items() if entry.since > moment}


def _enter(entries: dict[str, Entry[State]], key: str, entry: Entry[State]) -> None:
    if earlier := entries.get(key):
        if earlier.state == entry.state:
            return
        entry.since = max(entry.since, earlier.since)
    entries[key] = entry


def _stored() -> Roster:
    try:
        return Roster.model_validate_json(roster_file().read_bytes())
    except (FileNotFoundError, ValidationError):  # it is made again from the database
        return Roster()


def _last_recorded_change() -> datetime:
    """For a first roster, which must not pass a database's old state off as news."""
    changes = Event.objects.filter(
        Q(action__startswith="account.") | Q(action__startswith="member.")
    ).exclude(action__in=["account.sign_in", "account.sign_in_refused", "account.sign_out"])
    return changes.aggregate(last=Max("at"))["last"] or timezone.now()


def _key(pk: int, made_at: datetime) -> str:
    return f"{pk} {made_at.astimezone(UTC).isoformat()}"


def _users() -> dict[str, User]:
    return {_key(user.pk, user.date_joined): user for user in User.objects.order_by("pk")}


def _studies() -> dict[str, int]:
    return {_key(pk, made_at): pk for pk, made_at in Study.objects.values_list("pk", "created_at")}


def _accounts(users: Mapping[str, User]) -> dict[str, Account]:
    keys: dict[int | None, str] = {user.pk: key for key, user in users.items()}
    own = Account.model_fields.keys() - {"inviter"}
    return {
        key: Account(
            inviter=keys.get(user.invited_by_id), **{field: getattr(user, field) for field in own}
        )
        for key, user in users.items()
    }


def _staff(users: Mapping[str, User], studies: Mapping[str, int]) -> dict[str, Staff]:
    keys = {user.pk: key for key, user in users.items()}
    staff = {study_id: Staff() for study_id in studies.values()}
    known = {"study_id__in": staff, "user__in": keys}
    columns = ("study_id", "user", "role")
    for study_id, user, role in Membership.objects.filter(**known).values_list(*columns):
        staff[study_id].roles.add((keys[user], role))
    for study_id, user, role in WaitingRole.objects.filter(**known).values_list(*columns):
        staff[study_id].waiting.add((keys[user], role))
    return {key: staff[study_id] for key, study_id in studies.items()}
