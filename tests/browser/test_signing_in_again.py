"""A page is covered when its sign-in has truly lapsed, and opens again for the same person."""

import pytest
from django.contrib.sessions.models import Session

from tests import factories
from tests.browser.axe import assert_accessible
from tests.browser.reviewing import (
    PHONE,
    expect,
    expect_all_saved,
    expect_verdict,
    open_aged,
    row,
    sit,
)
from tests.reviewing import desk_of

SIZE = "primary_tumor_size"
OUTAGES = {
    "network cut": lambda route: route.abort(),
    "proxy's error": lambda route: route.fulfill(status=502, body="Bad gateway"),
    "proxy's redirect": lambda route: route.fulfill(status=302, headers={"Location": "/away/"}),
    "proxy's page": lambda route: route.fulfill(body="<p>Back soon"),
}


@pytest.fixture
def desk(transactional_db):
    return desk_of(fields=["sex", SIZE])


@pytest.fixture
def page(page_of, desk):
    return sit(page_of(desk.reviewer), desk)


def cover(page):
    return page.locator("#signed-out")


def give_password(page, password=factories.PASSWORD):
    cover(page).get_by_label("Password").fill(password)
    page.keyboard.press("Enter")


def sign_in_from_another_tab(page, user):
    other = page.context.new_page()
    other.goto("/sign-in/")
    other.get_by_label("Username").fill(user.username)
    other.get_by_label("Password").fill(factories.PASSWORD)
    with other.expect_navigation():
        other.keyboard.press("Enter")


def test_a_network_cut_after_a_real_minute_is_no_sign_out(page_of, desk):
    page = page_of(desk.reviewer)
    page.goto(desk.url)
    page.wait_for_timeout(61_000)
    page.context.set_offline(True)
    page.keyboard.type("ad31")
    page.wait_for_timeout(7000)  # past the page's second try at asking
    expect(cover(page)).to_be_hidden()
    expect_verdict(page, SIZE, "Disagree", "Not saved")
    page.context.set_offline(False)
    expect_all_saved(page)
    assert (desk.stored(), desk.verdict(SIZE).proposed) == ({"sex": True, SIZE: False}, "31")


@pytest.mark.parametrize("outage", OUTAGES)
def test_an_outage_is_no_sign_out(page, desk, outage):
    page.route("**/*", OUTAGES[outage])
    for key in "ak" * 2:  # twenty minutes of work
        page.keyboard.press(key)
        page.clock.fast_forward("05:00")
        expect_verdict(page, "sex", "Agree", "Not saved")
    with page.expect_request("**/still-here/"):
        page.clock.fast_forward("00:10")
    expect(cover(page)).to_be_hidden()
    page.unroute_all()
    page.clock.fast_forward("00:20")
    expect_all_saved(page)
    assert desk.stored() == {"sex": True}


def test_a_page_left_alone_in_an_outage_is_covered_and_says_why(page, shoot):
    page.route("**/*", OUTAGES["network cut"])
    page.clock.fast_forward("17:00")
    expect(cover(page).get_by_text("the server cannot be reached")).to_be_visible()
    expect(cover(page).get_by_text("You were signed out")).to_be_hidden()
    give_password(page)
    expect(cover(page).get_by_role("status")).to_contain_text("cannot be reached")
    page.unroute_all()
    expect(cover(page)).to_be_hidden()  # the sign-in was good all along


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["laptop", "phone"])
def test_the_sign_in_lapses_in_mid_comment(page_of, desk, shoot, screen):
    page = sit(page_of(desk.reviewer, **screen), desk)
    page.keyboard.type("ad")
    comment = row(page, SIZE).get_by_label("Comment")
    comment.click()
    expect_all_saved(page)
    Session.objects.all().delete()
    comment.fill("See the adden")
    expect(cover(page).get_by_text("You were signed out")).to_be_visible()
    expect(row(page, SIZE).locator(".save-state")).to_have_text("Not saved")
    for _ in range(3):
        page.keyboard.press("Escape")
    give_password(page, "a wrong guess")
    expect(cover(page).get_by_role("status")).to_contain_text("the password is wrong")
    shoot(page, "signed-out-phone" if screen else "signed-out-laptop")
    assert_accessible(page)

    page.keyboard.type(f"{factories.PASSWORD}\n")
    expect(comment).to_be_focused()
    page.keyboard.type("dum")
    expect_all_saved(page)
    assert (desk.stored(), desk.verdict(SIZE).comment) == (
        {"sex": True, SIZE: False},
        "See the addendum",
    )
    expect(page.locator("[type=password]")).to_have_count(0)

    page.context.clear_cookies()  # and the second time
    page.keyboard.type("!\n")
    give_password(page)
    expect_all_saved(page)
    with page.expect_navigation():
        page.get_by_role("button", name="Submit case").click()
    assert desk.verdict(SIZE).comment == "See the addendum!"


def test_wrong_passwords_at_the_cover_lock_the_account(page):
    Session.objects.all().delete()
    page.keyboard.press("a")
    for guess in [*"12345", factories.PASSWORD]:
        give_password(page, guess)
        expect(cover(page).get_by_role("status")).not_to_be_empty()
    expect(cover(page).get_by_role("status")).to_contain_text("locked")


def test_signing_in_from_another_tab_saves_what_was_waiting(page, desk):
    page.context.clear_cookies()
    page.keyboard.press("d")
    expect(cover(page)).to_be_visible()
    sign_in_from_another_tab(page, desk.reviewer)
    expect_verdict(page, "sex", "Disagree")
    expect(page.locator("#banner")).to_be_hidden()
    assert desk.stored() == {"sex": False}


def test_a_page_opens_only_for_the_person_who_left_it(page, desk, shoot):
    colleague = factories.member(desk.round.study, "reviewer", "coordinator")
    page.context.clear_cookies()
    page.keyboard.press("a")
    expect(cover(page).get_by_label("Username")).not_to_be_editable()
    sign_in_from_another_tab(page, colleague)
    expect(cover(page).get_by_text("Someone else has signed in")).to_be_visible()
    shoot(page, "signed-out-someone-else")
    assert desk.stored() == {}
    give_password(page)
    expect_verdict(page, "sex", "Agree")
    assert desk.stored() == {"sex": True}


def test_any_pages_form_can_be_sent_after_signing_in_again(page_of, desk):
    round_ = factories.close(desk.round)
    page = page_of(factories.member(round_.study, "coordinator"))
    page.goto(f"/studies/{round_.study_id}/rounds/{round_.pk}/disputes/")
    open_aged(page, page.get_by_role("link", name="Settle case by case").get_attribute("href"))
    page.get_by_label("Reason").fill("Not stated anywhere")
    Session.objects.all().delete()
    page.clock.fast_forward("16:00")
    give_password(page)
    page.get_by_role("button", name="Exclude").click()
    expect(page.get_by_text("Sex of C1 is excluded.")).to_be_visible()


def test_reading_keeps_a_sign_in_alive_even_after_its_token_has_changed(page, desk):
    page.context.clear_cookies(name="csrftoken")
    with page.expect_response(lambda reply: reply.request.method == "POST" and reply.ok) as told:
        for _ in range(2):
            page.clock.fast_forward("01:05")
            page.keyboard.press("j")
            page.wait_for_timeout(1000)
    assert told.value.json()["seconds_left"] > 899
