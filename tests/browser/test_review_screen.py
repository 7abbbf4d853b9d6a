"""The review screen in ordinary use."""

import pytest
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.reviews.rounds import replace_reviewer
from reviewapp.runs.models import Value
from tests import factories
from tests.browser.axe import assert_accessible
from tests.browser.reviewing import (
    PHONE,
    expect,
    expect_all_saved,
    expect_banner,
    expect_verdict,
    hold_saves,
    open_aged,
    row,
    sit,
)
from tests.reviewing import Desk, desk_of

SIZE, MARGINS = "primary_tumor_size", "resection_margins"
TABLET = {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def desk(transactional_db):
    return desk_of(fields=["sex", SIZE, MARGINS])


@pytest.fixture
def page(page_of, desk):
    return sit(page_of(desk.reviewer), desk)


def test_no_key_of_a_whole_case_waits_for_the_server(page_of, stand_in, shoot):
    desk = desk_of(model=stand_in.model)
    page = sit(page_of(desk.reviewer), desk)
    expect(page.get_by_role("button", pressed=True)).to_have_count(0)
    assert_accessible(page)
    release = hold_saves(page)
    page.keyboard.type("ad\n" * 15 + "\n")
    expect(page.locator("#judged")).to_have_text("30 of 30 judged")
    expect(page.locator('[data-state="saving"]')).to_have_count(30)
    expect(page.get_by_role("heading", level=1)).to_be_in_viewport()
    assert desk.stored() == {}
    release()
    following = desk.seat.assignments.last().case.run_case.case
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Case {following}")
    expect(row(page, "sex")).to_be_focused()
    shoot(page, "review-next-case")
    assert desk.is_submitted()
    assert [desk.stored()[key] for key in desk.round.run.field_keys] == [True, False] * 15
    assert desk.assignment.seconds > 0
    # htmx notes the page's path, which holds only a number.
    kept = page.evaluate("Object.values({ ...localStorage, ...sessionStorage })")
    assert all(page.url.endswith(each) for each in kept)


def test_quick_changes_arrive_in_order_and_call_off_a_submission(page, desk):
    release = hold_saves(page)
    page.keyboard.type("ad\nud\naua\nu")
    release()
    expect_all_saved(page)
    expect(row(page, MARGINS)).to_be_focused()
    assert (desk.stored(), desk.is_submitted()) == ({"sex": True, SIZE: False}, False)
    page.keyboard.press("Enter")
    expect_banner(page, "1 to go")
    page.keyboard.type("ad ")  # a key too many, and a Space on Submit case
    expect_verdict(page, MARGINS, "Agree")
    assert not desk.is_submitted()


def test_a_disagree_takes_a_value_a_cause_and_a_comment(page, desk, shoot):
    page.keyboard.type("adlarge\n")
    expect_verdict(page, SIZE, "Disagree", "To mend")
    page.keyboard.type("a\n")
    expect(row(page, SIZE).get_by_label("Right value")).to_be_focused()
    expect_banner(page, "“large” cannot be read")
    shoot(page, "review-reasons")
    assert_accessible(page)
    page.keyboard.type("3.1 cm")
    page.keyboard.press("Tab")
    page.keyboard.press("g")
    page.keyboard.press("Tab")
    page.keyboard.type("add a <b>dad\n")
    expect_all_saved(page)
    saved = desk.verdict(SIZE)
    assert (saved.proposed, saved.cause, saved.comment) == ("31", "guideline", "add a <b>dad")
    page.reload()
    expect(row(page, SIZE)).to_contain_text("Right value: 31 mm · Guideline · add a <b>dad")
    page.keyboard.type("kkau")
    expect_verdict(page, SIZE, "Disagree")
    page.keyboard.type("akkd")  # nor does an Agree by mistake cost the words
    expect_verdict(page, SIZE, "Disagree")
    assert desk.verdict(SIZE).comment == "add a <b>dad"


@pytest.mark.parametrize(
    ("key", "typed", "proposed", "echo"),
    [
        (SIZE, "about 3.1 cm", "31", "31 mm"),
        ("sex", "male", "male", "Male"),
        ("perineural_invasion", "absent", "absent", "Absent"),
        ("perineural_invasion", "negative", "absent", "Absent"),
    ],
)
def test_what_is_typed_straight_after_d_is_the_right_value(
    page_of, transactional_db, key, typed, proposed, echo
):
    desk = desk_of(fields=[key, "p16_status", "ecog_status", "pet_suv"])
    page = sit(page_of(desk.reviewer), desk)
    row(page, key).locator(".label").click()
    page.keyboard.type(f"d{typed}")
    expect(row(page, key)).to_contain_text(f"Read as {echo}")
    page.keyboard.press("Enter")
    expect(row(page, key).locator(".reasons")).to_contain_text(f"Right value: {echo}")
    assert (desk.stored(), desk.verdict(key).proposed) == ({key: False}, proposed)


def test_what_is_typed_after_a_click_on_disagree_gives_no_verdict(page, desk):
    row(page, "sex").get_by_role("button", name="Disagree").click()
    page.keyboard.type("a dad\n")
    expect_verdict(page, "sex", "Disagree", "To mend")
    assert desk.stored() == {"sex": False}


def test_only_enter_proposes_the_reviewers_own_answer(page_of, desk, shoot):
    desk.ask_first(SIZE)
    page = sit(page_of(desk.reviewer), desk)
    with page.expect_navigation():
        page.keyboard.type("31\n")
    sit(page, desk).keyboard.type("jd")
    value = row(page, SIZE).get_by_label("Right value (mm)")
    expect(value).to_have_value("31")
    expect_verdict(page, SIZE, "Disagree", "Editing")
    shoot(page, "review-suggestion")
    page.keyboard.press("Escape")
    expect_verdict(page, SIZE, "Disagree")
    assert desk.verdict(SIZE).proposed == ""
    page.keyboard.press("c")
    row(page, SIZE).get_by_label("Comment").fill("Two sizes")
    page.keyboard.press("Escape")
    expect_verdict(page, SIZE, "Disagree")
    assert (desk.verdict(SIZE).proposed, desk.verdict(SIZE).comment) == ("", "Two sizes")


def test_modifiers_search_dialogs_and_double_clicks_give_no_verdict(page, desk, shoot):
    for keys in ("Control+a", "Alt+a", "Meta+a", "Shift+A"):
        page.keyboard.press(keys)
    page.keyboard.type("/ad")
    page.keyboard.press("Escape")
    for key, title in (("g", "Guidance for every field"), ("?", "Keys")):
        page.keyboard.type(f"{key}a")
        expect(page.get_by_role("dialog", name=title)).to_be_visible()
        shoot(page, f"review-{title}")
        page.keyboard.press("Escape")
    expect(row(page, "sex")).to_be_focused()
    expect(page.locator("#judged")).to_have_text("0 of 3 judged")
    button = row(page, SIZE).get_by_role("button", name="Agree", exact=True)
    button.click()
    row(page, MARGINS).get_by_role("button", name="Disagree").dispatch_event("click", {"detail": 2})
    expect_all_saved(page)
    assert desk.stored() == {SIZE: True}


def test_a_field_in_focus_shows_its_definition_and_evidence_or_cue_words(page_of):
    study = factories.study(0)
    filler = "Nothing of note.\n" * 60
    text = f"Tumor size: 2.5 cm.\n{filler}Margins are pending.\n{filler}See the margin addendum."
    factories.reports(study, "C1", pathology=text)
    desk = desk_of(study, fields=[SIZE, MARGINS, "p16_status"])
    page = sit(page_of(desk.reviewer), desk)
    expect(page.locator("mark.lit").last).to_contain_text("2.5 cm")
    expect(row(page, MARGINS).locator(".meaning")).to_be_hidden()
    page.keyboard.press("ArrowDown")
    expect(row(page, MARGINS).locator(".meaning")).to_be_visible()
    expect(row(page, MARGINS).locator(".places button")).to_contain_text(["pending", "addendum"])
    expect(page.locator("mark.lit")).to_have_count(0)
    expect(page.locator("mark.cue").first).to_be_in_viewport()
    page.keyboard.press("n")
    expect(page.locator("mark.cue").last).to_be_in_viewport()
    page.keyboard.type("j/of no te")
    expect(page.locator("#place")).to_have_text("No match")
    page.get_by_label("Search the reports").fill("NOTE. nothing")
    page.keyboard.press("Enter")
    expect(page.locator("#place")).to_have_text("Match 2 of 118")
    expect(row(page, "p16_status")).to_contain_text("none of the cue words: p16")


def test_own_answers_come_first_at_one_key_a_choice(page_of, desk, shoot):
    desk.ask_first("sex", SIZE, MARGINS)
    page = sit(page_of(desk.reviewer), desk)
    page.keyboard.press("a")
    for _ in range(3):
        page.keyboard.down("1")
    page.keyboard.up("1")
    expect(page.get_by_role("combobox", name="Tumour size")).to_have_value("")
    shoot(page, "review-answer-first")
    assert_accessible(page)
    page.keyboard.type("big\n")
    expect(row(page, SIZE)).to_contain_text("“big” cannot be read")
    expect(row(page, SIZE).locator(".save-state")).to_have_text("To mend")
    page.keyboard.type("0")
    expect_banner(page, "Change your answer for Tumour size (mm) first")
    shoot(page, "review-answer-to-mend")
    expect(page.locator(".answer")).to_have_count(0)
    page.route("**/answers/", lambda route: route.abort(), times=1)
    page.keyboard.type("25\n")
    expect_banner(page, "The values cannot be shown")
    page.keyboard.press("Enter")
    expect(row(page, "sex")).to_be_focused()
    expect(row(page, "sex")).to_contain_text("You answered: Male")
    page.keyboard.type("d\naa\n")
    expect(page.get_by_role("heading", name="First, your own answers")).to_be_visible()
    answers = [desk.verdict(key).own_answer for key in ("sex", SIZE, MARGINS)]
    assert answers == ["male", "25", "Not inferred"]
    assert desk.verdict("sex").proposed == "male"


def test_a_case_is_put_aside_and_taken_up_where_it_stopped(page, desk, shoot):
    with page.expect_navigation():
        page.keyboard.type("ap")
    page.get_by_role("link", name="Your queue").click()
    waiting = page.get_by_role("row", name="Put aside")
    expect(waiting).to_contain_text("1 of 3")
    shoot(page, "review-queue")
    assert_accessible(page)
    waiting.get_by_role("link").click()
    expect(row(page, SIZE)).to_be_focused()


def test_the_round_closes_while_the_case_is_open(page, desk):
    factories.close(desk.round)
    page.keyboard.press("a")
    expect_banner(page, "The round has been closed")
    expect(page.get_by_role("button", pressed=True)).to_have_count(0)
    expect(row(page, SIZE).get_by_role("button", name="Disagree")).to_be_disabled()
    assert desk.stored() == {}


def test_on_a_tablet_held_upright(page_of, desk, shoot):
    page = sit(page_of(desk.reviewer, **TABLET), desk)
    for key, name in (("sex", "Agree"), (SIZE, "Disagree"), (MARGINS, "Agree")):
        row(page, key).get_by_role("button", name=name, exact=True).tap()
    row(page, SIZE).get_by_role("button", name="Add the right value").tap()
    page.keyboard.type("30")
    shoot(page, "review-tablet")
    assert_accessible(page)
    boxes = [each.bounding_box() for each in page.locator("main button:visible").all()]
    assert min(min(box["width"], box["height"]) for box in boxes) >= 44
    assert page.evaluate("document.documentElement.scrollWidth") == 768
    expect(page.locator("mark.lit").first).to_be_in_viewport()
    expect(page.get_by_role("heading", level=1)).to_be_in_viewport()
    with page.expect_navigation():
        page.get_by_role("button", name="Submit case").tap()
    assert (desk.is_submitted(), desk.verdict(SIZE).proposed) == (True, "30")


BROKEN_WORDS = """answers => answers.flatMap(({ firstChild: text }) =>
    [...text.data.matchAll(/\\w+/g)].filter(({ 0: word, index }) => {
        const range = new Range();
        range.setStart(text, index);
        range.setEnd(text, index + word.length);
        return range.getClientRects().length > 1;
    }).map(([word]) => word))"""


@pytest.mark.parametrize("width", [320, 375])
def test_no_value_breaks_in_mid_word_on_a_phone(page_of, transactional_db, shoot, width):
    desk = desk_of(factories.study(1))
    Value.objects.filter(field="presenting_symptoms").update(
        state="found", text="Laryngopharyngectomy; chemoradiotherapy"
    )
    phone = PHONE | {"viewport": {"width": width, "height": 667}}
    page = sit(page_of(desk.reviewer, **phone), desk)
    assert page.locator(".answer").evaluate_all(BROKEN_WORDS) == []
    shoot(page, f"review-phone-{width}")
    row(page, SIZE).get_by_role("button", name="Disagree").tap()
    row(page, SIZE).get_by_label("Right value").fill("3 cm")
    expect(row(page, SIZE)).to_contain_text("Read as 30 mm")
    shoot(page, f"review-phone-{width}-reasons")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator(".values").evaluate("pane => pane.scrollWidth == pane.clientWidth")

    page = page_of(factories.member(desk.round.study, "coordinator"), **phone)
    run_case = desk.assignment.case.run_case
    page.goto(reverse("run_case", args=[desk.round.study_id, run_case.run_id, run_case.pk]))
    assert page.locator(".answer").evaluate_all(BROKEN_WORDS) == []


def test_a_closed_practice_rounds_comparison_is_one_click_from_home(
    page_of, transactional_db, shoot
):
    run = factories.run(factories.study(1), fields=["sex"])
    desk = Desk(factories.open_round(run, is_practice=True))
    factories.review(desk.round, desk.reviewer, disagree={("C1", "sex")})
    factories.close(desk.round)
    page = open_aged(page_of(desk.reviewer), "/")
    shoot(page, "home-practice")
    page.get_by_role("link", name="Compare with the panel").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("How the panel judged")


def test_a_replaced_reviewer_is_told_so(page, desk, shoot):
    newcomer = factories.member(desk.round.study, "reviewer")
    replace_reviewer(actor=SYSTEM, seat=desk.seat, reviewer=newcomer)
    page.clock.fast_forward("00:15")
    expect_banner(page, "not in your queue")
    page.get_by_role("link", name="Your queue", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("You are no longer reviewing")
    shoot(page, "review-replaced")
    assert_accessible(page)
    page.goto(desk.url)
    expect(page).to_have_url(desk.queue_url)


def test_a_runs_case_page_lights_evidence_too(page_of, desk):
    run_case = desk.assignment.case.run_case
    page = page_of(factories.member(desk.round.study, "coordinator"))
    page.goto(reverse("run_case", args=[desk.round.study_id, run_case.run_id, run_case.pk]))
    row(page, SIZE).click()
    expect(page.locator("mark.lit").last).to_contain_text("2.5 cm")
