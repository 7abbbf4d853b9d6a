import threading
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError
from django.db import connection
from django.test import Client

from reviewapp.access.actors import SYSTEM
from reviewapp.access.administration import deactivate, forget_subject, rename
from reviewapp.access.models import User
from reviewapp.access.operations import set_password
from reviewapp.access.roles import Role
from reviewapp.access.tokens import create_token, holder_of
from reviewapp.commands.management.commands import changepassword
from reviewapp.errors import Refused
from reviewapp.reviews.rounds import replace_reviewer
from reviewapp.studies.invitations import add_administrator, set_sign_in
from reviewapp.studies.operations import set_roles
from tests import factories
from tests.accounts import (
    CHOSEN,
    add,
    administrator,
    browser_of,
    gets_in,
    is_signed_in,
    link_in,
    press,
    use,
)
from tests.commands import command
from tests.factories import PASSWORD

pytestmark = pytest.mark.django_db


@pytest.fixture
def root():
    return administrator()


@pytest.fixture
def user():
    return factories.member(factories.study(0), "analyst")


@pytest.fixture
def with_directory(settings):
    settings.LDAP = settings.LDAP | {"URL": "ldap://127.0.0.1"}


def lock_out(user):
    for _ in range(5):
        gets_in(user.username, "wrong")
    assert not gets_in(user.username)


@pytest.mark.slow
@pytest.mark.parametrize("deactivated", ["here", "in a backup"])
def test_reactivating_revives_no_session_or_token(root, user, deactivated):
    session, token = browser_of(user), create_token(actor=user, name="Notebook")
    if deactivated == "here":
        press(root, user, "deactivate")
    else:
        User.objects.filter(pk=user.pk).update(is_active=False)
    assert not gets_in(user.username)
    press(root, user, "reactivate")
    assert not is_signed_in(session)
    assert not holder_of(token)
    assert gets_in(user.username)


@pytest.mark.parametrize("way", ["page", "link", "command"])
def test_a_new_password_ends_sessions_and_tokens_and_lifts_the_lock(root, user, way, monkeypatch):
    session, token = browser_of(user), create_token(actor=user, name="Notebook")
    own = browser_of(user)  # beforehand, since signing in lifts a lock
    lock_out(user)
    if way == "page":
        new = dict.fromkeys(["new_password1", "new_password2"], CHOSEN)
        own.post("/password/", new | {"old_password": PASSWORD})
    elif way == "link":
        use(link_in(press(root, user, "link")))
    else:
        monkeypatch.setattr(changepassword, "getpass", lambda prompt: CHOSEN)
        command("changepassword", user.username)
    assert not holder_of(token)
    assert not is_signed_in(session)
    assert gets_in(user.username, CHOSEN)


def test_a_change_of_password_that_is_under_way_does_not_undo_a_new_link(root, user):
    press(root, user, "link")
    with pytest.raises(PermissionDenied):
        set_password(actor=user, user=user, password=CHOSEN)


def test_ending_sessions_and_tokens_keeps_the_password(root, user):
    session, token = browser_of(user), create_token(actor=user, name="Notebook")
    press(root, user, "sign_out")
    assert not is_signed_in(session)
    assert not holder_of(token)
    assert gets_in(user.username)


@pytest.mark.parametrize("button", ["deactivate", "remove_administrator", "use_directory"])
def test_the_last_administrator_who_can_sign_in_stays(root, button, with_directory):
    browser_of(root).post("/accounts/", {"username": "typo", "name": "T", "uses_directory": "on"})
    assert User.objects.get(username="typo").is_superuser
    form = {"username": "second", "name": "Second"}
    link = link_in(browser_of(root).post("/accounts/", form, follow=True))
    assert "only administrator" in press(root, root, button).text
    assert use(link).get("/accounts/").status_code == 200
    page = press(root, root, button)
    assert (page.status_code, "only administrator" in page.text) == (200, False)
    assert page.request["PATH_INFO"] in ("/", "/sign-in/")


def test_an_administrator_does_not_end_their_own_password_with_a_link(root):
    assert press(root, root, "link").status_code == 403
    assert gets_in("root")


def test_two_administrators_cannot_deactivate_each_other_at_once(transactional_db):
    pair, start = [administrator("one"), administrator("two")], threading.Barrier(2)

    def oust(actor, other):
        start.wait()
        with suppress(PermissionDenied, Refused):
            deactivate(actor=actor, user=User.objects.get(pk=other.pk))
        connection.close()

    threads = [threading.Thread(target=oust, args=order) for order in (pair, pair[::-1])]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert User.objects.administrators().count() == 1


def test_a_command_restores_an_administrator_whatever_keeps_them_out(root):
    lock_out(root)
    User.objects.update(is_active=False, is_superuser=False, uses_directory=True)
    (row,), _ = command("restore_administrator", "ROOT")
    assert use(urlsplit(row["link"]).path).get("/accounts/").status_code == 200
    assert gets_in("root", CHOSEN)


