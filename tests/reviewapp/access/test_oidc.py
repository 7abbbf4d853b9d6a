import time
from types import SimpleNamespace

import pytest
from django.test import Client
from django.urls import include, path

from reviewapp.access.models import User
from tests.accounts import administrator, is_signed_in, press
from tests.certificates import private_ca
from tests.directories import openid_provider, register

oidc = pytest.importorskip("reviewapp.access.oidc", reason="needs the oidc extra")
pytestmark = [pytest.mark.django_db, pytest.mark.urls(__name__)]
urlpatterns = [
    path("sign-in/hospital/", include("reviewapp.web.accounts.oidc")),
    path("", include("reviewapp.web.urls")),
]
PUBLIC = "https://chartquorum.hospital.test"
OUTAGE = "cannot be used just now"
PEOPLE = {
    "ada": {"preferred_username": "ada", "email": "ada@h.test", "email_verified": True},
    "namesake": {"preferred_username": "ada", "email": "ada@h.test", "email_verified": False},
    "local": {"preferred_username": "local"},
    "stranger": {"preferred_username": "stranger"},
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    tls = private_ca(tmp_path_factory.mktemp("oidc"))
    with openid_provider(tls, PEOPLE) as browser:
        yield browser, tls.ca


@pytest.fixture
def provider(server, settings, monkeypatch):
    browser, settings.OIDC_VERIFY_SSL = server
    monkeypatch.setenv("no_proxy", "*")
    settings.PUBLIC_URL, settings.OIDC_ISSUER = PUBLIC, str(browser.base_url)
    settings.OIDC_RP_CLIENT_ID, settings.OIDC_RP_CLIENT_SECRET = register(browser, PUBLIC)
    backends = settings.AUTHENTICATION_BACKENDS
    settings.AUTHENTICATION_BACKENDS = [*backends, "reviewapp.access.oidc.Backend"]
    User.objects.create_user("ada", name="Ada", uses_directory=True)
    User.objects.create_user("local", name="Local")
    yield browser
    oidc.provider.cache_clear()


def answer_for(provider, client, subject="ada"):
    asked = client.get("/sign-in/hospital/").url
    return provider.post(asked, data={"sub": subject}).headers["Location"].removeprefix(PUBLIC)


def gets_in(provider, subject="ada"):
    client = Client()
    client.get(answer_for(provider, client, subject))
    return is_signed_in(client)


@pytest.mark.slow
def test_an_account_opens_to_the_subject_that_first_used_it_until_that_is_forgotten(provider):
    tried = ["ada", "namesake", "local", "stranger", "ada"]
    assert [gets_in(provider, subject) for subject in tried] == [True, False, False, False, True]
    press(administrator(), User.objects.get(username="ada"), "forget_subject")
    assert [gets_in(provider, subject) for subject in ("namesake", "ada")] == [True, False]


def test_a_provider_behind_an_unknown_ca_is_not_trusted(provider, settings, client):
    settings.OIDC_VERIFY_SSL = True
    assert OUTAGE in client.get("/sign-in/hospital/", follow=True).text


@pytest.mark.parametrize(
    ("ahead", "works"), [(60, True), (600, False), (-3660, True), (-4200, False)]
)
def test_the_providers_clock_may_be_a_little_off(provider, monkeypatch, ahead, works):
    """Its tokens last an hour."""
    clock = SimpleNamespace(time=lambda: time.time() + ahead)
    monkeypatch.setattr("authlib.oidc.core.grants.util.time", clock)
    assert gets_in(provider) == works


@pytest.mark.parametrize("told_by", ["the provider", "the setting"])
def test_the_secret_goes_the_way_that_the_provider_wants(provider, settings, client, told_by):
    credentials = register(provider, PUBLIC, "client_secret_post")
    settings.OIDC_RP_CLIENT_ID, settings.OIDC_RP_CLIENT_SECRET = credentials
    assert OUTAGE in client.get(answer_for(provider, client), follow=True).text
    if told_by == "the provider":
        oidc.provider().token_endpoint_auth_methods_supported.append("client_secret_post")
    else:
        settings.OIDC_AUTH_METHOD = "client_secret_post"
    assert gets_in(provider)


def test_a_secret_with_signs_in_it_survives_basic_authentication(provider, settings, monkeypatch):
    monkeypatch.setattr("secrets.token_urlsafe", lambda size=None: "a+b%41:é/=")
    settings.OIDC_RP_CLIENT_ID, settings.OIDC_RP_CLIENT_SECRET = register(provider, PUBLIC)
    assert gets_in(provider)


def test_an_e_mail_address_is_a_username_unless_the_provider_doubts_it(provider, settings):
    settings.OIDC_USERNAME_CLAIM = "email"
    User.objects.filter(username="ada").update(username="ada@h.test")
    assert [gets_in(provider, subject) for subject in ("namesake", "ada")] == [False, True]


def test_a_claim_that_is_not_sent_is_logged_with_those_that_are(provider, settings, caplog):
    settings.OIDC_USERNAME_CLAIM = "upn"
    assert not gets_in(provider)
    assert "sent no “upn”" in caplog.text
    assert "preferred_username" in caplog.text


def test_a_token_of_another_issuer_opens_nothing(provider):
    oidc.provider().issuer = "https://elsewhere.test"
    assert not gets_in(provider)


def test_going_back_to_a_used_answer_asks_to_sign_in_again(provider, client):
    client.get(answer := answer_for(provider, client))
    assert "has lapsed" in client.get(answer, follow=True).text
