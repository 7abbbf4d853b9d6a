import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from extraction.llm.modes import Mode
from extraction.schema.variants import Variant
from reviewapp.runs.planning import ModelOptions
from reviewapp.studies import schemas
from reviewapp.web.schemas.widgets import join_words, split_words
from tests import factories
from tests.small_schema import SMALL

pytestmark = pytest.mark.django_db
SIZE = {"label": "Size", "type": "number", "definition": "Greatest size.", "prompt": "P1"}


@pytest.fixture
def study(client):
    """With a draft of its current schema."""
    made = factories.study(cases=1, schema_source=SMALL)
    client.force_login(factories.member(made, "coordinator"))
    client.post(url("start_draft", made), {"origin": "current"})
    return made


def url(name, study, *more):
    return reverse(name, args=[study.pk, *more])


def post(client, name, study, *more, **data):
    stamp = schemas.stamp_of(schemas.draft_of(study))
    return client.post(url(name, study, *more), {"stamp": stamp} | data, follow=True)


def draft(study):
    return schemas.read(schemas.draft_of(study))


WORD = st.text('a ,"\n\\é;', min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.lists(WORD, unique=True, max_size=4))
def test_words_come_back_from_their_input(words):
    assert split_words(join_words(words)) == tuple(words)


def test_a_field_is_saved_with_only_the_settings_of_its_type(client, study):
    typed = {"type": "text", "definition": "One.\r\n<b>Two</b>.", "minimum": "x", "unit": "mm"}
    page = post(client, "new_field", study, **SIZE | typed)
    field = draft(study).by_key["size"]
    assert (field.definition, field.unit) == ("One.\n<b>Two</b>.", "")
    assert "&lt;b&gt;Two" in page.text


def test_a_mistake_is_shown_at_its_input(client, study):
    page = post(client, "new_field", study, **SIZE, key="site", minimum=2, maximum=1)
    assert page.context["form"].errors == {
        "key": ["Field “Size”: “Site” already has the key site."],
        "minimum": ["Field “Size”: the minimum is above the maximum."],
    }


def test_what_an_edit_drops_is_told(client, study):
    page = post(client, "remove_field", study, "p16")
    assert "Dropped rule “hpv”" in page.text


@pytest.mark.parametrize("meanwhile", ["remove_field", "move_field"])
def test_a_stale_edit_is_refused_with_its_text_and_can_be_sent_again(client, study, meanwhile):
    stamp = client.get(url("edit_field", study, "site")).context["stamp"]
    post(client, meanwhile, study, "site")
    typed = SIZE | {"key": "site", "definition": "Typed with care."}
    page = post(client, "edit_field", study, "site", **typed, stamp=stamp)
    assert "has changed since" in page.text
    assert "Typed with care." in page.text
    assert "Typed" not in schemas.draft_of(study).source
    post(client, "edit_field", study, "site", **typed, stamp=page.context["stamp"])
    assert draft(study).by_key["site"].definition == "Typed with care."


def test_a_stale_form_that_is_sent_back_for_a_blank_is_still_stale(client, study):
    stamp = client.get(url("new_field", study)).context["stamp"]
    post(client, "remove_field", study, "site")
    page = post(client, "new_field", study, **SIZE | {"definition": " "}, stamp=stamp)
    page = post(client, "new_field", study, **SIZE, stamp=page.context["stamp"])
    assert "has changed since" in page.text


def test_text_typed_for_a_discarded_draft_is_not_lost(client, study):
    post(client, "discard_draft", study)
    page = post(client, "new_field", study, **SIZE)
    assert "published or discarded" in page.text
    assert "Greatest size." in page.text
    assert client.get(url("draft", study)).url == url("start_draft", study)


@pytest.mark.parametrize("name", ["draft", "draft_prompts", "try_draft", "publish_draft"])
def test_an_empty_draft_is_a_normal_state(client, study, name):
    post(client, "start_draft", study, origin="nothing")
    assert 'empty">' in client.get(url(name, study)).text


def test_an_export_imports_as_it_was_and_a_bad_file_names_its_field(client, study):
    exported = client.get(url("export_schema", study, 1)).content
    post(client, "start_draft", study, origin="nothing")
    bad = SimpleUploadedFile("s.toml", exported.replace(b"aliases", b"alias"))
    page = post(client, "start_draft", study, file=bad, **{"import": ""})
    assert "Field “Site”: “alias” is not a known setting" in page.text
    post(
        client, "start_draft", study, file=SimpleUploadedFile("s.toml", exported), **{"import": ""}
    )
    assert client.get(url("export_draft", study)).content == exported == SMALL.encode()


