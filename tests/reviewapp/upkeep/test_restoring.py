import shutil

import pytest
from django.core.management import CommandError
from django.db import DatabaseError, connection, transaction
from django.test import Client

from reviewapp.access import administration
from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.access.operations import set_password
from reviewapp.access.tokens import create_token, holder_of
from reviewapp.audit.models import Event
from reviewapp.privacy.erasure import erase_case
from reviewapp.studies.invitations import confirm, invite
from reviewapp.studies.long_writes import publish
from reviewapp.studies.models import Case
from reviewapp.studies.operations import set_roles
from reviewapp.upkeep import health, restoring
from tests import factories
from tests.commands import command


@pytest.fixture
def study():
    return factories.study(cases=2, name="s")


@pytest.fixture
def back_up(tmp_path):
    def back_up(name="backup.zip"):
        command("backup", tmp_path / name)
        return tmp_path / name

    return back_up


def now(user):
    return User.objects.get(pk=user.pk)


def rename(user, username):
    administration.rename(actor=SYSTEM, user=user, username=username, name=user.name)


def roles():
    return set(User.objects.values_list("pk", "memberships__role"))


@pytest.mark.slow
def test_a_leaver_who_was_renamed_stays_out_and_their_namesake_stays_in(study, back_up):
    leaver, other = factories.member(study, "analyst"), factories.member(study, "analyst")
    backup, first, second = back_up(), leaver.username, other.username
    rename(leaver, "spare")
    rename(other, first)
    rename(leaver, second)
    administration.deactivate(actor=SYSTEM, user=leaver)
    for _ in range(2):
        assert "Warning" not in command("restore", backup)[1]
        assert set(User.objects.values_list("pk", "username", "is_active")) == {
            (leaver.pk, second, False),
            (other.pk, first, True),
        }


def test_health_knows_of_the_backup_that_was_restored(study, back_up, monkeypatch):
    monkeypatch.setattr(health, "hosts", list)

    def finding():
        return next(one for one in health.examine() if one.part == "Backup")

    command("restore", back_up())
    assert (finding().state, "was restored on" in finding().detail) == ("good", True)
    back_up("later.zip")
    assert finding().detail.startswith("Last on")


def test_a_restore_revives_no_role_right_password_token_or_session(study, back_up):
    ann, bob, cy = (factories.member(study, "analyst", "reviewer") for _ in range(3))
    for user in (ann, bob):
        administration.make_administrator(actor=SYSTEM, user=user)
    token = create_token(actor=cy, name="script")
    (browser := Client()).force_login(ann)
    backup = back_up()
    set_roles(actor=SYSTEM, study=study, user=ann, roles=["reviewer"])
    administration.remove_administrator(actor=SYSTEM, user=ann)
    set_password(actor=SYSTEM, user=bob, password="another three words")
    invite(actor=SYSTEM, user=cy)
    before = roles()

    command("restore", backup)
    assert (roles(), now(ann).is_superuser) == (before, False)
    assert now(ann).check_password(factories.PASSWORD)
    assert now(bob).check_password("another three words")
    assert not now(cy).has_usable_password()
    assert (holder_of(token), browser.get("/").status_code) == (None, 302)
    with pytest.raises(DatabaseError, match="only ever added to"), transaction.atomic():
        connection.cursor().execute("UPDATE audit_event SET actor = 'nobody'")


@pytest.mark.slow
def test_going_back_and_forth_between_backups_loses_no_role_and_forgets_no_leaver(study, back_up):
    factories.member(study, "coordinator")
    older = back_up("older.zip")
    leaver, stayer = factories.member(study, "analyst"), factories.member(study, "reviewer")
    newer, before = back_up("newer.zip"), roles()
    administration.deactivate(actor=SYSTEM, user=leaver)
    command("restore", older)
    factories.member(study, "analyst")  # who is given the leaver's primary key
    command("restore", newer)
    assert (roles(), now(leaver).is_active, now(stayer).is_active) == (before, False, True)


@pytest.mark.slow
def test_a_rehearsal_on_a_new_machine_does_not_overrule_a_later_backup(study, back_up, settings):
    leaver = factories.member(study, "analyst")
    rehearsal = back_up("rehearsal.zip")
    administration.deactivate(actor=SYSTEM, user=leaver)
    final = back_up("final.zip")
    move_to_a_new_machine(settings)
    command("restore", rehearsal)
    assert now(leaver).is_active
    assert "Any such patient is back" in command("restore", final)[1]
    assert not now(leaver).is_active


def move_to_a_new_machine(settings):
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM django_migrations")  # so that the database counts as new
    settings.DATA_DIR = settings.DATA_DIR.with_name("new")
    settings.DATA_DIR.mkdir()


@pytest.mark.parametrize("copied", [[], ["erasures"], ["erasures", "accounts.json"]])
def test_a_restore_into_a_new_folder_says_what_it_cannot_know(
    study, back_up, data, settings, copied
):
    leaver, backup = factories.member(study, "analyst"), back_up()
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C1"))
    administration.deactivate(actor=SYSTEM, user=leaver)
    move_to_a_new_machine(settings)
    for name in copied:
        shutil.copy(data / name, settings.DATA_DIR)

    _, said = command("restore", backup)
    is_back = Case.objects.filter(identifier="C1").exists()
    assert ("Any such patient is back" in said) == is_back == ("erasures" not in copied)
    assert ("whoever has left" in said) == now(leaver).is_active == ("accounts.json" not in copied)
    assert "No administrator can sign in" in said

    shutil.copy(data / "erasures", settings.DATA_DIR)
    command("audit")
    assert [case.identifier for case in Case.objects.all()] == ["C2"]


@pytest.mark.slow
def test_a_restore_that_is_cut_short_lets_nobody_in_until_it_is_finished(
    study, back_up, monkeypatch
):
    leaver, stayer = factories.member(study, "analyst"), factories.member(study, "analyst")
    token, backup = create_token(actor=leaver, name="script"), back_up()
    administration.deactivate(actor=SYSTEM, user=leaver)

    def full_disk():
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(restoring, "erase_again", full_disk)
        for _ in range(2):
            with pytest.raises(CommandError, match="nobody can sign in yet"):
                command("restore", backup)
    assert (holder_of(token), User.objects.filter(is_active=True).count()) == (None, 0)
    command("audit")
    assert list(User.objects.filter(is_active=True)) == [stayer]
    assert Event.objects.filter(action="backup.restore").count() == 1


def test_an_empty_site_is_not_backed_up(back_up):
    with pytest.raises(CommandError, match="no study and no account"):
        back_up()


def test_a_role_that_waits_since_its_inviter_left_still_waits(study, back_up):
    inviter, person = factories.member(study, "coordinator"), factories.member(study, "analyst")
    User.objects.filter(pk=person.pk).update(invited_by=inviter, is_confirmed=False)
    backup = back_up()
    administration.deactivate(actor=SYSTEM, user=inviter)
    command("restore", backup)
    assert not person.memberships.exists()
    confirm(actor=SYSTEM, user=person)
    assert person.memberships.get().role == "analyst"


def test_a_backup_from_the_middle_of_an_import_restores_none_of_it(study, back_up, monkeypatch):
    made = []

    def back_up_and_publish(intake):
        made.append(back_up())
        publish(intake)

    monkeypatch.setattr("reviewapp.studies.importing.publish", back_up_and_publish)
    factories.reports(study, "New", pathology="A tumour.")
    assert Case.objects.count() == 3
    command("restore", *made)
    assert sorted(Case.objects.values_list("identifier", flat=True)) == ["C1", "C2"]
