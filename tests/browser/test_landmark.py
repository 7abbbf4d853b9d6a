from django.urls import reverse

from reviewapp.runs.selection import Selection
from tests import factories
from tests.browser.axe import assert_accessible
from tests.browser.reviewing import expect, row
from tests.reviewapp.cohorts.test_landmark import PNI, analysed, made


def test_a_run_is_mended_and_an_editor_vouches_for_a_value(transactional_db, page_of, shoot):
    study, run = made(selection=Selection())
    page = page_of(factories.member(study, "coordinator"))
    page.goto(reverse("survival", args=[study.pk]))
    page.get_by_text("Landmark: day 90").click()
    assert_accessible(page)
    shoot(page, "landmark")
    page.get_by_role("button", name="Read up to the landmark").click()
    expect(page.get_by_text("being read again")).to_be_visible()
    factories.work(run)

    case = study.cases.get(identifier="failed")
    page.goto(reverse("dataset_case", args=[study.pk, case.pk]) + f"#{PNI}")
    expect(row(page, PNI)).to_be_focused()
    page.keyboard.press("e")
    row(page, PNI).get_by_label("Right value").select_option(label="Present")
    row(page, PNI).locator("[name=reason]").fill("In the first slides")
    row(page, PNI).get_by_label("Known by the landmark").select_option("yes")
    assert_accessible(page)
    shoot(page, "landmark-edit")
    row(page, PNI).get_by_role("button", name="Save").click()
    expect(row(page, PNI).get_by_text("Known by day 90").first).to_be_attached()
    assert analysed(study)["failed"] == ("present", 10)
