"""From a result that has fallen behind to a current report, as an analyst clicks it."""

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.benchmark.operations import rank_benchmark
from reviewapp.benchmarking.operations import start_benchmark
from reviewapp.cohorts.filters import Condition, store_filter
from reviewapp.datasets.adopting import adopt
from tests import factories, references
from tests.browser.axe import assert_accessible
from tests.browser.reviewing import expect
from tests.reviewapp.analyses import studies
from tests.reviewapp.analyses.studies import address


def test_outdated_results_are_marked_computed_again_and_removed(transactional_db, page_of, shoot):
    def look(name, *ids, **query):
        page.goto(address(name, study, *ids, **query))
        assert_accessible(page)
        shoot(page, f"outdated-{name}", full_page=False)

    study = studies.study()
    model = studies.model(study)
    reference = references.reference(study, {("C1", "sex"): "male"})
    runs = list(study.runs.all())
    benchmark = start_benchmark(actor=SYSTEM, reference=reference, name="Two tools", runs=runs)
    ranking = rank_benchmark(actor=SYSTEM, benchmark=benchmark)
    factories.work()
    adopt(actor=SYSTEM, source=factories.values(study, studies.values(5), name="Second"))
    references.reference(study, {("C1", "sex"): "female"})
    north = Condition(on="column:ward", label="ward", levels=("north",))
    broken = store_filter(actor=SYSTEM, study=study, conditions=[north], name="North")

    page = page_of(factories.member(study, "coordinator"))
    page.on("dialog", lambda dialog: dialog.accept())
    look("cohort", filter=broken.pk)
    page.get_by_role("checkbox", name="Female").check()
    page.get_by_role("button", name="Save the changes").click()
    expect(page.get_by_role("heading", name="20 of 40 cases")).to_be_visible()

    for name in ("survival", "benchmarks", "study_report", "stored_results"):
        look(name)
    look("benchmark", benchmark.pk)
    look("stored_result", ranking.pk)
    look("cohort_result", model.pk)
    page.get_by_role("button", name="Compute again").click()
    expect(page.get_by_text("Waiting its turn")).to_be_visible()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("Removed")).to_be_visible()

    page.goto(address("study_report", study))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    page.goto("about:blank")
    page.set_content(download.value.path().read_text("utf-8"))
    expect(page.get_by_text("Do not rely on these")).to_be_visible()
    shoot(page, "outdated-report")
