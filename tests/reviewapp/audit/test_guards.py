import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.audit.log import record_reading
from reviewapp.audit.models import Event, Subject

CHANGES = [
    "UPDATE audit_event SET actor = 'someone else'",
    "DELETE FROM audit_event",
    "UPDATE audit_subject SET case_id = 8",
    "DELETE FROM audit_subject",
]
OWN_CHANGES = {
    "sqlite": "REPLACE INTO audit_subject SELECT id, 8, event_id FROM audit_subject",
    "postgresql": "TRUNCATE audit_event CASCADE",
}


def assert_guarded():
    record_reading(SYSTEM, "case.read", 1, [7])
    for change in [*CHANGES, OWN_CHANGES[connection.vendor]]:
        refused = pytest.raises(IntegrityError, match="only ever added to")
        with refused, transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(change)
    assert Subject.objects.get(event__action="case.read").case_id == 7


@pytest.mark.django_db(transaction=True)
def test_the_database_itself_refuses_to_change_the_record():
    assert_guarded()


@pytest.mark.django_db
def test_so_does_the_product():
    record_reading(SYSTEM, "case.read", 1, [7])
    for change in (Event.objects.all().delete, Event.objects.first().delete, Event.objects.update):
        with pytest.raises(TypeError, match="only ever added to"):
            change()


@pytest.mark.django_db(transaction=True)
def test_an_upgrade_finds_the_accounts_of_old_entries_and_leaves_the_rebuilt_table_guarded():
    call_command("migrate", "audit", "0001", verbosity=0, backup=False)
    state = MigrationExecutor(connection).loader.project_state(("audit", "0001_initial"))
    old = state.apps.get_model("audit", "Event").objects

    def joined(first_name, name_now):
        user = User.objects.create_user(name_now)
        old.create(actor="(system)", action="account.invite", detail={"account": first_name})
        return user.pk

    def read_as(username):
        old.create(actor=username, action="case.read")

    def renamed_to(username):
        detail = {"account": username, "fields": "Username"}
        old.create(actor="(system)", action="account.change", detail=detail)

    married, heir = joined("smith", "jones"), joined("smith2", "smith")
    for username in ("smith", "smith2"):
        read_as(username)
    for username in ("between", "jones", "smith"):
        renamed_to(username)
        read_as(username)

    call_command("migrate", verbosity=0, backup=False)
    readings = Event.objects.filter(action="case.read").order_by("pk")
    assert [event.account_id for event in readings] == [married, heir, None, married, heir]
    assert_guarded()
