import signal

import pytest
from django.test import Client

from reviewapp.access.models import User
from tests.accounts import administrator, gets_in
from tests.certificates import private_ca
from tests.directories import BASE, openldap
from tests.installation import free_port

pytestmark = pytest.mark.django_db
RIGHT = {"username": "ada", "password": "secret of ada"}
OUTAGE = "not about your password"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ldap")
    with openldap(folder, private_ca(folder)) as running:
        yield running


@pytest.fixture
def directory(server, settings):
    settings.LDAP = settings.LDAP | {"URL": server.plain, "BASE": BASE}
    backends = settings.AUTHENTICATION_BACKENDS
    settings.AUTHENTICATION_BACKENDS = [*backends, "reviewapp.access.ldap.Backend"]
    User.objects.create_user("ada", name="Ada", uses_directory=True)
    return server


@pytest.mark.parametrize("fault", ["down", "unknown CA", "service password", "base"])
def test_an_outage_says_so_and_counts_towards_no_lock(directory, settings, fault):
    working = settings.LDAP
    settings.LDAP = (
        working
        | {
            "down": {"URL": f"ldap://127.0.0.1:{free_port()}"},
            "unknown CA": {"URL": directory.secure},
            "service password": {"BIND_DN": f"uid=local,{BASE}", "BIND_PASSWORD": "expired"},
            "base": {"BASE": "dc=elsewhere"},
        }[fault]
    )
    for _ in range(6):
        assert OUTAGE in Client().post("/sign-in/", RIGHT).text
    assert gets_in(administrator().username)
    settings.LDAP = working
    assert OUTAGE not in Client().post("/sign-in/", RIGHT | {"password": "wrong"}).text
    assert gets_in(**RIGHT)


@pytest.mark.parametrize("way", ["plain", "StartTLS", "ldaps"])
def test_a_directory_that_takes_the_call_and_never_answers_is_given_up(
    directory, settings, monkeypatch, way
):
    monkeypatch.setattr("reviewapp.access.ldap.PATIENCE", 1)
    if way == "StartTLS":
        settings.LOOPBACK = ()
    elif way == "ldaps":
        settings.LDAP = settings.LDAP | {"URL": directory.secure}
    directory.process.send_signal(signal.SIGSTOP)
    try:
        assert OUTAGE in Client().post("/sign-in/", RIGHT).text
    finally:
        directory.process.send_signal(signal.SIGCONT)
