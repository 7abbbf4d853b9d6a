import pytest

from tests import factories, references
from tests.browser.axe import assert_accessible
from tests.browser.references import export_reference

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

PLANS = {
    "C1": "Back on 12 March 2021 to see Dr. Okafor about specimen S19-4471",
    "C2": "Imaging in three months",
    "C3": "Review on 2/4/2021, or sooner",
}


def test_a_coordinator_reads_and_releases_free_text(page_of, shoot):
    study = factories.study(cases=3)
    answers = {(case, "follow_up_plans"): text for case, text in PLANS.items()}
    address = f"/studies/{study.pk}/references/{references.reference(study, answers).pk}/"
    page = page_of(factories.member(study, "coordinator"))
    shoot(page, "home-of-a-coordinator")
    page.goto(address)
    assert {row["value"] for row in export_reference(page)} == {"[withheld]"}
    page.get_by_role("link", name="Read and release").click()
    page.get_by_label(PLANS["C3"]).check()
    assert_accessible(page)
    shoot(page, "release-texts")
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Release the unmarked ones too").click()
    expect(page.get_by_role("heading", name="Free text released: 2 of 3")).to_be_visible()
    shoot(page, "export-reference")
    page.goto(address)
    rows = export_reference(page, case_ids=True)
    assert [row["value"] for row in rows] == ["[withheld]", PLANS["C2"], PLANS["C3"]]


def test_what_changed_marks_a_change_at_the_end_of_a_long_answer(page_of, shoot):
    study = factories.study(cases=2)
    plan = "Clinic visit every three months for two years, with a flexible scope each time, " * 2
    for side, sex in [("left", "female"), ("right", "male")]:
        answers = {("C1", "follow_up_plans"): f"{plan}and a scan of the {side} neck"}
        latest = references.reference(study, answers | {("C2", "sex"): sex})
    page = page_of(factories.member(study, "analyst"))
    page.goto(f"/studies/{study.pk}/references/{latest.pk}/")
    expect(page.get_by_text(f"{plan}and a scan of the right neck")).to_be_visible()
    page.get_by_role("link", name="What changed").click()
    expect(page.locator("del")).to_have_text(["left"])
    expect(page.locator("ins")).to_have_text(["right"])
    expect(page.get_by_role("row", name="C2")).to_contain_text("Female")
    assert_accessible(page)
    shoot(page, "reference-changes")
