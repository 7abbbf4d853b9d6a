import pytest

from reviewapp.access.models import User
from tests import factories
from tests.browser.axe import assert_accessible

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect


def test_an_administrator_finds_health_audit_erasure_and_the_api(page_of, shoot, stand_in):
    def look(name):
        page.wait_for_load_state()
        assert_accessible(page)
        shoot(page, name)

    study = factories.study(cases=1)
    user = factories.member(study, "coordinator")
    User.objects.filter(pk=user.pk).update(is_superuser=True, is_staff=True)
    page = page_of(user)
    page.get_by_role("link", name="Health").click()
    expect(page.get_by_role("row", name="Worker")).to_contain_text("Failing")
    look("health")
    page.goto(f"/studies/{study.pk}/cases/{study.cases.get().pk}/")
    page.get_by_role("link", name="Erase").click()
    look("erase")
    page.get_by_label("Type the case's id").fill("C1")
    page.get_by_role("button", name="Erase for good").click()
    page.get_by_role("link", name="Audit").click()
    page.get_by_label("Who saw").fill("C1")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#entries tbody tr")).to_contain_text(["Erased a case", "Read the reports"])
    look("audit")

    page.goto("/tokens/")
    page.get_by_label("What it is for").fill("Notebook")
    page.get_by_role("button", name="Make a token").click()
    look("tokens")
    page.get_by_role("link", name="See the API").click()
    expect(page.get_by_text("/api/studies/{study_id}/benchmarks/")).to_be_visible()
    shoot(page, "api")


def test_a_page_that_is_left_alone_is_covered(page_of, shoot, settings):
    study = factories.study(cases=1)
    page = page_of(factories.member(study, "analyst"))
    settings.IDLE_SECONDS = 3
    page.goto(f"/studies/{study.pk}/cases/{study.cases.get().pk}/")
    expect(page.get_by_role("dialog", name="Sign in again")).to_be_visible(timeout=15_000)
    shoot(page, "signed-out")
