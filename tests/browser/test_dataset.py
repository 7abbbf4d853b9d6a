"""The dataset's pages: editing by keyboard, and adopting after a preview."""

import pytest
from django.urls import reverse

from tests import factories
from tests.browser.axe import assert_accessible
from tests.browser.navigating import go_to
from tests.browser.reviewing import expect, row
from tests.datasets import edit, line, value

SIZE, STAGE = "primary_tumor_size", "pathological_tnm"


@pytest.fixture
def study(transactional_db):
    study = factories.study()
    factories.run(study, name="First")
    return study


@pytest.fixture
def page(study, page_of):
    page = page_of(factories.member(study, "coordinator", name="Dr Lee"))
    page.on("dialog", lambda dialog: dialog.accept())
    return page


def open_case(page, study, key, case_id="C1"):
    case = study.cases.get(identifier=case_id)
    page.goto(reverse("dataset_case", args=[study.pk, case.pk]) + f"#{key}")
    expect(row(page, key)).to_be_focused()


def press(page, name):
    named = {"name": name, "exact": True}
    page.get_by_role("button", **named).or_(page.get_by_role("link", **named)).first.click()
    page.wait_for_load_state()


def answer(page, key):
    return row(page, key).locator(".answer")


def test_four_conditions_typed_on_a_cases_page_move_its_charlson_score(study, page, shoot):
    open_case(page, study, "prior_conditions")
    expect(answer(page, "charlson_score")).to_have_text("1")
    page.keyboard.type("eCOPD; heart failure; dementia; stroke\nSeen in the clinic letter")
    assert_accessible(page)
    shoot(page, "dataset-editing", full_page=False)
    page.keyboard.press("Enter")
    expect(answer(page, "charlson_score")).to_have_text("4")
    expect(page.locator("#saved")).to_contain_text("Charlson score is now 4")
    expect(row(page, "prior_conditions")).to_be_focused()
    expect(row(page, "prior_conditions")).to_contain_text("Dr Lee")
    assert_accessible(page)
    shoot(page, "dataset-edited", full_page=False)
    assert value(study, "charlson_score") == ("4", "corrected")

    page.keyboard.press("u")
    expect(answer(page, "charlson_score")).to_have_text("1")
    expect(row(page, "prior_conditions")).to_contain_text("Undid an edit")
    assert value(study, "prior_conditions")[1] == "raw"


def test_a_stale_page_or_an_outage_loses_nothing_that_was_typed(study, page, shoot):
    open_case(page, study, "pack_years")
    page.keyboard.type("e45\nA draft")
    row(page, SIZE).get_by_role("button", name="Edit").click()
    page.keyboard.type("large\nMeasured again\n")
    problem = row(page, SIZE).get_by_role("alert")
    expect(problem).to_contain_text("cannot be read")
    row(page, SIZE).get_by_label("Right value").fill("<3 cm")

    page.route("**/edit/", lambda route: route.abort(), times=1)
    page.keyboard.press("Enter")
    expect(problem).to_contain_text("Not saved")

    edit(study, SIZE, "40")
    edit(study, "pack_years", "10")
    page.keyboard.press("Enter")
    expect(problem).to_contain_text("It is now “40 mm”")
    expect(answer(page, SIZE)).to_have_text("40 mm")
    shoot(page, "dataset-stale", full_page=False)
    page.keyboard.press("Enter")
    expect(answer(page, SIZE)).to_have_text("<30 mm")
    assert line(study, SIZE).reason == "Measured again"

    # The other draft was begun over a value that has gone, and its author has not been told.
    row(page, "pack_years").get_by_label("Reason").press("Enter")
    expect(row(page, "pack_years").get_by_role("alert")).to_contain_text("It is now “10")
    expect(row(page, "pack_years").get_by_label("Right value")).to_have_value("45")


def test_a_passage_is_cited_by_selecting_it_or_by_typing_its_words(study, page):
    def cited(key):
        (span,) = line(study, key).evidence
        return (
            study.cases.get(identifier="C1").reports.get(pk=span.report).text[span.start : span.end]
        )

    factories.reports(study, "C1", imaging="😀 A mass in the larynx.\nThe larynx is\nfixed.")
    open_case(page, study, "anatomic_site")
    page.keyboard.type("elarynx\nOn the scan")
    page.keyboard.press("Tab")
    page.keyboard.type("larynx was\n")
    expect(row(page, "anatomic_site").get_by_role("alert")).to_contain_text("do not hold")
    row(page, "anatomic_site").get_by_label("Evidence").fill("LARYNX is fixed")
    page.keyboard.press("Enter")
    expect(page.locator("mark.lit")).to_contain_text(["larynx"])
    assert cited("anatomic_site") == "larynx is\nfixed"

    row(page, "sex").get_by_role("button", name="Edit").click()
    page.keyboard.type("m")
    page.locator(".reports .report-text").last.dblclick(position={"x": 70, "y": 22})
    expect(row(page, "sex").get_by_label("Evidence")).to_have_value("mass")
    page.keyboard.type("For the test\n")
    expect(answer(page, "sex")).to_have_text("Male")
    assert cited("sex") == "mass"

    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", name="Case C2")).to_be_visible()
    expect(row(page, "sex")).to_be_focused()


