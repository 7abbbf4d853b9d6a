"""Creating a study, publishing its schema and choosing its people."""

from collections.abc import Collection

from django.core.exceptions import PermissionDenied
from django.db import transaction

from extraction.schema import Schema, built_in_source, parse_schema
from extraction.schema.mistakes import SchemaError
from reviewapp.access.actors import Actor
from reviewapp.access.models import Invitation, User, WaitingRole
from reviewapp.access.operations import create_invited_account, lock_accounts
from reviewapp.access.roles import Permission, Role
from reviewapp.access.vouching import may_be_given_roles, roles_of, waiting_roles_of
from reviewapp.access.waiting import give_waiting_roles, withdraw_trust
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.names import new_name
from reviewapp.studies.models import Membership, SchemaVersion, Study
from reviewapp.studies.permissions import may_create_study, require
from reviewapp.studies.reserving import refuse_if_reserved


def lock(study: Study, *, overtakes: bool = True) -> None:
    """Make the changes to one study take turns, until the end of the transaction.

    A long write that is under way starts again, unless told that this change cannot concern it.
    """
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    if overtakes:
        refuse_if_reserved(study)
        study.shadows.update(batches=None)


def check_schema(source: str) -> Schema:
    try:
        return parse_schema(source)
    except SchemaError as error:
        raise Refused(str(error)) from None


@transaction.atomic
def create_study(
    *, actor: Actor, name: str, schema_source: str | None = None, is_synthetic: bool = False
) -> Study:
    if not may_create_study(actor):
        raise PermissionDenied("Administrators and coordinators create studies.")
    study = Study.objects.create(
        name=new_name(name, among=Study.objects.all()), is_synthetic=is_synthetic
    )
    if isinstance(actor, User):
        study.memberships.create(user=actor, role=Role.COORDINATOR)
    record(actor, "study.create", study.pk)
    source = built_in_source() if schema_source is None else schema_source
    publish_schema(actor=actor, study=study, source=source)
    return study


@transaction.atomic
def discard_if_unused(*, actor: Actor, study: Study) -> None:
    """For a study that was made for an import which then stored nothing."""
    require(actor, Permission.MANAGE, study)
    lock(study, overtakes=False)
    if not any(rows.exists() for rows in (study.cases, study.memberships, study.shadows)):
        record(actor, "study.discard", study.pk)
        study.delete()


@transaction.atomic
def publish_schema(*, actor: Actor, study: Study, source: str) -> SchemaVersion:
    """Make `source` the schema of new runs. Publishing the current one again changes nothing."""
    require(actor, Permission.MANAGE, study)
    lock(study)
    version = version_of(study, source)
    if not version.pk:
        version.save()
        record_publication(actor, version)
    return version


def version_of(study: Study, source: str) -> SchemaVersion:
    """The current one if that is its source, and otherwise the next, which is not saved yet."""
    schema = check_schema(source)
    current = study.schema_versions.exclude(number=None).order_by("number").last()
    if current and current.source == source:
        return current
    # Filing a term, say, is not held up by fields that an earlier release let through.
    if not current or current.schema.fields != schema.fields:
        from extraction.editing.publishing import check_fields  # it loads slowly

        try:
            check_fields(schema.fields)
        except SchemaError as error:
            raise Refused(str(error)) from None
    number = study.schema_versions.exclude(number=None).count() + 1
    return SchemaVersion(study=study, number=number, source=source)


def record_publication(actor: Actor, version: SchemaVersion) -> None:
    assert version.number
    record(actor, "schema.publish", version.study_id, version=version.number)


@transaction.atomic
def add_member(
    *,
    actor: Actor,
    study: Study,
    username: str,
    name: str = "",
    roles: Collection[Role],
    uses_directory: bool = False,
) -> User:
    """Give roles to the account with this username. With a name, a new account is invited."""
    lock_accounts()
    require(actor, Permission.STAFF, study)
    user = User.objects.filter(username__iexact=username).first()
    if user is None and not name:
        raise Refused(f"Nobody has the username {username}. To invite them, give their full name.")
    if user is None:
        user = create_invited_account(
            actor=actor, username=username, name=name, uses_directory=uses_directory
        )
    elif name and name.casefold() != user.name.casefold():
        # A second "jsmith" must not open the study's reports to the first.
        raise Refused(
            f"The username {username} belongs to {user}. To add that person, leave the name "
            "empty; for someone else, choose another username."
        )
    so_far = roles_of(user, study.pk) | waiting_roles_of(user, study.pk)
    set_roles(actor=actor, study=study, user=user, roles={*roles, *so_far})
    return user


@transaction.atomic
def set_roles(*, actor: Actor, study: Study, user: User, roles: Collection[Role]) -> None:
    """Give a person exactly these roles. With none, they leave the study.

    A new role waits for an administrator if it would be more than the person's inviter could give.
    """
    lock_accounts(user)
    require(actor, Permission.STAFF, study)
    lock(study)
    wanted, held = set(roles), roles_of(user, study.pk)
    if wanted - held and not user.is_active:
        raise Refused(f"The account of {user} is deactivated. An administrator can reactivate it.")
    coordinators = study.memberships.filter(role=Role.COORDINATOR, user__is_active=True)
    steps_down = Role.COORDINATOR in held - wanted and user.is_active
    successors = [str(row.user) for row in coordinators.exclude(user=user)]
    if steps_down and not successors:
        raise Refused(f"{user} is the only coordinator. Make someone else a coordinator first.")

    waiting = set() if may_be_given_roles(user, study.pk) else wanted - held
    study.memberships.filter(user=user).delete()
    Membership.objects.bulk_create(
        Membership(study=study, user=user, role=role) for role in sorted(wanted - waiting)
    )
    user.waiting_roles.filter(study_id=study.pk).delete()
    given_by = actor if isinstance(actor, User) else None
    WaitingRole.objects.bulk_create(
        WaitingRole(study_id=study.pk, user=user, role=role, given_by=given_by) for role in waiting
    )
    detail = {"roles": ",".join(sorted(wanted - waiting))}
    if waiting:
        detail["waiting"] = ",".join(sorted(waiting))
    record(actor, "member.set_roles", study.pk, account=user.username, **detail)

    if held and not (user.is_superuser or user.memberships.exists()):
        Invitation.objects.filter(user=user).delete()
    if Role.COORDINATOR in held - wanted:
        withdraw_trust(actor, user, study.pk)
    elif Role.COORDINATOR in wanted - held:
        give_waiting_roles(actor, user)
    if steps_down and not coordinators.exists():
        raise Refused(
            f"The study would have no coordinator, since {user} made the link of whoever follows. "
            f"Ask an administrator to confirm {' or '.join(successors)} first."
        )
