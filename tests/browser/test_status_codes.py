import pytest

from tests import factories
from tests.browser.axe import assert_accessible

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect


def test_a_coordinator_is_asked_which_code_means_death(page_of, shoot, tmp_path):
    rows = [f"P{at},{at + 10},{int(at >= 3)},61" for at in range(10)]
    (tmp_path / "registry.csv").write_text("\n".join(["id,months,vital_status,age", *rows]))
    study = factories.study(cases=0)
    page = page_of(factories.member(study, "coordinator"))
    page.goto(f"/studies/{study.pk}/survival/")
    page.get_by_role("link", name="Import outcomes").click()
    page.get_by_label("File").set_input_files(tmp_path / "registry.csv")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("dead or alive")
    expect(page.get_by_role("button", name="Import")).to_have_count(0)
    assert_accessible(page)
    shoot(page, "outcomes-question")
    page.get_by_label("vital_status: 0 means").select_option(label="Dead")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("“0” means dead (3 rows); “1” means alive (7 rows)")).to_be_visible()
    shoot(page, "outcomes-answered")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("is imported")).to_be_visible()
