import pytest

from tests import documents, factories
from tests.browser.axe import assert_accessible

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect


def test_a_coordinator_sees_wrong_letters_and_names_the_encoding(page_of, shoot):
    def upload(kind, name, data):
        page.goto(f"/studies/{study.pk}/import/{kind}/")
        page.get_by_label("File").set_input_files({"name": name, "mimeType": "", "buffer": data})
        press("Upload")

    def press(button):
        with page.expect_navigation():
            page.get_by_role("button", name=button, exact=True).click()
        factories.work()
        page.reload()

    study = factories.study(cases=0)
    page = page_of(factories.member(study, "coordinator"))
    upload("reports", "a.zip", documents.zipped({"7_path.txt": "Rak języka".encode("cp1250")}))
    expect(page.get_by_text("which gives: jêzyka")).to_be_visible()
    assert_accessible(page)
    shoot(page, "import-accents")
    page.get_by_label("Encoding").select_option("cp1250")
    press("Preview again")
    expect(page.get_by_text("which gives: języka")).to_be_visible()
    press("Import")
    assert study.cases.get().reports.get().text == "Rak języka"

    upload("outcomes", "a.csv", "id,os_days,os_event,очаг\n7,40,1,язык".encode("cp1251"))
    expect(page.get_by_role("alert")).to_contain_text("Name its encoding")
    shoot(page, "import-encoding")
    page.get_by_label("Encoding").select_option("cp1251")
    press("Preview again")
    expect(page.get_by_text("which gives: очаг, язык")).to_be_visible()
    expect(page.get_by_label("Encoding")).to_have_value("cp1251")
