"""From a file of checked cases to hazard ratios that are corrected for extraction error."""

import pytest
from django.urls import reverse

from tests import factories
from tests.browser.axe import assert_accessible
from tests.commands import command
from tests.reviewapp.analyses.test_corrected_ratios import DRAWN, PNI, RIGHT, misread_study

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect


def test_a_reference_that_is_ticked_as_a_random_sample_corrects_a_model(page_of, shoot, tmp_path):
    study, file = misread_study(), tmp_path / "audit.csv"
    RIGHT[DRAWN].rename_axis("case_id").rename(PNI).to_csv(file)
    page = page_of(factories.member(study, "coordinator"))
    page.goto(reverse("import_reference", args=[study.pk]))
    page.get_by_label("Name").fill("Audit")
    page.get_by_label("File").set_input_files(file)
    page.get_by_label("simple random sample").check()
    shoot(page, "random-sample")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("This is a preview")).to_be_visible()
    expect(page.get_by_label("simple random sample")).to_be_checked()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("is imported")).to_be_visible()

    command("analyze", study, "cox", "--variables", f"age,{PNI}")
    page.goto(reverse("cohort_result", args=[study.pk, study.analyses.get().pk]))
    ratios = page.get_by_role("region", name="Adjusted hazard ratios")
    expect(ratios).to_contain_text("Corrected for extraction error (100)")
    expect(page.get_by_role("region", name="How much more review")).to_contain_text("sample of 50")
    assert_accessible(page)
    shoot(page, "raked")
