"""Signing in again through a real OpenLDAP, and through a local OpenID Connect provider."""

import pytest
from django.contrib.sessions.models import Session
from django.urls import include, path

from reviewapp.access.models import User
from tests import factories
from tests.browser.reviewing import expect, expect_all_saved, row, sit
from tests.certificates import private_ca
from tests.directories import BASE, openid_provider, openldap, register
from tests.reviewing import desk_of

oidc = pytest.importorskip("reviewapp.access.oidc", reason="needs the oidc extra")
urlpatterns = [
    path("sign-in/hospital/", include("reviewapp.web.accounts.oidc")),
    path("", include("reviewapp.web.urls")),
]
HOSPITAL = "Sign in with your hospital account"


@pytest.fixture
def desk(transactional_db):
    made = desk_of(fields=["sex"])
    User.objects.filter(pk=made.reviewer.pk).update(username="ada", uses_directory=True)
    return made


@pytest.fixture
def page(new_page, live_server):
    page = new_page(base_url=live_server.url, ignore_https_errors=True)
    page.goto("/sign-in/")
    return page


def lapse_in_mid_comment(page, desk):
    page.wait_for_url("/")
    sit(page, desk).keyboard.press("d")
    expect_all_saved(page)
    Session.objects.all().delete()
    row(page, "sex").get_by_label("Comment").fill("Half a thought")
    expect(page.get_by_role("dialog", name="Sign in again")).to_be_visible()


def test_through_ldap(desk, page, settings, tmp_path):
    def give_password():
        page.get_by_label("Password").fill("secret of ada")
        page.keyboard.press("Enter")

    with openldap(tmp_path, private_ca(tmp_path)) as directory:
        settings.LDAP = settings.LDAP | {"URL": directory.plain, "BASE": BASE}
        backends = settings.AUTHENTICATION_BACKENDS
        settings.AUTHENTICATION_BACKENDS = [*backends, "reviewapp.access.ldap.Backend"]
        page.get_by_label("Username").fill("ada")
        give_password()
        lapse_in_mid_comment(page, desk)
        give_password()
        expect_all_saved(page)
        assert desk.verdict("sex").comment == "Half a thought"

    Session.objects.all().delete()
    page.keyboard.type("!")
    give_password()
    expect(page.locator("#signed-out output")).to_contain_text("not about your password")


@pytest.fixture
def provider(settings, live_server, tmp_path, monkeypatch):
    tls = private_ca(tmp_path)
    people = {name: {"preferred_username": name} for name in ("ada", "bob")}
    with openid_provider(tls, people) as client:
        monkeypatch.setenv("no_proxy", "*")
        settings.OIDC_ISSUER, settings.OIDC_VERIFY_SSL = str(client.base_url), tls.ca
        settings.OIDC_RP_CLIENT_ID, settings.OIDC_RP_CLIENT_SECRET = register(
            client, live_server.url
        )
        backends = settings.AUTHENTICATION_BACKENDS
        settings.AUTHENTICATION_BACKENDS = [*backends, "reviewapp.access.oidc.Backend"]
        yield client
    oidc.provider.cache_clear()


@pytest.mark.urls(__name__)
def test_through_openid_connect_and_only_as_the_same_person(desk, provider, page, shoot):
    def sign_in_from_the_cover(name):
        with page.context.expect_page() as opened:
            page.get_by_role("link", name=HOSPITAL).click()
        with opened.value.expect_event("close"):
            opened.value.get_by_role("button", name=name).first.click(no_wait_after=True)

    # The provider's own page would fetch its styles from the internet.
    page.context.route("**/pico.min.css", lambda route: route.fulfill(body=""))
    bob = factories.member(desk.round.study, "reviewer")
    User.objects.filter(pk=bob.pk).update(username="bob", uses_directory=True)
    page.get_by_role("link", name=HOSPITAL).click()
    page.get_by_role("button", name="ada").click()
    lapse_in_mid_comment(page, desk)
    expect(page.get_by_role("link", name=HOSPITAL)).to_be_visible()
    expect(page.get_by_label("Password")).to_have_count(0)
    shoot(page, "signed-out-hospital")

    sign_in_from_the_cover("bob")
    expect(page.get_by_text("Someone else has signed in")).to_be_visible()
    assert desk.verdict("sex").comment == ""
    sign_in_from_the_cover("ada")
    expect_all_saved(page)
    assert desk.verdict("sex").comment == "Half a thought"
