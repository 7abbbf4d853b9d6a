"""The published review's report, and a registry's way to a benchmark."""

import pytest

from reviewapp.studies.models import Study
from tests import factories, needs
from tests.browser.axe import assert_accessible
from tests.browser.navigating import go_to
from tests.commands import command, read_csv
from tests.stand_in import EMBEDDING_MODEL

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect


def test_the_published_review_leads_from_its_figures_to_its_cases(page_of, new_page, shoot):
    verdicts = needs.shared("data/published-review/verdicts.csv")
    command("import_verdicts", "The published review", verdicts, "--round", "Three oncologists")
    study = Study.objects.get()
    page = page_of(factories.member(study, "analyst"))
    page.goto(f"/studies/{study.pk}/rounds/{study.rounds.get().pk}/results/")
    expect(page.locator(".weakest tbody tr").nth(1)).to_contain_text("Charlson")
    expect(page.locator(".weakest tbody tr").nth(1)).to_contain_text("settle its definition")
    shoot(page, "report-summary")
    factories.work()
    for part in ("Precision and recall", "Agreement", "Disagreements"):
        page.get_by_role("link", name=part, exact=True).click()
        page.wait_for_load_state()
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
        assert_accessible(page)
        shoot(page, f"report-{part.split()[0].lower()}")
    page.get_by_role("link", name="All disagreed").click()
    expect(page.locator("#values article")).to_have_count(4)
    with page.expect_download() as download:
        page.get_by_role("link", name="Flows as CSV").click()
    assert sum(int(row["count"]) for row in read_csv(download.value.path())) > 100

    go_to(page, "Report")
    shoot(page, "report-choose")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    document = new_page()
    document.set_content(download.value.path().read_text())
    expect(document.get_by_role("figure")).to_have_count(4)
    shoot(document, "report-document")


def test_a_registry_becomes_a_benchmark_whose_cells_open_their_mistakes(
    page_of, shoot, stand_in, tmp_path
):
    stand_in.answers |= {"sex": ["male", [6]], "perineural_invasion": ["present", [3]]}
    study, file = factories.study(cases=3), tmp_path / "registry.csv"
    answers = ["sex,female", "perineural_invasion,present", "presenting_symptoms,sore tongue"]
    rows = ["case_id,field,value", *(f"C{n},{each}" for n in (1, 2, 3) for each in answers)]
    page = page_of(factories.member(study, "coordinator"))
    for kept in (rows[:-1], rows):
        file.write_text("\n".join(kept))
        page.goto(f"/studies/{study.pk}/references/")
        page.get_by_role("link", name="Import a reference").click()
        page.get_by_label("Name").fill("Registry")
        page.get_by_label("File").set_input_files(file)
        page.get_by_role("button", name="Upload").click()
        page.get_by_role("button", name="Import", exact=True).click()
        page.get_by_role("link", name="See the reference").click()
    page.get_by_role("link", name="What changed").click()
    expect(page.get_by_text("1 answer differs from version 1")).to_be_visible()
    shoot(page, "reference-changes")
    page.go_back()

    page.get_by_role("link", name="Benchmark models").click()
    page.get_by_label(stand_in.model).check()
    page.get_by_label("patterns").check()
    page.get_by_text("How free text is compared").click()
    page.get_by_label("Embedding model").select_option(EMBEDDING_MODEL)
    shoot(page, "benchmark-new")
    page.get_by_role("button", name="Start benchmark").click()
    expect(page.get_by_text("The ranking appears when")).to_be_visible()
    shoot(page, "benchmark-running")
    factories.work()
    expect(page.get_by_text("Waiting its turn")).to_be_visible()
    factories.work()
    expect(page.get_by_role("figure")).to_have_count(2)
    assert_accessible(page)
    shoot(page, "benchmark")
    page.get_by_role("row", name="Sex").get_by_role("link", name="0 of 3").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sex: 3 mistakes")
    expect(page.locator(".excerpt mark").first).to_be_visible()
    assert_accessible(page)
    shoot(page, "benchmark-mistakes")

    page.get_by_role("link", name="Back to the ranking").click()
    page.get_by_role("link", name="As published").click()
    expect(page.get_by_text("Waiting its turn")).to_be_visible()
    factories.work()
    expect(page.get_by_role("figure")).to_have_count(3)
    shoot(page, "benchmark-as-published")
