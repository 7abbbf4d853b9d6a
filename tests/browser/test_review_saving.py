"""Invariant 6: nothing that a reviewer types is lost, and Saved is said only of what is stored."""

import pytest
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.access.administration import deactivate
from reviewapp.access.models import User
from reviewapp.reviews.verdicts import save_verdict
from reviewapp.studies.invitations import confirm
from tests import factories
from tests.accounts import browser_of
from tests.browser.axe import assert_accessible
from tests.browser.reviewing import (
    expect,
    expect_all_saved,
    expect_banner,
    expect_verdict,
    hold_saves,
    row,
    sit,
    tab_out_of_touch,
)
from tests.reviewing import desk_of

SIZE = "primary_tumor_size"


@pytest.fixture
def desk(transactional_db):
    return desk_of(fields=["sex", SIZE])


@pytest.fixture
def page(page_of, desk):
    return sit(page_of(desk.reviewer), desk)


def comment_on(page, key, words):
    row(page, key).get_by_role("button", name="Disagree").click()
    row(page, key).get_by_label("Comment").press_sequentially(words)


def test_invariant_6_a_comment_is_saved_while_it_is_typed(page, desk):
    comment_on(page, SIZE, "See part B")
    expect_verdict(page, SIZE, "Disagree")
    assert desk.verdict(SIZE).comment == "See part B"
    release = hold_saves(page)
    page.keyboard.type(" and C")
    assert row(page, SIZE).locator(".save-state").inner_text() == "Saving…"
    release()
    expect_all_saved(page)
    expect(row(page, SIZE).get_by_label("Comment")).to_be_focused()
    assert desk.verdict(SIZE).comment == "See part B and C"
    assert desk.verdict(SIZE).revision < len("See part B")


def test_invariant_7_words_that_cannot_be_sent_stay_out_of_browser_storage(page, desk):
    page.context.set_offline(True)
    comment_on(page, SIZE, "Secret")
    expect_verdict(page, SIZE, "Disagree", "Not saved")
    kept = page.evaluate(
        "async () => [{...localStorage}, {...sessionStorage}, document.cookie, history.state,"
        " location.href, await indexedDB.databases(), await caches.keys()]"
    )
    assert "Secret" not in str(kept)
    assert kept[-2:] == [[], []]
    page.context.set_offline(False)
    expect_all_saved(page)
    assert desk.verdict(SIZE).comment == "Secret"


def test_words_typed_as_the_inviter_leaves_are_saved_once_the_reviewer_is_confirmed(page, desk):
    study = desk.round.study
    inviter, successor = (factories.member(study, "coordinator") for _ in range(2))
    User.objects.filter(pk=desk.reviewer.pk).update(invited_by=inviter, is_confirmed=False)
    deactivate(actor=SYSTEM, user=inviter)
    comment_on(page, SIZE, "See part B")
    expect_banner(page, "waits for an administrator")
    progress = browser_of(successor).get(reverse("round", args=[study.pk, desk.round.pk])).text
    assert "Waits for an administrator" in progress
    assert "no longer a reviewer" not in progress
    confirm(actor=SYSTEM, user=desk.reviewer)
    expect_all_saved(page)
    assert desk.verdict(SIZE).comment == "See part B"


def test_a_reload_in_mid_sentence_keeps_the_comment(page, desk):
    comment_on(page, SIZE, "")
    expect_verdict(page, SIZE, "Disagree")
    page.on("dialog", lambda dialog: dialog.accept())
    page.keyboard.type("The addendum sa")
    page.reload()
    expect(row(page, SIZE).locator(".reasons")).to_contain_text("The addendum sa")
    expect_verdict(page, SIZE, "Disagree")


def test_an_unreadable_right_value_costs_neither_itself_nor_the_comment(page, desk, shoot):
    page.keyboard.press("a")
    comment_on(page, SIZE, "Two parts")
    row(page, SIZE).get_by_label("Right value").fill("large")
    page.keyboard.press("Enter")
    expect_banner(page, "“large” cannot be read")
    assert (desk.verdict(SIZE).proposed, desk.verdict(SIZE).comment) == ("", "Two parts")
    with page.expect_navigation():
        page.keyboard.press("p")
    page.goto(desk.url)
    expect(row(page, SIZE)).to_contain_text("Right value: large · Two parts")
    expect_verdict(page, SIZE, "Disagree", "To mend")
    shoot(page, "review-to-mend")
    page.keyboard.press("Enter")
    expect(row(page, SIZE).get_by_label("Right value")).to_be_focused()
    assert not desk.is_submitted()
    with page.expect_navigation():
        page.keyboard.type("4 cm\n\n")
    assert (desk.is_submitted(), desk.verdict(SIZE).proposed) == (True, "40")


