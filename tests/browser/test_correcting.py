import pytest

from reviewapp.studies.models import Report
from tests import documents, factories
from tests.browser.axe import assert_accessible

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect
NECK = (
    "Left neck, dissection: metastatic carcinoma in 2 of 31 nodes.\nExtranodal extension: absent."
)


def test_a_coordinator_answers_an_import_and_then_moves_and_restores_a_report(page_of, shoot):
    def look(name):
        assert_accessible(page)
        shoot(page, name)

    study = factories.study(cases=0)
    table = f'id,kind,text\n0021,path,"{factories.PATHOLOGY}"\n0021,path,"{NECK}"'
    factories.upload(study, table)
    files = {
        "0021_pathology.txt": NECK.replace("2 of", "3 of").replace("absent", "present"),
        "0021_MRI.txt": "A mass of the left tongue.",
        "0024_20190301_consult.txt": factories.CONSULTATION,
        "README.txt": "Exported on Monday.",
    }
    page = page_of(factories.member(study, "coordinator"))
    page.goto(f"/studies/{study.pk}/import/reports/")
    upload = {"name": "march.zip", "mimeType": "", "buffer": documents.zipped(files)}
    page.get_by_label("File").set_input_files(upload)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Waiting its turn")).to_be_visible()
    factories.work()
    expect(page.get_by_role("row", name="0024_2019")).to_contain_text("2019-03-01")
    look("import-questions")
    page.get_by_label("Replace report").first.check()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Waiting its turn")).to_be_visible()
    factories.work()
    page.get_by_role("link", name="See the cases").click()

    page.get_by_role("link", name="0021").click()
    page.get_by_role("link", name="Correct its reports").click()
    look("case-reports")
    page.get_by_role("article").filter(has_text="3 of 31").get_by_role("link").click()
    look("case-report")
    page.get_by_label("The right case's id").fill("0024")
    page.get_by_role("button", name="Move it").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("0024")
    expect(page.get_by_text("3 of 31")).to_be_visible()

    page.goto(f"/studies/{study.pk}/cases/{study.cases.get(identifier='0021').pk}/")
    page.get_by_role("link", name=f"Report {Report.objects.get(text=NECK).pk}").click()
    look("case-report-earlier")
    page.get_by_role("button", name="Restore it").click()
    expect(page.get_by_text("2 of 31")).to_be_visible()
