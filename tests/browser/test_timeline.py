"""A patient with years of notes, on the review screen and on the case's page."""

from extraction.schema import built_in_source
from reviewapp.reviews.models import Verdict
from tests import datasets, factories
from tests.browser.axe import assert_accessible
from tests.browser.reviewing import expect, expect_all_saved, row
from tests.histories import FORTY_NOTES, forty_notes

LIT = "`${[...CSS.highlights.get('this-evidence')][0]}`"


def test_a_value_opens_at_its_evidence_search_covers_every_note_and_a_record_is_added(
    transactional_db, page_of, shoot
):
    study = factories.study(cases=0, schema_source=built_in_source("follow_up"))
    factories.history(study, "C1", forty_notes().notes)
    reviewer = factories.member(study, "reviewer")
    round_ = factories.open_round(factories.run(study), [reviewer])
    page = page_of(reviewer)
    page.goto(f"/review/cases/{round_.seats.get().assignments.get().pk}/")
    expect(page.locator("#timeline .count")).to_have_text("9 of them below")
    page.get_by_role("button", name="cisplatin 2019-02-06 to 2019-04-06").click()
    expect(page.locator("#timeline .count")).to_have_text("10 of them below")
    assert page.evaluate(LIT) == "Cisplatin was started today"
    assert_accessible(page)
    shoot(page, "timeline-review", full_page=False)

    page.get_by_label("Search the reports").fill("Visit 8.")
    expect(page.locator("#place")).to_have_text("Match 1 of 1")
    dates = page.locator("article").evaluate_all("all => all.map(one => one.dataset.order)")
    assert (len(set(dates)), sorted(dates)) == (40, dates)

    lines = row(page, "therapy_lines")
    lines.get_by_role("button", name="Disagree").click()
    lines.get_by_role("button", name="Add a record").press("Enter")
    page.keyboard.type("Taxotere")
    lines.get_by_label("Start").last.fill("Feb 2022")
    shoot(page, "timeline-records", full_page=False)
    page.keyboard.press("Enter")
    expect_all_saved(page)
    proposed = Verdict.objects.get(agrees=False).proposed
    assert proposed == f"{FORTY_NOTES['therapy_lines']}; docetaxel (2022-02)"

    page = page_of(factories.member(study, "coordinator"))
    page.goto(f"/studies/{study.pk}/dataset/cases/{study.cases.get().pk}/#recurrences")
    recurrences = row(page, "recurrences")
    recurrences.get_by_role("button", name="Edit").click()
    recurrences.get_by_label("Site", exact=True).fill("pleura")
    recurrences.get_by_label("Evidence").fill("Visit 2.")
    expect(recurrences.locator(".echo")).to_have_text("Found")
    recurrences.get_by_label("Reason").fill("It is pleural.")
    page.get_by_text("Each note, with what it adds").click()
    expect(page.locator(".note-list tr")).to_have_count(40)
    shoot(page, "timeline-case", full_page=False)
    recurrences.get_by_role("button", name="Save").click()
    expect(page.locator(".lanes")).to_contain_text("pleura")
    [span] = datasets.line(study, "recurrences").evidence
    assert study.cases.get().reports.get(pk=span.report).text[span.start : span.end] == "Visit 2."
