"""Ways in which review tools have failed their users."""

import pytest

from extraction.schema import built_in_source
from reviewapp.access.actors import SYSTEM
from reviewapp.reviews.models import Verdict
from reviewapp.reviews.rounds import replace_reviewer
from reviewapp.reviews.tables import counted_verdicts
from reviewapp.reviews.verdicts import save_verdict, submit_case
from reviewapp.runs.models import Value
from reviewapp.studies.models import Report
from reviewapp.studies.operations import publish_schema
from tests import factories
from tests.browser.axe import assert_accessible
from tests.browser.reviewing import (
    SAVES,
    STORED,
    expect,
    expect_all_saved,
    expect_banner,
    expect_verdict,
    row,
    sit,
    tab_out_of_touch,
)
from tests.reviewing import desk_of

SITE = "anatomic_site"


@pytest.fixture
def desk(transactional_db):
    return desk_of(fields=["sex", SITE])


@pytest.fixture
def page(page_of, desk):
    return sit(page_of(desk.reviewer), desk)


@pytest.mark.parametrize(
    "fault",
    [lambda route: route.fulfill(status=500, body="Fault"), lambda route: route.abort()],
    ids=["500", "dropped connection"],
)
def test_invariant_6_a_save_fails(page, desk, fault, shoot):
    page.route(f"**/verdicts/{desk.verdict('sex').pk}/", fault)
    page.keyboard.type("aa")
    expect_verdict(page, "sex", "Agree", "Not saved")
    expect_verdict(page, SITE, "Agree")
    page.keyboard.press("Enter")
    expect(page.locator("#submit")).to_have_attribute("aria-busy", "false")
    expect_banner(page, "Sex is not saved")
    assert (desk.stored(), desk.is_submitted()) == ({SITE: True}, False)
    shoot(page, "review-not-saved")
    assert_accessible(page)

    warnings = []
    page.once("dialog", lambda dialog: (warnings.append(dialog.type), dialog.dismiss()))
    page.get_by_role("link", name="Your queue").click(no_wait_after=True)
    page.unroute_all()
    expect_verdict(page, "sex", "Agree")
    assert warnings == ["beforeunload"]
    with page.expect_navigation():
        page.get_by_role("button", name="Submit case").click()
    assert desk.is_submitted()


def test_a_save_arrives_but_its_reply_is_lost_and_the_verdict_is_changed(page, desk):
    page.route(SAVES, lambda route: (route.fetch(), route.abort()), times=1)
    page.keyboard.press("a")
    expect(row(page, "sex")).to_contain_text("Not saved")
    page.keyboard.type("kd")
    expect_verdict(page, "sex", "Disagree")
    assert (desk.stored(), desk.verdict("sex").revision) == ({"sex": False}, 2)


def test_two_tabs_change_one_verdict(page, desk, shoot):
    page, other = tab_out_of_touch(page, desk), tab_out_of_touch(page, desk)
    other.keyboard.type("d\n")
    expect_all_saved(other)
    page.keyboard.press("a")
    expect_banner(page, "Sex: This was changed in another tab")
    expect_verdict(page, "sex", "Disagree")
    shoot(page, "review-stale")
    assert desk.stored() == {"sex": False}

    # Nor does a tab submit a verdict that it does not show.
    page.keyboard.press("a")
    expect_all_saved(page)
    other.keyboard.type("ka")
    expect_verdict(other, "sex", "Agree")
    page.keyboard.press("Enter")
    expect_banner(page, "This case was changed in another tab")
    expect_verdict(page, "sex", "Agree")
    assert not desk.is_submitted()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert desk.is_submitted()


def test_back_and_resubmit(page, desk, shoot):
    with page.expect_request(SAVES) as first:
        page.keyboard.press("d")
    page.keyboard.type("\nkaa")
    expect_all_saved(page)
    assert page.request.fetch(first.value).status == 409
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.go_back()
    expect_banner(page, "You have submitted this case")
    page.keyboard.press("d")
    expect_verdict(page, "sex", "Agree")
    shoot(page, "review-read-only")
    assert_accessible(page)
    assert desk.stored() == {"sex": True, SITE: True}


def test_the_agree_key_is_held_down_or_a_request_is_replayed(page, desk):
    with page.expect_request(SAVES) as first:
        for _ in range(10):
            page.keyboard.down("a")
    page.keyboard.up("a")
    expect_all_saved(page)
    assert page.request.fetch(first.value).ok
    expect(row(page, SITE)).to_be_focused()
    assert (desk.stored(), desk.verdict("sex").revision) == ({"sex": True}, 1)