def test_a_registry_for_a_benchmark_stays_out_until_adopted_and_can_be_taken_out(
    study, page, shoot
):
    table = f"case_id,field,value\nC1,{STAGE},N2\nC2,sex,male\nFOREIGN,sex,male\n"
    page.goto(reverse("import_reference", args=[study.pk]))
    file = {"name": "Registry.csv", "mimeType": "text/csv", "buffer": table.encode()}
    page.get_by_label("Name", exact=True).fill("Registry")
    page.get_by_label("File", exact=True).set_input_files(file)
    press(page, "Upload")
    press(page, "Import")
    press(page, "Adopt into the dataset…")
    expect(page.get_by_role("row", name="Sex")).to_contain_text("C2 Female → Male")
    assert_accessible(page)
    shoot(page, "dataset-adopt")
    assert value(study, "sex", "C2") == ("female", "raw")

    page.get_by_label("Only some fields").check()
    page.get_by_role("checkbox", name="TNM").check()
    expect(page.get_by_role("button", name="Adopt 1 field")).to_be_visible()
    expect(page.get_by_role("row", name="Sex")).to_have_count(0)
    shoot(page, "dataset-adopt-some")
    press(page, "Adopt 1 field")
    expect(page.get_by_text("1 of its 2 fields adopted by Dr Lee")).to_be_visible()
    assert_accessible(page)
    shoot(page, "dataset-tab")
    expect(page.locator("#cases tbody th")).to_have_text(["C1", "C2", "C3"])
    expect(page.get_by_role("row", name="C1")).to_contain_text("Registry: 1")
    assert value(study, "sex", "C2") == ("female", "raw")

    open_case(page, study, STAGE)
    expect(row(page, STAGE).locator(".origins .badge")).to_have_text(
        ["T: Extracted", "N: Registry"]
    )
    press(page, "One-page summary")
    expect(page.get_by_text("N: Registry")).to_be_visible()
    shoot(page, "dataset-summary")
    press(page, "Dataset")
    page.get_by_role("link", name="Undo the adoption of Registry").click()
    expect(page.get_by_role("row", name="TNM")).to_contain_text("N2")
    assert_accessible(page)
    shoot(page, "dataset-undo")
    press(page, "Undo the adoption")
    expect(page.get_by_role("region", name="Not adopted")).to_contain_text("Registry")
    assert value(study, STAGE) == value(study, STAGE, "C2")


def test_running_one_field_again_keeps_the_others_and_the_saved_filters(study, page, shoot):
    page.goto(reverse("cohort", args=[study.pk]))
    page.get_by_role("checkbox", name="Female").check()
    page.locator("[name=name]").fill("Women")
    press(page, "Apply the filter")
    saved = page.url
    factories.reports(study, "C2", pathology=factories.PATHOLOGY.replace("2.5 cm", "4.1 cm"))
    factories.run(study, name="Sizes again", fields=[SIZE])

    press(page, "Overview")
    expect(page.get_by_text("The newer run “Sizes again” is not adopted.")).to_be_visible()
    go_to(page, "Runs")
    press(page, "Sizes again")
    shoot(page, "dataset-run")
    press(page, "Adopt…")
    expect(page.locator(".changes tbody tr")).to_contain_text(["25 mm → 41 mm"])
    press(page, "Adopt")
    expect(page.locator(".lineups tbody tr")).to_contain_text(["29 fields", "Sizes again"])
    page.get_by_label("Find a case id").fill("c2")
    expect(page.locator("#cases tbody th")).to_have_text(["C2"])

    page.goto(saved)
    expect(page.get_by_role("heading", name="Cohort: 3 of 3 cases")).to_be_visible()
    press(page, "C2")
    expect(answer(page, SIZE)).to_have_text("41 mm")
    expect(answer(page, "pack_years")).to_have_text("30")