def test_invariant_6_a_page_shows_what_another_tab_or_computer_has_stored(page, desk):
    page.keyboard.press("a")
    expect_all_saved(page)
    other = sit(page.context.new_page(), desk)
    comment_on(other, "sex", "From the other tab")
    expect(row(page, "sex").locator(".reasons")).to_contain_text("From the other tab")
    expect_verdict(page, "sex", "Disagree")
    other.close()

    verdict = desk.verdict("sex")
    save_verdict(actor=desk.reviewer, verdict=verdict, agrees=True, revision=verdict.revision)
    page.clock.fast_forward("00:15")
    expect_verdict(page, "sex", "Agree")


@pytest.mark.parametrize(
    ("button", "kept"), [("Save mine instead", "Mine"), ("Keep what is stored", "Theirs")]
)
def test_two_tabs_comment_on_one_value_and_the_reviewer_chooses(page, desk, shoot, button, kept):
    late = tab_out_of_touch(page, desk)
    comment_on(late, SIZE, "")
    expect_all_saved(late)
    comment_on(sit(page, desk), SIZE, "Theirs\n")
    expect_all_saved(page)
    late.keyboard.type("Mi")
    expect_verdict(late, SIZE, "Disagree", "Not saved")
    late.keyboard.type("ne\n")
    expect(row(late, SIZE).locator(".reasons")).to_contain_text("Mine")
    expect(row(late, SIZE)).to_contain_text("Stored: Disagree · Theirs")
    assert desk.verdict(SIZE).comment == "Theirs"
    shoot(late, "review-two-comments")
    assert_accessible(late)
    late.get_by_role("button", name=button).click()
    expect_all_saved(late)
    for tab in (page, late):
        expect(row(tab, SIZE).locator(".reasons")).to_contain_text(kept)
    assert desk.verdict(SIZE).comment == kept


def test_words_that_the_round_closed_on_stay_in_sight_as_not_saved(page, desk):
    late = tab_out_of_touch(page, desk)
    comment_on(late, SIZE, "")
    expect_all_saved(late)
    factories.close(desk.round)
    row(late, SIZE).get_by_label("Comment").fill("Too late")
    expect_banner(late, "The round has been closed")
    expect_verdict(late, SIZE, "Disagree", "Not saved")
    expect(row(late, SIZE).locator(".reasons")).to_contain_text("Too late")
    expect(late.get_by_role("button", name="Save mine instead")).to_be_hidden()


def test_put_aside_and_a_reload_keep_own_answers_as_drafts(page_of, desk, shoot):
    desk.ask_first("sex", SIZE)
    page = sit(page_of(desk.reviewer), desk)
    page.keyboard.type("12")
    with page.expect_navigation():
        page.get_by_role("button", name="Put aside").click()
    sit(page, desk)
    expect_verdict(page, "sex", "Male")
    expect(row(page, SIZE).get_by_role("combobox")).to_have_value("2")
    row(page, SIZE).get_by_role("combobox").fill("25")
    expect(row(page, SIZE).locator(".save-state")).to_have_text("Saved")
    page.reload()
    expect(row(page, SIZE).get_by_role("combobox")).to_have_value("25")
    shoot(page, "review-drafts")
    assert [desk.verdict(key).own_answer for key in ("sex", SIZE)] == ["", ""]

    other = sit(page.context.new_page(), desk)
    other.keyboard.press("Enter")
    expect(row(other, SIZE)).to_contain_text("You answered: 25 mm")
    expect_banner(page, "You gave your own answers in another tab")


def test_a_case_is_not_put_aside_over_answers_that_are_not_saved(page_of, desk):
    desk.ask_first("sex", SIZE)
    page = sit(page_of(desk.reviewer), desk)
    page.route("**/draft/", lambda route: route.abort())
    page.keyboard.press("1")
    page.get_by_role("button", name="Put aside").click()
    expect_banner(page, "Sex is not saved")
    expect_verdict(page, "sex", "Male", "Not saved")
    page.unroute_all()
    expect_verdict(page, "sex", "Male")
    expect(page).to_have_url(desk.url)