def test_one_reviewer_finishes_all_50_cases_and_another_is_replaced(page_of):
    desk = desk_of(factories.study(50), panel=3, fields=["sex"])
    for assignment in desk.seat.assignments.all()[1:]:
        verdict = assignment.verdicts.get()
        save_verdict(actor=desk.reviewer, verdict=verdict, agrees=True, revision=0)
        submit_case(actor=desk.reviewer, assignment=assignment)
    page = sit(page_of(desk.reviewer), desk)
    page.keyboard.type("a\n")
    expect(page.get_by_text("50 of 50 cases submitted")).to_be_visible()

    _, second, third = desk.round.seats.all()
    assert second.assignments.filter(submitted_at=None, verdicts__agrees=None).count() == 50
    page = page_of(third.reviewer)
    page.goto(f"/review/{third.pk}/")
    expect(page.get_by_text("Not begun")).to_have_count(50)
    with page.expect_navigation():
        page.get_by_role("link", name="Start reviewing").click()
    page.keyboard.type("d\n")
    expect_all_saved(page)

    page.route(STORED, lambda route: route.abort())
    newcomer = factories.member(desk.round.study, "reviewer")
    replace_reviewer(actor=SYSTEM, seat=third, reviewer=newcomer)
    page.keyboard.type("ka")
    expect_verdict(page, "sex", "Agree", "Not saved")
    expect_banner(page, "not in your queue")
    votes = counted_verdicts(actor=SYSTEM, round_=factories.close(desk.round))
    assert (votes.count(), votes.filter(agrees=False).count()) == (3 * 50, 0)


def test_the_schema_is_edited_and_the_cases_extracted_again(page, desk):
    page.keyboard.press("a")
    expect_all_saved(page)
    study = desk.round.study
    source = built_in_source().replace("The patient's sex.", "Sex as registered.")
    publish_schema(actor=SYSTEM, study=study, source=source)
    for case in ("C1", "C2"):
        factories.reports(study, case, consultation="This 61-year-old man has a sore throat.")
    again = factories.run(study, fields=["sex"])
    assert {each.text for each in Value.objects.filter(run_case__run=again)} == {"male"}
    page.reload()
    expect_verdict(page, "sex", "Agree")
    page.keyboard.press("k")
    expect(row(page, "sex").locator(".answer")).to_have_text("Female")
    expect(row(page, "sex").locator(".meaning")).to_contain_text("The patient's sex.")
    assert "woman" in lit(page)
    assert Verdict.objects.get(agrees=True).item.value.run_case.run == desk.round.run


def store(desk, text, **evidence):
    """Straight into the database, since an import would turn CRLF into LF."""
    report = desk.assignment.case.run_case.reports.get(kind="pathology")
    Report.objects.filter(pk=report.pk).update(text=text)
    for key, words in evidence.items():
        start = text.index(words)
        Value.objects.filter(field=key).update(evidence=[[report.pk, start, start + len(words)]])


def lit(page):
    return "".join(page.locator("mark.lit").all_text_contents())


def test_crlf_lines_an_emoji_or_a_decomposed_accent_precede_the_evidence(page, desk):
    lines = "A line.\r\n" * 40
    text = f"{lines}🙂 Ho\u0302pital. Site: left oral tongue, biopsy.\r\n{lines}"
    store(desk, text, anatomic_site="left oral tongue")
    sit(page, desk).keyboard.press("j")
    assert lit(page) == "left oral tongue"
    expect(page.locator("mark.lit").first).to_be_in_viewport()
    page.keyboard.type("/hôpital. site")
    found = "[...CSS.highlights.get('found')].map(String)"
    assert page.evaluate(found) == ["Ho\u0302pital. Site"]


def test_the_report_holds_angle_brackets_also_across_a_highlights_edge(page, desk):
    text = "margin <1 mm, <PATIENT> seen, p16 >70% &amp; more"
    store(desk, text, sex="1 mm, <PAT", anatomic_site="ATIENT> seen, p16 >")
    sit(page, desk)
    assert page.locator(".reports .report-text").first.text_content() == text
    assert lit(page) == "1 mm, <PAT"
    page.keyboard.press("j")
    assert lit(page) == "ATIENT> seen, p16 >"
    expect(row(page, SITE).locator(".places button").first).to_have_text(text)
    page.keyboard.type("/<patient> seen")
    assert page.evaluate("[...CSS.highlights.get('found')].map(String)") == ["<PATIENT> seen"]
