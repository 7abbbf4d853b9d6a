import pytest

from reviewapp.reviews.models import Plant
from tests import factories
from tests.browser.reviewing import STORED, expect, expect_all_saved, row, sit
from tests.reviewing import Desk

FIELDS = ["sex", "ecog_status", "primary_tumor_size", "perineural_invasion", "smoking_history"]


@pytest.fixture
def run():
    return factories.run(factories.study(cases=4), fields=FIELDS)


def test_a_planted_value_gives_way_to_the_real_one_in_every_tab(run, page_of, shoot):
    panel = [factories.member(run.study, "reviewer")]
    desk = Desk(factories.open_round(run, panel, size=1, planted_share=0.2))
    key = Plant.objects.get().item.value.field
    page = sit(page_of(desk.reviewer), desk)
    other = sit(page.context.new_page(), desk)
    other.route(STORED, lambda route: route.abort())
    page.bring_to_front()
    page.keyboard.type("a" * len(FIELDS))
    expect_all_saved(page)
    page.keyboard.press("Enter")

    expect(page.locator(".row.current")).to_contain_text("was planted, and you agreed with it")
    shoot(page, "planted-revealed")
    other.unroute(STORED)
    other.evaluate("dispatchEvent(new Event('focus'))")
    expect(row(other, key)).to_contain_text("This is the real value")
    page.keyboard.press("a")
    page.keyboard.press("Enter")
    expect(page.get_by_text("You have finished")).to_be_visible()


def test_a_coordinator_certifies_with_what_an_earlier_round_answered(run, page_of, shoot):
    first = factories.close(factories.review_all(factories.open_round(run, size=2)))
    page = page_of(factories.member(run.study, "coordinator"))
    page.goto(f"/studies/{run.study_id}/rounds/new/")
    preview = page.get_by_role("region", name="Preview")
    page.get_by_text("Which cases").click()
    page.get_by_label("An earlier round's cases again").check()
    expect(preview).to_contain_text("2 of 4 cases, with 0 values")
    page.get_by_label("Until each field is certified").check()
    expect(preview).to_contain_text("At most 4 cases, in random order")
    expect(preview).to_contain_text("10 of 20 values")
    shoot(page, "draw-certifying")
    page.get_by_role("button", name="Open round").click()

    expect(page.get_by_text("5 of 5 fields still to be decided")).to_be_visible()
    wrong = {(f"C{number}", "sex") for number in range(1, 5)}
    factories.review_all(run.rounds.exclude(pk=first.pk).get(), disagree=wrong)
    page.reload()
    expect(page.get_by_text("No field needs more verdicts")).to_be_visible()
    shoot(page, "round-certifying")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Close round").click()
    expect(page.get_by_text("Certified at least 90% accurate in these 4 cases.")).to_have_count(4)
    expect(page.get_by_text("Shown to be less than 90% accurate")).to_be_visible()
    shoot(page, "certificates")
