import re
import time

import pytest
from django.test import Client
from django.utils import timezone

from reviewapp.access.models import Token, User
from reviewapp.audit.models import Event
from tests import factories
from tests.factories import PASSWORD

pytestmark = pytest.mark.django_db


@pytest.fixture
def user():
    return factories.member(factories.study(0), "analyst")


def gets_in(username, password=PASSWORD):
    return (
        Client().post("/sign-in/", {"username": username, "password": password}).status_code == 302
    )


def test_five_wrong_passwords_lock_an_account_until_an_administrator_unlocks_it(user, client):
    other = factories.member(factories.study(0), "analyst")
    for spelling in (str.lower, str.upper, str.title, str.lower, str.upper):
        assert not gets_in(spelling(user.username), "wrong")
    assert not gets_in(user.username)
    assert gets_in(other.username)
    client.force_login(User.objects.create_superuser("root", name="IT"))
    assert ">Locked<" in client.get("/accounts/").text
    client.post(f"/accounts/{user.pk}/", {"do": "unlock"})
    assert ">Locked<" not in client.get("/accounts/").text
    assert gets_in(user.username)


def test_sign_ins_are_on_record_without_a_password_typed_as_a_username(user):
    assert not gets_in(PASSWORD, "")
    assert not gets_in(PASSWORD, "x")
    assert not gets_in(user.username, "wrong")
    assert gets_in(user.username)
    events = Event.objects.filter(action__startswith="account.sign_in").order_by("pk")
    assert [(each.action, each.detail) for each in events] == [
        ("account.sign_in_refused", {"account": ""}),
        ("account.sign_in_refused", {"account": user.username}),
        ("account.sign_in", {"by": "password"}),
    ]


def test_a_hospital_account_has_no_password_here(user):
    User.objects.update(uses_directory=True)
    assert not gets_in(user.username)


@pytest.mark.parametrize(
    ("headers", "stays"),
    [
        ({"Sec-Fetch-Mode": "navigate", "Sec-Fetch-User": "?1"}, True),
        ({"HX-Request": "true"}, False),
        ({"Sec-Fetch-Mode": "navigate"}, False),
    ],
    ids=["a click", "a poll", "a reload by a poll"],
)
def test_fifteen_idle_minutes_sign_out_whatever_the_page_polls(
    user, client, monkeypatch, headers, stays
):
    client.force_login(user)
    client.get("/")
    start = time.time()
    monkeypatch.setattr(time, "time", lambda: start + 14 * 60)
    assert client.get("/", headers=headers).status_code == 200
    monkeypatch.setattr(time, "time", lambda: start + 16 * 60)
    assert (client.get("/").status_code == 200) == stays


@pytest.mark.parametrize("ending", ["revoked", "expired", "deactivated"])
def test_a_token_is_shown_once_kept_as_a_hash_and_ends(user, client, ending):
    client.force_login(user)
    (secret,) = re.findall(r"cq_[\w-]+", client.post("/tokens/", {"name": "Notebook"}).text)
    assert secret not in client.get("/tokens/").text + str(Token.objects.values())
    api = Client(headers={"Authorization": f"Bearer {secret}"})
    assert (api.get("/api/studies/").status_code, api.get("/").status_code) == (200, 302)
    assert client.get("/api/studies/").status_code == 401
    {
        "revoked": lambda: client.post("/tokens/", {"revoke": Token.objects.get().pk}),
        "expired": lambda: Token.objects.update(expires_at=timezone.now()),
        "deactivated": lambda: User.objects.update(is_active=False),
    }[ending]()
    assert api.get("/api/studies/").status_code == 401
