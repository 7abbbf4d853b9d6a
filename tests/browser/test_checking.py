from django.urls import reverse

from tests import factories
from tests.browser.axe import assert_accessible
from tests.browser.reviewing import expect, expect_all_saved, expect_banner, row
from tests.checking import risks
from tests.datasets import value

SIZE = "primary_tumor_size"


def test_values_are_shared_and_then_confirmed_or_edited_with_the_review_keys(
    transactional_db, page_of, shoot
):
    study = factories.study(cases=2)
    factories.run(study, fields=["sex", SIZE])
    page = page_of(factories.member(study, "coordinator", name="Ada"))
    page.goto(reverse("checking", args=[study.pk]))
    expect(page.get_by_text("Nothing in this study has been checked yet")).to_be_visible()
    page.get_by_label("Ada").check()
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_text("4 waiting")).to_be_visible()
    page.get_by_role("link", name="Open your queue").click()
    assert_accessible(page)
    shoot(page, "checking-queue")
    page.get_by_role("link", name="Start checking").click()

    expect(row(page, "sex")).to_be_focused()
    page.keyboard.type("ad\n")
    expect_all_saved(page)
    page.keyboard.press("Enter")
    expect_banner(page, "Give the right value of")
    page.keyboard.type("c3.1 cm")
    expect(row(page, SIZE)).to_contain_text("Read as 31 mm")
    assert_accessible(page)
    shoot(page, "checking-screen", full_page=False)
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("C2")
    expect(row(page, "sex")).to_be_focused()
    page.keyboard.press("p")
    expect(page.get_by_text("Only what you put aside is left")).to_be_visible()
    assert (value(study, SIZE), risks(study)["C1", "sex"]) == (("31", "edited"), 0)

    page.goto(reverse("checking", args=[study.pk]))
    expect(page.get_by_text("of 2 checked or reviewed")).to_be_visible()
    page.get_by_role("button", name="Take back").click()
    expect(page.get_by_text("0 waiting · 1 confirmed · 1 edited")).to_be_visible()