def test_the_command_makes_a_new_administrator_only_when_given_a_name(root):
    with pytest.raises(CommandError, match="Administrators: root"):
        command("restore_administrator", "rot")
    (row,), _ = command("restore_administrator", "it", "--name", "IT desk")
    assert use(urlsplit(row["link"]).path).get("/accounts/").status_code == 200


def test_a_rename_keeps_usernames_apart(root, user):
    page = press(root, user, "rename", username="ROOT", name="Other")
    assert "That username is taken" in page.text
    assert f"<h1>{user.name}" in page.text
    press(root, user, "rename", username="married", name="Dr Married")
    assert gets_in("married")
    assert "Dr Married" in browser_of(root).get("/accounts/?q=MARR").text
    assert "Dr Married" not in browser_of(root).get("/accounts/?q=root").text


@pytest.mark.parametrize("button", ["rename", "forget_subject"])
def test_a_hospital_account_that_may_pass_to_another_person_loses_its_tokens(root, user, button):
    User.objects.filter(pk=user.pk).update(uses_directory=True, subject="1")
    token = create_token(actor=user, name="Notebook")
    press(root, user, button, username="other", name="Other")
    assert not holder_of(token)


def test_accounts_asks_no_query_for_each_person(root, django_assert_max_num_queries):
    study = factories.study(0)
    for _ in range(20):
        factories.member(study, "reviewer")
    User.objects.exclude(pk=root.pk).update(
        is_confirmed=False, invited_by=factories.member(study, "coordinator")
    )
    client = browser_of(root)
    with django_assert_max_num_queries(15):
        assert client.get("/accounts/").status_code == 200


def test_djangos_admin_is_gone(root):
    assert browser_of(root).get("/admin/").status_code == 404


def test_a_link_of_the_earlier_form_says_that_it_no_longer_works():
    assert "no longer works" in Client().get("/invitation/MQ/d0x1ab-0123456789abcdef/").text


@pytest.mark.slow
def test_invariant_4_health_names_no_model_to_an_administrator_on_an_open_panel(stand_in):
    study = factories.study(1)
    insider = factories.member(study, "reviewer")
    User.objects.filter(pk=insider.pk).update(is_superuser=True)
    round_ = factories.open_round(factories.run(study), [insider], size=1)
    assert stand_in.model not in browser_of(insider).get("/health/").text
    assert stand_in.model in browser_of(administrator()).get("/health/").text
    factories.review(round_, insider)
    factories.close(round_)
    assert stand_in.model in browser_of(insider).get("/health/").text


def test_a_refusal_to_sign_in_says_that_only_the_passwords_capitals_matter(client):
    administrator("someone")
    assert gets_in("SOMEONE")
    page = client.post("/sign-in/", {"username": "SOMEONE", "password": "wrong"}).text
    assert "Capitals matter in the password" in page


@pytest.fixture
def panel(root):
    """An open round with the administrator on it, and a peer who has given verdicts."""
    study = factories.study(1)
    peer = factories.member(study, "reviewer")
    set_roles(actor=SYSTEM, study=study, user=root, roles=[Role.REVIEWER])
    round_ = factories.open_round(factories.run(study, fields=["sex"]), [root, peer])
    assert gets_in(peer.username)
    factories.review(round_, peer)
    return round_, peer


def test_invariant_4_an_administrator_on_a_panel_gets_no_link_to_a_peers_account(root, panel):
    round_, peer = panel
    assert press(root, peer, "link").status_code == 403
    set_roles(actor=root, study=round_.study, user=peer, roles=[])
    assert "panel of an open round" in press(root, peer, "link").text
    assert gets_in(peer.username)

    assert link_in(press(root, factories.member(factories.study(0), "analyst"), "link"))
    assert link_in(add(root, round_.study, role="reviewer"))
    assert link_in(press(other := administrator("other"), peer, "link"))
    assert press(root, other, "link").status_code == 403
    factories.close(round_)
    assert link_in(press(root, peer, "link"))


@pytest.mark.parametrize(
    "way_in",
    [
        partial(set_sign_in, uses_directory=False),
        partial(rename, username="another", name="Peer"),
        forget_subject,
        lambda actor, user: add_administrator(actor=actor, username="second", name="Self"),
    ],
    ids=["password", "username", "subject", "administrator"],
)
def test_invariant_4_nor_does_any_other_change_of_accounts_let_them_in(root, panel, way_in):
    _, peer = panel
    User.objects.filter(pk=peer.pk).update(uses_directory=True)
    with pytest.raises(PermissionDenied, match="panel of an open round"):
        way_in(actor=root, user=peer)


def test_invariant_4_a_link_that_was_made_before_joining_the_panel_opens_no_peers_account(panel):
    round_, peer = panel
    late = administrator("late")
    link = link_in(press(late, peer, "link"))
    set_roles(actor=late, study=round_.study, user=late, roles=[Role.REVIEWER])
    replace_reviewer(actor=SYSTEM, seat=round_.seats.exclude(reviewer=peer).get(), reviewer=late)
    assert not is_signed_in(use(link))
