import pytest

from reviewapp.reviews.sampling import Sampling
from tests import factories
from tests.browser.axe import assert_accessible
from tests.browser.references import export_reference
from tests.browser.reviewing import PHONE, open_aged
from tests.reviewapp.reviews.panels import DISAGREE, agree_with_all, small_round, vote

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect


def test_a_coordinator_settles_the_disputes_and_takes_the_reference(page_of, shoot):
    round_ = agree_with_all(small_round(fields=("perineural_invasion", "ecog_status")))
    note = {"cause": "ambiguous_report", "comment": "An addendum may say otherwise."}
    vote(round_, "C1", "perineural_invasion", "absent", DISAGREE, **note)
    vote(round_, "C1", "ecog_status", "2", "3")
    vote(round_, "C2", "ecog_status", DISAGREE, DISAGREE)
    page = page_of(factories.member(factories.close(round_).study, "coordinator"))
    page.goto(f"/studies/{round_.study_id}/rounds/{round_.pk}/results/")
    page.get_by_role("link", name="Settle disputes").click()
    shoot(page, "disputes")
    page.get_by_role("link", name="Settle case by case").click()

    expect(page.locator("mark.lit")).to_contain_text(["Perineural", "invasion"])
    shoot(page, "dispute")
    page.get_by_label("Why that answer").fill("As the addendum says")
    page.get_by_role("button", name="Take this").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("ECOG")
    page.get_by_label("Right answer").fill("0")
    page.get_by_label("Right answer").press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("of C2")
    page.get_by_role("button", name="Exclude").click()
    expect(page.get_by_role("alert")).to_contain_text("Say why")
    shoot(page, "dispute-refused")
    page.get_by_label("Reason").fill("No performance status can be told")
    page.get_by_role("button", name="Exclude").click()

    shoot(page, "disputes-settled")
    disputes = page.url
    page.get_by_label("Name of the reference").fill("Panel of 2026")
    page.get_by_role("button", name="Freeze the reference").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Panel of 2026, version 1")
    shoot(page, "reference")
    assert [(row["value"], row["status"]) for row in export_reference(page, case_ids=True)] == [
        ("absent", "adjudicated"),
        ("0", "adjudicated"),
        ("present", "accepted"),
        ("", "excluded"),
    ]
    page.goto(disputes)
    page.get_by_role("link", name="Perineural invasion").click()
    expect(page.locator("q", has_text="As the addendum says")).to_be_visible()
    shoot(page, "dispute-history")


def test_enter_makes_the_decision_whose_box_it_is_pressed_in(page_of, shoot):
    run = factories.run(factories.study(2), fields=["primary_tumor_size"])
    round_ = factories.close(factories.open_round(run))
    page = page_of(factories.member(round_.study, "coordinator"), **PHONE)
    page.goto(f"/studies/{round_.study_id}/rounds/{round_.pk}/disputes/")
    open_aged(page, page.get_by_role("link", name="Settle case by case").get_attribute("href"))
    page.get_by_label("Right answer").fill("3 cm")
    page.get_by_label("Reason").fill("The report gives two sizes")
    shoot(page, "dispute-phone")
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Tumour size of C1 is excluded.")
    page.get_by_label("Right answer (mm)").fill("3 cm")
    page.get_by_label("Why that answer").press("Enter")
    expect(page.get_by_role("status")).to_have_text("Tumour size of C2 is settled as 30 mm.")


def test_a_word_typed_into_a_list_of_answers_is_read_whole(page_of):
    run = factories.run(factories.study(1), fields=["perineural_invasion"])
    round_ = factories.close(factories.open_round(run))
    page = page_of(factories.member(round_.study, "coordinator"))
    page.goto(f"/studies/{round_.study_id}/rounds/{round_.pk}/disputes/")
    open_aged(page, page.get_by_role("link", name="Settle case by case").get_attribute("href"))
    page.get_by_label("Right answer").press_sequentially("negative")
    page.get_by_role("button", name="Settle").click()
    expect(page.get_by_role("status")).to_contain_text("is settled as Absent.")


def test_each_lit_passage_of_a_long_report_can_be_reached(page_of, shoot):
    study = factories.study(cases=0)
    factories.reports(study, "C1", pathology="PET" + "\nNothing of note." * 80 + "\nPET")
    sampling = Sampling(size=1, seed=1, fields=("pet_suv",))
    round_ = factories.close(factories.open_round(factories.run(study), sampling=sampling))
    page = page_of(factories.member(study, "coordinator"))
    page.goto(f"/studies/{study.pk}/rounds/{round_.pk}/disputes/")
    page.get_by_role("link", name="Settle case by case").click()
    expect(page.locator("#place")).to_have_text("Cue word 1 of 2")
    expect(page.locator("mark.cue").last).not_to_be_in_viewport()
    page.get_by_role("button", name="Next highlight").click()
    expect(page.locator("mark.cue").last).to_be_in_viewport()
    shoot(page, "dispute-cues")
