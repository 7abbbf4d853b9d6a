"""Holding a link never gives more than its maker could give."""

import email
import email.policy
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import Invitation, User
from reviewapp.access.roles import Role
from reviewapp.studies.operations import create_study, set_roles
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
    reads,
    use,
)
from tests.certificates import private_ca
from tests.installation import free_port

pytestmark = pytest.mark.django_db


@pytest.fixture
def site():
    """Ann runs the first study and has invited dr.x to it. Bob runs the second."""
    first, second = factories.study(0), factories.study(0)
    ann, bob = factories.member(first, "coordinator"), factories.member(second, "coordinator")
    factories.member(first, "coordinator")
    link = link_in(add(ann, first))
    x = User.objects.get(username="dr.x")
    return SimpleNamespace(
        first=first, second=second, ann=ann, bob=bob, x=x, link=link, root=administrator()
    )


def on_people(site, actor, button, **more):
    address = f"/studies/{site.first.pk}/people/{site.x.pk}/"
    return browser_of(actor).post(address, {"do": button} | more, follow=True)


def test_a_link_is_shown_once_kept_as_a_hash_and_works_once(site):
    assert not link_in(browser_of(site.ann).get(f"/studies/{site.first.pk}/people/"))
    stored = [Invitation.objects.values(), *(row.get_decoded() for row in Session.objects.all())]
    assert site.link.split("/")[2] not in str(stored)
    assert "Welcome, Dr.X" in Client().get(site.link).text  # as a mail scanner would
    assert reads(use(site.link), site.first)
    assert gets_in("DR.X", CHOSEN)
    assert not is_signed_in(use(site.link))


@pytest.mark.parametrize("used_first", [True, False])
@pytest.mark.parametrize("adder", ["bob", "root"])
def test_a_link_does_not_open_a_second_study(site, used_first, adder):
    holder = use(site.link) if used_first else None
    page = add(getattr(site, adder), site.second)
    holder = holder or use(site.link)
    assert reads(holder, site.first)
    assert not reads(holder, site.second)
    assert "once an administrator has confirmed" in page.text
    assert not link_in(page)


@pytest.mark.parametrize("used_first", [True, False])
def test_a_link_does_not_make_an_administrator(site, used_first):
    holder = use(site.link) if used_first else None
    assert "Confirm them first" in press(site.root, site.x, "make_administrator").text
    assert (holder or use(site.link)).get("/accounts/").status_code == 403


def test_confirming_gives_the_roles_that_waited_and_any_later_one(site):
    add(site.bob, site.second)
    assert "has not chosen a password" in press(site.root, site.x, "confirm").text
    person = use(site.link)
    assert "Waiting to be confirmed" in browser_of(site.root).get("/accounts/").text
    assert press(site.ann, site.x, "confirm").status_code == 403
    press(site.root, site.x, "confirm")
    assert reads(person, site.second)
    press(site.root, site.x, "make_administrator")
    assert person.get("/accounts/").status_code == 200


@pytest.mark.parametrize("used_first", [True, False])
def test_an_administrators_link_takes_the_account_back(site, used_first):
    holder = use(site.link) if used_first else Client()
    add(site.bob, site.second)
    link = link_in(press(site.root, site.x, "link"))
    assert not is_signed_in(holder)
    assert not is_signed_in(use(site.link))
    assert not gets_in("dr.x", CHOSEN)
    assert not link_in(on_people(site, site.ann, "link"))
    assert reads(use(link), site.second)


def test_those_whom_a_taken_account_invited_are_not_trusted_for_its_new_owners_sake(site):
    add(site.ann, site.first, role="coordinator")
    use(site.link)
    accomplice = use(link_in(add(site.x, site.first, "dr.y")))
    unused = link_in(add(site.x, site.first, "dr.z"))
    use(link_in(press(site.root, site.x, "link")))
    add(site.bob, site.second, role="coordinator")
    add(site.x, site.second, "dr.y")
    assert not reads(accomplice, site.second)
    assert not is_signed_in(use(unused))


def test_a_coordinator_needs_nobody_to_add_her_own_people_to_her_next_study(site):
    person = use(site.link)
    add(site.ann, third := create_study(actor=site.ann, name="Third"))
    assert reads(person, third)


def test_an_invited_coordinator_staffs_a_study_of_their_own(site):
    add(site.ann, site.first, role="coordinator")
    use(site.link)
    own = create_study(actor=site.x, name="Own")
    add(site.x, own, role="reviewer")
    assert reads(use(link_in(add(site.x, own, "dr.y"))), own)
    assert own.memberships.count() == 3


def leave(site, user):
    set_roles(actor=SYSTEM, study=site.first, user=user, roles=[])
    set_roles(actor=SYSTEM, study=site.first, user=user, roles=[Role.COORDINATOR])


def deactivate(site, user):
    press(site.root, user, "deactivate")
    press(site.root, user, "reactivate")


