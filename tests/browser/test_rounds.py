import pytest

from tests import factories

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect


def test_a_coordinator_previews_a_sample_opens_it_and_follows_it(page_of, shoot):
    study = factories.study(cases=4)
    factories.reports(study, "P1", pathology=factories.PATHOLOGY)
    fields = len(factories.run(study).field_keys)
    reviewers = [factories.member(study, "reviewer") for _ in range(3)]
    page = page_of(factories.member(study, "coordinator", "reviewer", name="Zoe"))
    page.goto(f"/studies/{study.pk}/rounds/")
    page.get_by_role("link", name="Draw a sample").click()

    preview = page.get_by_role("region", name="Preview")
    page.get_by_label("Number of cases").fill("2")
    expect(preview).to_contain_text(f"2 of 5 cases, with {2 * fields} values")
    expect(preview.get_by_role("img")).to_be_visible()
    warning = page.get_by_text("you lose sight of")
    expect(warning).to_be_hidden()
    page.get_by_label("Zoe (you)").check()
    expect(warning).to_be_visible()
    shoot(page, "draw")
    page.get_by_label("Zoe (you)").uncheck()

    page.get_by_text("Which cases").click()
    page.get_by_label("Chosen cases").check()
    page.get_by_label("Case ids").fill("C2\nQ7")
    expect(preview).to_contain_text("Q7 (not in this run)")
    shoot(page, "draw-refused")
    page.get_by_label("Case ids").fill("C2")
    expect(preview).to_contain_text(f"1 case, with {fields} values")
    page.get_by_role("button", name="Open round").click()

    expect(page.get_by_text("0 of 3 reviews submitted")).to_be_visible()
    factories.review(study.rounds.get(), reviewers[0])
    expect(page.get_by_text("1 of 3 reviews submitted")).to_be_visible()
    shoot(page, "round")
    page.on("dialog", lambda dialog: dialog.accept())

    def after_the_page_has_refreshed_itself(route):
        closed = route.fetch(max_redirects=0)
        page.wait_for_event("response", lambda response: "hx-refresh" in response.headers)
        route.fulfill(response=closed)

    page.route("**/close/", after_the_page_has_refreshed_itself)
    page.get_by_role("button", name="Close round").click()
    expect(page.get_by_text(f"{fields} values are still unsettled")).to_be_visible()
    shoot(page, "results-closed-early")
