"""From an empty data directory to a reference, against `chartquorum serve` and its real worker."""

import csv
import re
from threading import Event
from urllib.parse import urlsplit

import pytest

from reviewapp.example.synthetic import make_cases
from tests import needs
from tests.browser.references import export_reference
from tests.browser.reviewing import expect
from tests.factories import PASSWORD
from tests.installation import PATIENCE, Installation
from tests.stand_in import StandIn, answer

CASES, SAMPLE = 6, 2
REVIEWERS = ["Reviewer One", "Reviewer Two", "Reviewer Three"]
# Two reject the first field, so the majority does; one alone rejects the second.
DISAGREES = {"Reviewer One": {"sex", "anatomic_site"}, "Reviewer Two": {"sex"}}


@pytest.fixture
def reports(tmp_path):
    cases = make_cases(CASES, seed=1, phrases=needs.ROOT / "fixtures" / "example")
    rows = [(case.case_id, each.kind, each.text) for case in cases for each in case.reports]
    with (tmp_path / "reports.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("case_id", "kind", "text"), *rows, ("SYN-9999", "", "")])
    return tmp_path / "reports.csv"


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()
    page.wait_for_load_state()


def invite(page, name, role):
    page.get_by_label("Username").fill(name.lower().replace(" ", "."))
    page.get_by_label("Full name").fill(name)
    page.get_by_role("checkbox", name="Reviewer").uncheck()
    page.get_by_role("checkbox", name=re.compile(f"^{role}")).check()
    press(page, "Add to study")
    return page.get_by_label(f"Invitation link of {name}").input_value()


def accept(page, link, shoot):
    page.goto(link)
    shoot(page, "invitation")
    page.get_by_label("New password", exact=True).fill(PASSWORD)
    page.get_by_label("New password again").fill(PASSWORD)
    press(page, "Set password and sign in")
    return page


def review_all(page, disagree, shoot):
    press(page, "Start reviewing")
    for _ in range(SAMPLE):
        expect(page.locator(".row.current")).to_be_visible()
        if questions := page.locator(".question").all():
            shoot(page, "answer-first", full_page=False)
            for question in questions:
                question.get_by_role("button", name="Not inferred").click()
        expect(page.get_by_role("button", name="Submit case")).to_be_visible()
        expect(page.locator(".row.current")).to_be_visible()
        keys = page.locator(".row").evaluate_all("rows => rows.map(row => row.dataset.key)")
        assert len(keys) == 30
        for key in keys:
            page.keyboard.type("d\n" if key in disagree else "a")
        shoot(page, "review", full_page=False)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    expect(page.get_by_text("You have finished")).to_be_visible()


def test_a_coordinator_and_three_reviewers_do_the_whole_job(tmp_path, reports, new_page, shoot):
    seen_busy = Event()

    def answer_once_seen(exchange):
        seen_busy.wait(PATIENCE)
        answer(exchange)

    with StandIn() as ollama, Installation(tmp_path, OLLAMA_HOST=ollama.host) as site:
        ollama.script = [None] * CASES + [answer_once_seen]  # about halfway through the run
        url, greeting = site.serve()
        page = new_page()
        page.goto(url)
        shoot(page, "setup")
        page.get_by_label("Setup code").fill(re.search(r"code=(\w+)", greeting)[1])
        page.get_by_label("Full name").fill("Study Coordinator")
        page.get_by_label("Username").fill("coordinator")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password again").fill(PASSWORD)
        press(page, "Create administrator")
        shoot(page, "home-empty")

        press(page, "New study")
        page.get_by_label("Study name").fill("Synthetic cohort")
        shoot(page, "new-study")
        press(page, "Create study")
        shoot(page, "overview-empty")

        press(page, "Upload reports")
        page.get_by_label("File", exact=True).set_input_files(reports)
        shoot(page, "upload")
        press(page, "Upload")
        press(page, "Import")
        expect(page.get_by_role("row", name="SYN-9999")).to_contain_text("the report is blank")
        shoot(page, "imported")

        press(page, "Start a run")
        expect(page.get_by_role("radio", name=ollama.model)).to_be_checked()
        shoot(page, "new-run")
        press(page, "Start run")
        expect(page.get_by_text("Under a minute left")).to_be_visible(timeout=120_000)
        shoot(page, "run-busy")
        seen_busy.set()
        expect(page.get_by_role("link", name="Start certifying")).to_be_visible(timeout=120_000)
        expect(page.get_by_text(f"{CASES} of {CASES} cases read")).to_be_visible()
        shoot(page, "run-finished")

        press(page, "People")
        links = {name: invite(page, name, "Reviewer") for name in REVIEWERS}
        analyst_link = invite(page, "Study Analyst", "Analyst")
        shoot(page, "people")

        press(page, "Overview")
        press(page, "Start certifying")
        shoot(page, "new-certifying-round")
        page.get_by_role("radio", name="Stratified sample").check()
        page.get_by_label("Number of cases").fill(str(SAMPLE))
        # Some seeds ask for sex first, and the panel's own answers then settle its dispute.
        page.locator("[name=seed]").fill("2")
        page.get_by_text("Planted values, and earlier verdicts").click()
        page.get_by_label("Planted wrong values").fill("0")  # these reviewers read nothing
        shoot(page, "new-round")
        press(page, "Open round")
        shoot(page, "round-open")

        for name, link in links.items():
            reviewer = accept(new_page(), link, shoot)
            shoot(reviewer, "home-reviewer")
            press(reviewer, "Open your queue")
            shoot(reviewer, "queue")
            review_all(reviewer, DISAGREES.get(name, ()), shoot)
            assert ollama.model not in reviewer.content()

        page.reload()
        page.on("dialog", lambda dialog: dialog.accept())
        press(page, "Close round")
        expect(page.get_by_role("row", name="All fields")).to_contain_text("58 of 60")
        expect(page.get_by_role("row", name="Sex")).to_contain_text("0.0%")
        shoot(page, "results")

        press(page, "Settle disputes")
        press(page, "Settle case by case")
        for _ in range(SAMPLE):
            page.get_by_label("Reason").fill("The reports do not say")
            with page.expect_navigation():
                press(page, "Exclude")
        with page.expect_navigation():
            press(page, "Freeze the reference")

        analyst = accept(new_page(), analyst_link, shoot)
        analyst.goto(page.url)
        reference = export_reference(analyst)
        assert len(reference) == SAMPLE * 30
        assert {row["field"] for row in reference if not row["value"]} == {"sex"}
        assert {row["agree"] for row in reference if row["field"] == "anatomic_site"} == {"2"}

        # htmx notes the present page's path, and nothing else may be there.
        stored = "[localStorage, sessionStorage].flatMap(Object.values)"
        for each in (page, reviewer):
            assert set(each.evaluate(stored)) <= {urlsplit(each.url).path}
        assert "Traceback" not in site.log
        assert "ERROR" not in site.log
