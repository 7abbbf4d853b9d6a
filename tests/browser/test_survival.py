"""Public data, from its files to a survival result."""

import re

import pytest

from tests import factories, needs
from tests.browser.axe import assert_accessible
from tests.browser.navigating import go_to

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect
pytestmark = pytest.mark.usefixtures("few_imputations")


def upload_outcomes(page, study, file):
    page.goto(f"/studies/{study.pk}/survival/")
    page.get_by_role("link", name="Import outcomes").click()
    page.get_by_label("File").set_input_files(file)
    page.get_by_role("button", name="Upload").click()


def finish(page, button):
    page.get_by_role("button", name=button).click()
    expect(page.get_by_text("Waiting its turn")).to_be_visible()
    factories.work()
    expect(page.get_by_role("figure").first).to_be_visible()
    page.wait_for_load_state()


def test_tcga_goes_from_reports_through_patterns_to_a_survival_result(page_of, shoot):
    folder, study = needs.shared("data/tcga-hnsc"), factories.study(cases=0, name="TCGA")
    page = page_of(factories.member(study, "coordinator"))
    page.goto(f"/studies/{study.pk}/")
    page.get_by_role("link", name="Upload reports").click()
    page.locator("[type=file]").set_input_files(folder / "reports.csv")
    page.get_by_role("button", name="Upload").click()
    for step in (
        page.get_by_role("button", name="Import"),
        page.get_by_role("link", name="Start a run"),
    ):
        expect(page.get_by_text("Waiting its turn")).to_be_visible()
        factories.work()
        step.click()
    page.get_by_label("patterns").check()
    page.get_by_role("button", name="Start run").click()
    expect(page.get_by_text("0 of 315 cases read")).to_be_visible()
    factories.work()
    expect(page.get_by_text("315 of 315 cases read")).to_be_visible()

    upload_outcomes(page, study, folder / "outcomes.csv")
    expect(page.get_by_role("alert")).to_contain_text("days, months or years")
    page.get_by_label("Times are in").select_option("days")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator(".figures")).to_contain_text("New343")
    assert_accessible(page)
    shoot(page, "outcomes-times")
    page.get_by_role("button", name="Import").click()
    page.get_by_role("link", name="See the outcomes").click()
    expect(page.get_by_role("link", name="No report: 28")).to_be_visible()

    go_to(page, "Cohort")
    assert_accessible(page)
    shoot(page, "cohort")
    page.get_by_role("group", name="Perineural invasion").get_by_label("Present").check()
    page.get_by_label("Save as").fill("With PNI")
    page.get_by_role("button", name="Apply the filter").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("of 343 cases")
    page.locator("#cases tbody a").first.click()
    page.get_by_role("link", name="One-page summary").click()
    expect(page.get_by_role("button", name="Print")).to_be_visible()
    assert_accessible(page)
    shoot(page, "case-summary")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
    page.get_by_role("row", name="Perineural invasion").first.get_by_role("link").click()
    expect(page.locator("mark.lit").first).to_be_in_viewport()

    page.get_by_role("link", name="Dataset", exact=True).click()
    go_to(page, "Survival")
    expect(page.get_by_label("HPV: variables")).not_to_be_checked()
    expect(page.get_by_role("row", name="HPV")).to_contain_text("Too sparse")
    assert_accessible(page)
    shoot(page, "cox-form")
    finish(page, "Fit the model")
    expect(page.get_by_role("region", name="Adjusted hazard ratios")).to_contain_text("imputation")
    assert_accessible(page)
    shoot(page, "cox-tcga")

    page.get_by_role("link", name="Another analysis").click()
    page.get_by_role("link", name="Make a variable").click()
    page.get_by_label("Make it from").select_option(label="Positive lymph nodes")
    cut = page.get_by_role("form", name="Cut it into groups")
    cut.get_by_label("Cut at").fill("0, 3")
    cut.get_by_label("Name of the new variable").fill("Node burden")
    assert_accessible(page)
    shoot(page, "make-variable")
    cut.get_by_role("button").click()
    expect(page.get_by_role("row", name="Node burden")).to_contain_text("Over 3")
    shoot(page, "made-variables")

    page.get_by_role("link", name="Analyse survival").click()
    page.get_by_role("link", name="Added value").click()
    for box in page.locator("[name=added]:checked").all()[::-1]:
        box.uncheck()
    page.get_by_label("Perineural invasion: added").check()
    page.get_by_label("Differentiation: added").check()
    page.get_by_label("PFI", exact=True).uncheck()
    assert_accessible(page)
    shoot(page, "survival-form")
    finish(page, "Compare the two models")
    page.get_by_text("The hazard ratios in numbers").click()
    ratios = page.get_by_role("region", name="Adjusted hazard ratios")
    for term in (
        "age",
        "Male vs Female",
        "cT: T4",
        "cN: N2-3",
        "Present vs Absent",
        "Moderate vs Well",
    ):
        expect(ratios).to_contain_text(term)
    assert_accessible(page)
    shoot(page, "survival-tcga")

    go_to(page, "Cohort")
    finish(page, "Figure and table")
    shoot(page, "cohort-figure")


def test_radcure_goes_through_all_four_endpoints(page_of, shoot):
    study = factories.study(cases=0, name="RADCURE")
    page = page_of(factories.member(study, "coordinator"))
    upload_outcomes(page, study, needs.shared("data/radcure/clinical.xlsx"))
    factories.work()
    expect(page.get_by_role("row", name="DistFS").first).to_contain_text("408")
    shoot(page, "outcomes-dates")
    page.get_by_role("button", name="Import").click()
    factories.work()
    expect(page.get_by_text("is imported")).to_be_visible()
    shoot(page, "outcomes")
    page.get_by_role("link", name="Analyse survival").click()
    page.get_by_role("link", name="Added value").click()
    finish(page, "Compare the two models")
    expect(page.get_by_text("The added variables improve the model")).to_have_count(4)
    shoot(page, "survival-radcure")

    page.get_by_role("link", name="Another analysis").click()
    page.get_by_role("navigation", name="Analysis").get_by_text("Each variable").click()
    for box in page.locator("[name=alone]:checked").all()[::-1]:
        box.set_checked(box.get_attribute("value") in ("column:Age", "column:T", "column:HPV"))
    finish(page, "Test each on its own")
    assert_accessible(page)
    shoot(page, "univariate")
    finish(page, re.compile("^Curves of T$"))
    expect(page.get_by_role("figure")).to_have_count(4)
    shoot(page, "curves")

    go_to(page, "Cohort")
    page.get_by_text("Table 1, for a paper").click()
    page.get_by_label("A column for each level of").select_option(label="HPV")
    page.get_by_label("Describe", exact=True).select_option("DistFS")
    shoot(page, "baseline-form")
    finish(page, "Make Table 1")
    expect(page.get_by_role("row", name="Deaths without the event")).to_be_visible()
    assert_accessible(page)
    shoot(page, "baseline")