ENDINGS = {
    "replaced": lambda site: on_people(site, site.ann, "link"),
    "cancelled": lambda site: on_people(site, site.ann, "cancel"),
    "expired": lambda site: Invitation.objects.update(expires_at=timezone.now()),
    "removed and added again": lambda site: leave(site, site.x),
    "its maker removed and added again": lambda site: leave(site, site.ann),
    "deactivated and reactivated": lambda site: deactivate(site, site.x),
    "its maker deactivated and reactivated": lambda site: deactivate(site, site.ann),
    "its maker given a new link": lambda site: press(site.root, site.ann, "link"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_link_ends_for_good_and_a_new_one_works(site, ending):
    ENDINGS[ending](site)
    assert "no longer works" in Client().get(site.link).text
    assert not is_signed_in(use(site.link))
    assert reads(use(link_in(on_people(site, site.root, "link"))), site.first)


def test_the_links_of_someone_who_is_no_longer_an_administrator_end(site):
    link = link_in(press(site.root, site.bob, "link"))
    press(administrator("other"), site.root, "remove_administrator")
    assert not is_signed_in(use(link))


def test_no_coordinator_gets_a_link_to_an_account_that_is_in_anothers_study(site):
    on_people(site, site.ann, "cancel")
    page = add(site.bob, site.second)
    assert not link_in(page)
    assert "An administrator can make one" in page.text
    assert on_people(site, site.ann, "link").status_code == 403


@pytest.mark.parametrize("actor", ["ann", "root"])
def test_replace_on_a_stale_page_leaves_a_chosen_password_alone(site, actor):
    use(site.link)
    assert "accepted their invitation already" in on_people(site, getattr(site, actor), "link").text
    assert gets_in("dr.x", CHOSEN)


@pytest.mark.parametrize("how", ["withdrawn", "its giver deactivated"])
def test_a_waiting_role_can_end_before_it_is_given(site, how):
    person = use(site.link)
    add(site.bob, site.second)
    if how == "withdrawn":
        browser_of(site.bob).post(f"/studies/{site.second.pk}/people/{site.x.pk}/", {})
    else:
        press(site.root, site.bob, "deactivate")
    press(site.root, site.x, "confirm")
    assert not reads(person, site.second)


def test_a_waiting_role_can_still_be_given_once_the_inviter_is_an_administrator(site):
    use(site.link)
    add(site.bob, site.second)
    assert 'value="confirm"' not in press(site.root, site.ann, "make_administrator").text
    assert 'value="confirm"' in browser_of(site.root).get(f"/accounts/{site.x.pk}/").text


@pytest.mark.parametrize("used_first", [True, False])
def test_moving_to_the_directory_and_back_leaves_the_holder_nothing(site, settings, used_first):
    settings.LDAP = settings.LDAP | {"URL": "ldap://127.0.0.1"}
    holder = use(site.link) if used_first else Client()
    add(site.bob, site.second)
    press(site.root, site.x, "use_directory")
    assert site.second.memberships.filter(user=site.x).exists()
    press(site.root, site.x, "use_password")
    assert not is_signed_in(holder)
    assert not is_signed_in(use(site.link))
    assert not gets_in("dr.x", CHOSEN)


def test_a_link_follows_its_account_through_a_rename(site):
    press(site.root, site.x, "rename", username="dr.w", name="Dr W")
    add(site.bob, site.second)  # another dr.x
    holder = use(site.link)
    assert (reads(holder, site.first), reads(holder, site.second)) == (True, False)


def test_people_counts_no_deactivated_reviewer_and_takes_none_on(site):
    reviewers = [factories.member(site.first, "reviewer") for _ in range(3)]
    User.objects.filter(pk=reviewers[0].pk).update(is_active=False)
    assert (
        "this study has two" in browser_of(site.ann).get(f"/studies/{site.first.pk}/people/").text
    )
    assert "is deactivated" in add(site.bob, site.second, reviewers[0].username, name="").text


def test_a_deactivated_coordinator_is_no_successor(site):
    press(site.root, factories.member(site.second, "coordinator"), "deactivate")
    page = browser_of(site.bob).post(f"/studies/{site.second.pk}/people/{site.bob.pk}/", {})
    assert "only coordinator" in page.text


@pytest.fixture
def inbox(settings, tmp_path, monkeypatch):
    """What a real mail server gets. It insists on StartTLS."""
    received = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    tls = private_ca(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", tls.ca)
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = (
        "127.0.0.1",
        free_port(),
        True,
    )
    server = Controller(
        Handler(), "127.0.0.1", settings.EMAIL_PORT, tls_context=tls.server, require_starttls=True
    )
    server.start()
    yield received
    server.stop()


def test_a_link_is_e_mailed_with_the_public_address(site, inbox, settings):
    settings.PUBLIC_URL = "https://chartquorum.hospital.test"
    page = add(site.ann, site.first, "o.neil", name="Zoë O'Neil", email="zoe@hospital.test")
    (message,) = inbox
    assert message["To"] == "zoe@hospital.test"
    assert "Dear Zoë O'Neil" in message.get_content()
    assert settings.PUBLIC_URL + link_in(page) in message.get_content()


def test_an_administrator_is_not_offered_the_address_that_a_coordinator_typed(site, inbox):
    assert 'value="ann@own.test"' in on_people(site, site.ann, "link", email="ann@own.test").text
    assert 'value="ann@own.test"' not in browser_of(site.root).get(f"/accounts/{site.x.pk}/").text
    press(site.root, site.x, "link")
    assert len(inbox) == 1


def test_a_link_that_cannot_be_e_mailed_is_still_shown(site, inbox, monkeypatch):
    assert not link_in(on_people(site, site.ann, "link", email="x@a.test\nBcc: y@a.test"))
    monkeypatch.delenv("SSL_CERT_FILE")
    page = on_people(site, site.ann, "link", email="x@hospital.test")
    assert "could not be sent" in page.text
    assert "was e-mailed" not in page.text
    assert not inbox
    assert is_signed_in(use(link_in(page)))
