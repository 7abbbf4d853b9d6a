"""Each main page of the example study, as `demo` builds it, and the docs' pictures of it."""

from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.access.operations import set_password
from reviewapp.example import stability
from reviewapp.example import study as example
from reviewapp.studies.models import Study
from tests import factories
from tests.browser.axe import assert_accessible
from tests.browser.reviewing import expect, expect_all_saved, row
from tests.factories import PASSWORD

CASES = 300
PICTURED = "perineural_invasion"


def visitor(username):
    user = User.objects.get(username=username)
    set_password(actor=SYSTEM, user=user, password=PASSWORD)
    return user


def coordinators_pages(study):
    run, (closed, open_, _) = study.runs.get(name="Baseline"), study.rounds.order_by("pk")
    ids = {
        "case": [study.cases.first().pk],
        "run": [run.pk],
        "run_case": [run.pk, run.cases.first().pk],
        "run_rules": [run.pk],
        "round": [open_.pk],
        "results": [closed.pk],
        "adjudication": [closed.pk],
        "reference": [study.references.latest("pk").pk],
        "adopt_reference": [study.references.get(name="Synthetic registry").pk],
        "benchmark": [study.benchmarks.get().pk],
        "trial": [study.draft_trials.get().pk],
        "cohort_result": [study.analyses.get(kind="survival").pk],
    } | {
        name: [study.experiments.get().pk]
        for name in ("experiment", "experiment_prompts", "experiment_consensus", "repairs")
    }
    plain = ["study", "cases", "upload_reports", "schema", "people"]
    plain += ["runs", "new_run", "rounds", "new_round", "references", "benchmarks"]
    plain += ["dataset", "dataset_edits", "experiments", "cohort", "survival", "study_report"]
    return {name: reverse(name, args=[study.pk, *ids.get(name, [])]) for name in [*plain, *ids]}


def test_every_main_page_opens_and_is_accessible(transactional_db, page_of, shoot):
    def look(page, name):
        assert_accessible(page)
        shoot(page, name, full_page=False)

    study = example.build(CASES)
    factories.work()
    assert {each.problem or each.stage for each in study.analyses.all()} == {"done"}
    verdicts = study.analyses.get(kind="stability").table("stability").records
    assert {row["field"]: row["verdict"] for row in verdicts if row["verdict"] != "stable"} == {
        stability.BY_WORDING: "wording",
        stability.BY_MODEL: "model",
        stability.BY_TEMPERATURE: "temperature",
    }

    page = page_of(visitor("reviewer"))
    look(page, "example-home")
    page.get_by_role("link", name="Open your queue").click()
    look(page, "example-queue")
    page.get_by_role("link", name="Start reviewing").click()
    expect(page.locator(".row.current")).to_be_visible()
    look(page, "example-answer-first")
    for question in page.locator(".question").all():
        question.get_by_role("button", name="Not inferred").click()
    expect(row(page, "sex").get_by_role("button", name="Agree", exact=True)).to_be_visible()
    expect(row(page, "sex")).to_be_focused()
    page.keyboard.type("a" * study.runs.get(name="Baseline").field_keys.index(PICTURED))
    expect(row(page, PICTURED)).to_be_focused()
    expect_all_saved(page)
    look(page, "review")
    expect(page.locator("#place")).to_contain_text("Evidence 1 of")

    page = page_of(visitor("coordinator"))
    for name, url in coordinators_pages(study).items():
        assert page.goto(url).ok, name
        expect(page.get_by_text("Waiting its turn")).to_have_count(0)
        if name == "study":
            expect(page.get_by_role("region", name="The study in numbers")).to_be_visible()
        look(page, f"example-{name}")
    reusing = study.runs.get(name="Simulated model, two more")
    page.goto(reverse("run_case", args=[study.pk, reusing.pk, reusing.cases.first().pk]))
    expect(page.get_by_text("Answer reused from Simulated model, four fields")).to_have_count(4)
    look(page, "example-reuse")
    page.goto(reverse("results", args=[study.pk, study.rounds.latest("pk").pk]))
    expect(page.get_by_role("heading", name="Certificates", exact=True)).to_be_visible()
    expect(page.get_by_text("Certified at least 90% accurate").first).to_be_visible()
    look(page, "example-certificates")
    page.goto(reverse("version", args=[study.pk, 2]))
    expect(page.get_by_text("Certified at least 90%")).to_have_count(len(example.CERTIFIED_FIELDS))
    look(page, "example-version")
    page.goto(coordinators_pages(study)["adjudication"])
    page.locator("tbody a").first.click()
    page.wait_for_load_state()
    look(page, "example-dispute")

    page.goto(coordinators_pages(study)["trial"])
    expect(page.get_by_role("heading", name="became wrong").first).to_be_visible()

    page.goto(reverse("checking", args=[study.pk]))
    expect(page.get_by_text("95% interval")).to_be_visible()
    look(page, "example-checking")
    page.get_by_role("link", name="Open your queue").click()
    page.get_by_role("link", name="Start checking").click()
    expect(page.locator(".row.current")).to_be_visible()
    shoot(page, "example-check_case", full_page=False)

    followed = Study.objects.get(name=example.FOLLOW_UP)
    page.goto(reverse("dataset_case", args=[followed.pk, followed.cases.earliest("pk").pk]))
    expect(page.locator(".lanes")).to_contain_text("pembrolizumab")
    look(page, "example-timeline")
    page.goto(reverse("survival", args=[followed.pk]))
    expect(page.get_by_text("recurrences (extracted)").first).to_be_attached()
    look(page, "example-extracted_endpoint")

    page.goto(coordinators_pages(study)["dataset"])
    page.get_by_role("link", name="Prior conditions of").first.click()
    expect(row(page, "prior_conditions")).to_be_focused()
    expect(row(page, "charlson_score")).to_contain_text("dementia 1")
    page.keyboard.press("e")
    page.keyboard.press("End")
    page.keyboard.type("; heart failure\nTrying it out")
    look(page, "example-dataset_case")
