import zipfile

import pytest

from reviewapp.access.actors import SYSTEM
from reviewapp.privacy.erasure import erase_case
from tests import factories
from tests.browser.axe import assert_accessible
from tests.browser.navigating import go_to
from tests.commands import read_csv

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

EDITS = (
    "case_id,field,value,reason\n"
    "C1,primary_tumor_size,>4 cm,Measured again\nC2,sex,<b>,Typo\nC2,ecog_status,3,Letter\n"
)


def test_a_coordinator_freezes_imports_edits_compares_and_exports(page_of, shoot, tmp_path):
    def look(name):
        assert_accessible(page)
        shoot(page, name)

    def downloaded(link):
        with page.expect_download() as download:
            page.get_by_role("link", name=link).click()
        return download.value

    study = factories.study(cases=3)
    factories.run(study, name="Baseline")
    page = page_of(factories.member(study, "coordinator"))
    dataset = f"/studies/{study.pk}/dataset/"
    page.goto(dataset)
    page.get_by_role("link", name="Versions and export").click()
    for said in ("Frozen. Later edits", "Nothing has changed since version 1"):
        page.get_by_role("button", name="Freeze a version").click()
        expect(page.get_by_text(said)).to_be_visible()
        page.get_by_role("link", name="See all versions").click()

    page.goto(dataset)
    go_to(page, "Edits")
    page.get_by_role("link", name="Import edits").click()
    look("import-edits")
    (tmp_path / "edits.csv").write_text(EDITS)
    page.get_by_label("File").set_input_files(tmp_path / "edits.csv")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("row", name="row 3")).to_contain_text("“<b>”")
    assert not study.edits.exists()
    look("import-edits-preview")
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="See the edits").click()
    expect(page.get_by_text("Measured again")).to_be_visible()

    page.goto(f"{dataset}versions/")
    page.get_by_role("link", name="Since then").click()
    expect(page.get_by_role("row", name="C1")).to_contain_text(">40 mm")
    look("version-changes")
    since = read_csv(downloaded("Download as CSV").path())
    assert ("C2", "1", "3") in [(row["case_id"], row["before"], row["after"]) for row in since]
    page.get_by_role("link", name="ECOG").click()
    expect(page.get_by_role("row", name="C1")).to_have_count(0)

    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C3"))
    page.goto(f"{dataset}versions/")
    page.get_by_role("button", name="Freeze a version").click()
    page.get_by_role("link", name="See all versions").click()
    look("versions")
    page.get_by_role("link", name="From version 1").click()
    assert read_csv(downloaded("Download as CSV").path()) == since
    page.goto(f"{dataset}versions/1/")
    page.get_by_text("Export", exact=True).click()
    look("version")
    export = downloaded("R, with")
    assert export.suggested_filename.endswith("dataset-version-1-withdrawn-r.zip")
    data = zipfile.ZipFile(export.path()).read("data.csv")
    assert [line[:2] for line in data.splitlines()[1:]] == [b"C1", b"C2"]
