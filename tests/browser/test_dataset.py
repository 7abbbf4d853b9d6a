"""The dataset's pages: editing by keyboard, and adopting after a preview."""

import pytest
from django.urls import reverse

from tests import factories
from tests.browser.axe import assert_accessible
from tests.browser.reviewing import expect, row
from tests.datasets import value


@pytest.fixture
def study(transactional_db):
    study = factories.study()
    factories.run(study, name="First")
    return study


@pytest.fixture
def page(study, page_of):
    page = page_of(factories.member(study, "coordinator", name="Dr Lee"))
    page.on("dialog", lambda dialog: dialog.accept())
    return page


def open_case(page, study, key, case_id="C1"):
    case = study.cases.get(identifier=case_id)
    page.goto(reverse("dataset_case", args=[study.pk, case.pk]) + f"#{key}")
    expect(row(page, key)).to_be_focused()


def answer(page, key):
    return row(page, key).locator(".answer")


def test_four_conditions_typed_on_a_cases_page_move_its_charlson_score(study, page, shoot):
    open_case(page, study, "prior_conditions")
    expect(answer(page, "charlson_score")).to_have_text("1")
    page.keyboard.type("eCOPD; heart failure; dementia; stroke\nSeen in the clinic letter")
    assert_accessible(page)
    shoot(page, "dataset-editing", full_page=False)
    page.keyboard.press("Enter")
    expect(answer(page, "charlson_score")).to_have_text("4")
    expect(page.locator("#saved")).to_contain_text("Charlson score is now 4")
    expect(row(page, "prior_conditions")).to_be_focused()
    expect(row(page, "prior_conditions")).to_contain_text("Dr Lee")
    assert_accessible(page)
    shoot(page, "dataset-edited", full_page=False)
    assert value(study, "charlson_score") == ("4", "corrected")

    page.keyboard.press("u")
    expect(answer(page, "charlson_score")).to_have_text("1")
    expect(row(page, "prior_conditions")).to_contain_text("Undid an edit")
    assert value(study, "prior_conditions")[1] == "raw"