def test_a_version_shows_what_changed_and_an_earlier_one_can_be_drafted_again(client, study):
    post(client, "new_field", study, **SIZE)
    planned = client.get(url("publish_draft", study)).context["changes"]
    page = post(client, "publish_draft", study)
    assert [(each.subject, each.what) for each in planned] == [("Size", "Added")]
    assert page.context["changes"] == planned
    assert "Greatest size." not in client.get(url("schema_version", study, 1)).text
    post(client, "draft_from_version", study, 1)
    assert schemas.draft_of(study).source == SMALL


@pytest.mark.parametrize("mode", Mode)
def test_the_prompt_that_is_shown_is_the_one_that_is_sent(client, study, stand_in, mode):
    page = client.get(url("draft_prompts", study), {"mode": mode.value})
    system, *prompts = page.context["sent"].values()
    factories.run(study, model=stand_in.model, options=ModelOptions(mode=mode))
    sent = [[each["content"] for each in request["messages"]] for request in stand_in.requests]
    sent = [each for each in sent if "oral tongue" in each[1]]  # not the trial call
    assert {first for first, _ in sent} == {system}

    def after_the_reports(prompt):
        fixed = re.split(" Give these keys| Give only the fields", prompt)[0]  # then it is by case
        return tuple(part for part in fixed.split("\n\n") if not part.startswith("# Report"))

    assert {after_the_reports(user) for _, user in sent} == set(map(after_the_reports, prompts))


def test_a_try_out_needs_a_case_of_the_study(client, study, stand_in):
    page = post(client, "try_draft", study, case="C9", model="patterns")
    assert page.context["form"].errors == {"case": ["The study has no case “C9”."]}
    assert client.get(url("tryout", study, factories.run(study).pk)).status_code == 404


def test_any_term_can_be_added_by_a_coordinator_alone(client, study):
    page = post(client, "dictionary", study, term="asthma", place="lung")
    assert "COPD, asthma" in page.text
    client.force_login(factories.member(study, "reviewer"))
    assert "asthma" in client.get(url("dictionary", study)).text
    assert post(client, "dictionary", study, term="gout", place="lung").status_code == 403


def test_invariant_4_a_coordinator_on_a_panel_edits_but_sees_no_try_out(client, study, stand_in):
    tryout = post(client, "try_draft", study, case="C1", model=stand_in.model).context["run"]
    both = factories.member(study, "coordinator", "reviewer")
    panel = [both, *(factories.member(study, "reviewer") for _ in "ab")]
    factories.open_round(factories.run(study), panel)
    client.force_login(both)
    assert client.get(url("draft", study)).status_code == 200
    assert client.get(url("try_draft", study)).status_code == 403
    assert client.get(url("tryout", study, tryout.pk)).status_code == 403


def test_a_number_is_told_what_to_take_of_several(client, study):
    post(client, "new_field", study, **SIZE, of_several="greatest", of_range="middle")
    field = draft(study).by_key["size"]
    assert (field.of_several, field.of_range) == ("greatest", "middle")
    assert '"greatest" selected' in client.get(url("edit_field", study, "size")).text
    post(client, "edit_field", study, "size", **SIZE, of_several="", of_range="higher")
    field = draft(study).by_key["size"]
    assert (field.of_several, field.of_range) == (None, "higher")


def test_the_draft_names_the_fields_that_patterns_cannot_read(client, study):
    page = post(client, "new_field", study, **SIZE)
    assert "Size" in page.context["unread"]
    page = post(client, "edit_field", study, "size", **SIZE, cues="measuring")
    assert "Size" not in page.context["unread"]


def test_a_variant_is_added_changed_and_removed(client, study):
    before = schemas.draft_of(study).source
    post(client, "new_variant", study, label="Very brief", **{"definition-site": "Where?"})
    assert draft(study).variants["very_brief"].definitions == {"site": "Where?"}
    assert "Where?" in client.get(url("edit_variant", study, "very_brief")).text
    post(client, "edit_variant", study, "very_brief", label="Terse", role="Be terse.")
    assert draft(study).variants == {"very_brief": Variant(label="Terse", role="Be terse.")}
    assert "Be terse." in client.get(url("draft_prompts", study), {"variant": "very_brief"}).text
    post(client, "remove_variant", study, "very_brief")
    assert schemas.draft_of(study).source.strip() == before.strip()


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ({"label": "brief", "role": "Other."}, "Another wording is called"),
        ({"label": "Standard", "role": "Other."}, "Another wording is called"),
        ({"label": "Same"}, "Reword at least one part"),
    ],
)
def test_a_variant_must_differ_from_the_others(client, study, typed, words):
    post(client, "new_variant", study, label="Brief", role="Be brief.")
    assert words in post(client, "new_variant", study, **typed).text
    assert list(draft(study).variants) == ["brief"]


def test_variants_whose_names_give_one_key_are_both_kept(client, study):
    for label in ("简短", "详细"):
        post(client, "new_variant", study, label=label, request=label)
    assert list(draft(study).variants) == ["variant", "variant_2"]
