"""Progress in a large study."""

import sqlite3
import time

import pytest

from reviewapp.web import waiting
from reviewapp.web.versions import views as versions
from tests import factories
from tests.errands import held_back

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect


@pytest.fixture
def go_on(monkeypatch, live_server):
    with held_back(monkeypatch) as event:
        yield event


@pytest.fixture
def study(live_server):
    study = factories.study(cases=3)
    factories.run(study, fields=["sex", "pack_years"])
    return study


def test_a_click_and_a_download_show_progress_and_end_by_themselves(
    page_of, study, go_on, shoot, monkeypatch
):
    page = page_of(factories.member(study, "coordinator"))
    go_on.set()
    page.goto(f"/studies/{study.pk}/dataset/versions/")
    freeze = page.get_by_role("button", name="Freeze")
    expect(freeze).to_be_visible()
    go_on.clear()
    freeze.click()
    expect(page.get_by_text("Halfway: 50%")).to_be_visible()
    page.reload()
    shoot(page, "waiting-click")
    page.get_by_role("link", name="Prepare").click()
    shoot(page, "waiting-elsewhere")
    page.get_by_role("link", name="still under way").click()
    expect(page.get_by_text("Halfway: 50%")).to_be_visible()
    version_page = versions._frozen

    def slowly(*arguments):
        """So that the page that is being left has time to ask again."""
        time.sleep(1)
        return version_page(*arguments)

    monkeypatch.setattr(versions, "_frozen", slowly)
    go_on.set()
    expect(page.get_by_text("Frozen. Later edits")).to_be_visible()

    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV, a row for each case").click()
    assert "C3" in download.value.path().read_text()
    shoot(page, "waiting-file")
    page.get_by_role("link", name="Go back").click()
    expect(page.get_by_role("heading", name="Version 1")).to_be_visible()


def test_a_preview_shows_progress_and_keeps_its_form_out_of_addresses(page_of, study, go_on, shoot):
    factories.member(study, "reviewer")
    page, addresses = page_of(factories.member(study, "coordinator")), []
    page.on("request", lambda request: addresses.append(request.url))
    go_on.set()
    page.goto(f"/studies/{study.pk}/rounds/new/")
    preview = page.get_by_role("region", name="Preview")
    expect(preview).to_contain_text("3 cases")
    go_on.clear()
    page.get_by_text("Which cases").click()
    page.get_by_label("Chosen cases").check()
    page.get_by_label("Case ids").fill("C2")
    expect(preview).to_contain_text("Halfway: 50%")
    shoot(page, "waiting-part")
    go_on.set()
    expect(preview).to_contain_text("1 case, with 2 values")
    assert not [address for address in addresses if "C2" in address]

    other = factories.run(study, fields=["sex", "ecog_status"])
    page.goto(f"/studies/{study.pk}/dataset/runs/{other.pk}/")
    expect(page.get_by_role("button", name="Adopt")).to_be_visible()
    go_on.clear()
    page.locator("[name=extent]").last.check()
    expect(page.locator("#preview")).to_contain_text("Halfway: 50%")
    go_on.set()
    page.locator("[name=field_keys][value=sex]").uncheck()
    page.locator("[name=field_keys][value=ecog_status]").check()
    page.get_by_role("button", name="Adopt 1 field").click()
    expect(page.get_by_text("is adopted")).to_be_visible()


def test_a_busy_database_and_a_restart_are_explained(page_of, study, go_on, shoot, monkeypatch):
    def give_up(**_):
        error = sqlite3.OperationalError()
        error.sqlite_errorname = "SQLITE_BUSY"
        raise error

    monkeypatch.setattr(versions, "freeze_dataset", give_up)
    page = page_of(factories.member(study, "coordinator"))
    go_on.set()
    page.goto(f"/studies/{study.pk}/dataset/versions/")
    page.get_by_role("button", name="Freeze").click()
    expect(page.get_by_text("Go back to the page that you were on")).to_be_visible()
    shoot(page, "waiting-busy")
    monkeypatch.setattr(waiting, "PROCESS", "another")
    page.reload()
    expect(page.get_by_role("heading", name="ChartQuorum was restarted")).to_be_visible()
    shoot(page, "waiting-restarted")
