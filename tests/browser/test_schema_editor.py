"""A coordinator's own schema, and the clinical rules, with nothing but the pages."""

import pytest

from reviewapp.studies import schemas
from tests import factories
from tests.extraction.llm.answers import on_seeing
from tests.small_schema import imported_run

BREAST = "Invasive ductal carcinoma.\nTumour size: 1.8 cm.\nEstrogen receptor: reactive."


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


def press(page, name):
    exactly = {"name": name, "exact": True}
    page.get_by_role("button", **exactly).or_(page.get_by_role("link", **exactly)).first.click()
    page.wait_for_load_state()  # or a test could type before the next page's script has run


def begin_field(page, label, kind, definition, cues):
    press(page, "Add a field")
    page.get_by_label("Label").fill(label)
    page.get_by_label("Type").select_option(kind)
    page.get_by_label("Definition").fill(definition)
    page.get_by_label("Cue words").fill(cues)


def test_a_schema_for_another_disease_is_built_tried_published_and_run(
    page_of, stand_in, expect, shoot
):
    study = factories.study(cases=0)
    factories.reports(study, "B1", pathology=BREAST)
    stand_in.answers["er_status"] = on_seeing(receptor=["positive"])
    stand_in.answers["tumour_size"] = on_seeing(size=["1.8 cm"])
    page = page_of(factories.member(study, "coordinator"))
    page.goto(f"/studies/{study.pk}/schema/")
    shoot(page, "schema", full_page=False)
    press(page, "Change the schema")
    page.get_by_label("Nothing").check()
    shoot(page, "schema-start")
    press(page, "Start the draft")
    shoot(page, "schema-empty")
    press(page, "Edit title and guidance")
    page.get_by_label("Title").fill("Breast cancer")
    page.get_by_label("Guidance").fill('A "resection" outranks a biopsy.')
    shoot(page, "schema-about")
    press(page, "Save")

    begin_field(page, "ER status", "choice", "Of the invasive tumour.", "estrogen receptor, ER")
    expect(page.get_by_label("Key")).to_have_value("er_status")
    expect(page.get_by_label("Unit")).to_be_hidden()
    option = page.get_by_label("Option", exact=True)
    option.first.fill("negative")
    press(page, "Save field")
    expect(page.locator("fieldset .errorlist")).to_contain_text("“ER status”: a choice needs")
    shoot(page, "schema-field-mistake")
    page.get_by_label("Remove this option").last.click()
    press(page, "Add an option")
    option.last.fill("positive")
    page.get_by_label("Synonyms").last.fill("reactive")
    page.get_by_label("Move this option up").last.click()
    press(page, "Save field")

    begin_field(page, "Tumour size", "number", "Greatest dimension.", "tumour size")
    expect(option.first).to_be_hidden()
    page.get_by_label("Unit").fill("mm")
    page.get_by_label("Minimum").fill("0")
    shoot(page, "schema-field-number")
    press(page, "Save field")
    press(page, "Move Tumour size up")
    expect(page.locator(".schema-field h3")).to_have_text(["Tumour size", "ER status"])
    shoot(page, "schema-draft")
    press(page, "See the prompt")
    expect(page.locator("pre").first).to_contain_text("one of positive, negative")
    shoot(page, "schema-prompt")
    press(page, "Back to the draft")

    press(page, "Try on a case")
    shoot(page, "schema-try")
    press(page, "Try it")
    expect(page.get_by_text("0 of 1 case read")).to_be_visible()
    shoot(page, "schema-trying")
    factories.work()
    expect(page.locator(".answer")).to_have_text(["18 mm", "Positive"])
    page.wait_for_load_state()  # the page came by itself, and its script may not have run
    page.locator(".value").first.click()
    expect(page.locator("mark.lit")).to_contain_text(["1.8 cm"])
    shoot(page, "schema-tried")
    press(page, "Back to the draft")
    press(page, "Review and publish")
    shoot(page, "schema-publish", full_page=False)
    press(page, "Publish")
    expect(page.get_by_role("heading", level=1)).to_have_text("Breast cancer, version 2")
    shoot(page, "schema-published")

    for model in ("patterns", stand_in.model):
        page.goto(f"/studies/{study.pk}/runs/new/")
        page.locator(f"[name=model][value='{model}']").check()
        press(page, "Start run")
        expect(page.get_by_text("0 of 1 case read")).to_be_visible()
        factories.work()
        press(page, "B1")
        expect(page.locator(".answer")).to_have_text(["18 mm", "Positive"])
    assert "Breast cancer" in stand_in.requests[-1]["messages"][0]["content"]


def test_a_built_in_field_passes_through_its_form_unchanged(page_of, schema, expect, shoot):
    study = factories.study(cases=0)
    page = page_of(factories.member(study, "coordinator"))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/studies/{study.pk}/schema/draft/")
    page.locator("[value='built_in:head_and_neck']").check()
    press(page, "Start the draft")
    site = schema.by_key[schema.rules.hpv.site]
    press(page, site.label)
    shoot(page, "schema-field-built-in")
    press(page, "Save field")
    expect(page.locator(".notice")).to_have_text(f"Saved “{site.label}”.")
    assert schemas.draft_of(study).source == study.schema_version.source
    press(page, site.label)
    press(page, "Remove this field")
    expect(page.get_by_text("Dropped rule “hpv”")).to_be_visible()
    shoot(page, "schema-dropped", full_page=False)


def test_an_unknown_term_is_filed_and_applied_to_an_old_run(page_of, expect, shoot):
    study = factories.study(cases=2)
    history = {"prior_conditions": "COPD; Quorum syndrome", "charlson_score": "Not inferred"}
    other = {"prior_conditions": "Quorum syndrome; Chartosis", "ecog_status": "1"}
    run = imported_run(
        study, {"C1": history, "C2": history | other | {"karnofsky_status": "Not inferred"}}
    )
    page = page_of(factories.member(study, "coordinator"))
    page.goto(f"/studies/{study.pk}/runs/{run.pk}/rules/")
    shoot(page, "rules-corrections")
    press(page, "Flags")
    shoot(page, "rules-flags")
    press(page, "Unknown Charlson terms")
    page.get_by_label("File Quorum syndrome under").select_option(label="Dementia (1)")
    shoot(page, "rules-terms")
    press(page, "File these terms")
    expect(page.get_by_text("This run's rules are out of date")).to_be_visible()
    shoot(page, "rules-out-of-date")
    press(page, "Apply the current rules")
    expect(page.get_by_text("2 values changed")).to_be_visible()
    shoot(page, "rules-changes")
    press(page, "C1")
    expect(page.locator("[data-key=charlson_score] .answer")).to_have_text("2")
    page.goto(f"/studies/{study.pk}/schema/dictionary/")
    expect(page.get_by_role("row", name="Dementia")).to_contain_text("Quorum syndrome")
    shoot(page, "dictionary", full_page=False)
