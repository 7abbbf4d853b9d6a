"""Someone who used a link that they made keeps nothing by it once they have left."""

from types import SimpleNamespace

import pytest

from reviewapp.access.models import User
from reviewapp.studies.operations import create_study
from tests import factories
from tests.accounts import add, administrator, browser_of, is_signed_in, link_in, press, reads, use

pytestmark = pytest.mark.django_db


@pytest.fixture
def site():
    """Ann and Bob run a study. Ann has invited dr.x, and `holder` is whoever used the link."""
    study = factories.study(0)
    ann, bob = factories.member(study, "coordinator"), factories.member(study, "coordinator")
    holder = use(link_in(add(ann, study)))
    return SimpleNamespace(
        study=study, ann=ann, bob=bob, x=named("dr.x"), holder=holder, root=administrator()
    )


def named(username):
    return User.objects.get(username=username)


def give(site, actor, user, *roles):
    address = f"/studies/{site.study.pk}/people/{user.pk}/"
    return browser_of(actor).post(address, {"roles": roles}, follow=True)


LEAVINGS = {
    "deactivated": lambda site: press(site.root, site.ann, "deactivate"),
    "removed": lambda site: give(site, site.bob, site.ann),
    "made a reviewer": lambda site: give(site, site.bob, site.ann, "reviewer"),
    "steps down": lambda site: give(site, site.ann, site.ann),
}


@pytest.mark.parametrize("leaving", LEAVINGS)
def test_invariant_9_a_used_link_gives_nothing_once_its_maker_has_left(site, leaving):
    LEAVINGS[leaving](site)
    assert not reads(site.holder, site.study)
    assert "until an administrator confirms" in site.holder.get("/").text
    give(site, site.bob, site.x, "analyst")
    assert not reads(site.holder, site.study)
    press(site.root, site.x, "confirm")
    assert reads(site.holder, site.study)


def test_those_who_would_wait_are_named_beforehand_and_confirming_spares_them(site):
    pages = [f"/accounts/{site.ann.pk}/", f"/studies/{site.study.pk}/people/{site.ann.pk}/"]
    assert all("Dr.X" in browser_of(site.root).get(page).text for page in pages)
    press(site.root, site.x, "confirm")
    assert not any("Dr.X" in browser_of(site.root).get(page).text for page in pages)
    press(site.root, site.ann, "deactivate")
    assert reads(site.holder, site.study)


def test_it_reaches_the_accounts_and_studies_that_were_made_from_the_account(site):
    add(site.ann, site.study, role="coordinator")
    own = create_study(actor=site.x, name="Own")
    second_hand = use(link_in(add(site.x, own, "dr.y")))
    unused = link_in(add(site.x, site.study, "dr.z"))
    press(site.root, site.ann, "deactivate")
    assert not reads(site.holder, own)
    assert not reads(second_hand, own)
    assert not is_signed_in(use(unused))
    press(site.root, site.x, "confirm")
    assert reads(site.holder, own)
    assert reads(second_hand, own)


def test_a_new_link_for_the_account_shuts_out_those_whom_it_invited(site):
    add(site.ann, site.study, role="coordinator")
    second_hand = use(link_in(add(site.x, site.study, "dr.y")))
    press(site.root, site.x, "link")
    assert not reads(second_hand, site.study)


def test_leaving_one_study_changes_nothing_in_another(site):
    add(site.ann, other := create_study(actor=site.ann, name="Other"))
    give(site, site.bob, site.ann)
    assert (reads(site.holder, site.study), reads(site.holder, other)) == (False, True)


def test_the_roles_come_back_with_the_inviter(site):
    press(site.root, site.ann, "deactivate")
    press(site.root, site.x, "deactivate")
    press(site.root, site.x, "reactivate")
    assert not site.x.memberships.exists()
    press(site.root, site.ann, "reactivate")
    assert reads(browser_of(site.x), site.study)
    give(site, site.bob, site.ann)
    add(site.bob, site.study, site.ann.username, "coordinator", name="")
    assert reads(browser_of(site.x), site.study)


def test_a_study_is_not_handed_to_a_successor_who_would_have_to_wait(site):
    add(site.ann, site.study, role="coordinator")
    give(site, site.ann, site.bob)
    assert "Ask an administrator to confirm Dr.X first" in give(site, site.ann, site.ann).text
    assert reads(browser_of(site.ann), site.study)
    press(site.root, site.x, "confirm")
    give(site, site.ann, site.ann)
    assert not reads(browser_of(site.ann), site.study)


@pytest.mark.parametrize("button", ["deactivate", "remove_administrator"])
def test_an_administrator_who_is_put_out_keeps_nothing_by_a_link(site, button):
    analyst = use(link_in(press(site.root, site.x, "link")))
    form = {"username": "spare", "name": "Spare"}
    spare = use(link_in(browser_of(site.root).post("/accounts/", form, follow=True)))
    press(administrator("other"), site.root, button)
    assert not reads(analyst, site.study)
    assert spare.get("/accounts/").status_code == 403


@pytest.mark.parametrize("actor", ["root", "successor"])
def test_an_administrator_can_hand_over_to_one_whom_they_invited(site, actor):
    form = {"username": "successor", "name": "Successor"}
    successor = use(link_in(browser_of(site.root).post("/accounts/", form, follow=True)))
    press(named(actor), site.root, "deactivate")
    assert not named("root").is_active
    assert successor.get("/accounts/").status_code == 200
