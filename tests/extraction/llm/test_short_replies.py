import json

import pytest

from extraction.llm.evidence import NO_DETAIL
from extraction.llm.plan import make_plan
from extraction.llm.replies import Answer, ReplyForm
from extraction.schema import built_in_source, parse_schema
from extraction.schema.variants import ReplyStyle
from extraction.values import Basis, Report, State
from tests.stand_in import asked_for, running_on

REPORT = Report("pathology", "Left buccal mucosa, excision.\nPerineural invasion is present.")
FIELDS = ["sex", "anatomic_site", "perineural_invasion", "pet_suv"]


def test_a_field_with_a_cue_or_an_options_word_must_be_answered_and_others_may_be(extract, ollama):
    ollama.answers = {"sex": ["male", 1], "pet_suv": ["Not inferred"]}
    values = extract(REPORT, fields=FIELDS)
    (request,) = ollama.requests
    assert request["format"]["required"] == ["site", "perineural"]
    assert asked_for(request) == ["anatomic_site", "perineural_invasion", "sex", "pet_suv"]
    assert "Give these keys: site, perineural. Add another" in request["messages"][1]["content"]
    assert (values["sex"].text, values["pet_suv"].state) == ("male", State.NOT_INFERRED)


def test_a_field_that_patterns_reads_must_be_answered_though_its_cue_is_misspelt(extract, ollama):
    scan = Report("pathology", "Excision. Peri-neural invasion is present.")
    extract(Report("pathology", "Excision."), scan, fields=FIELDS, mode=3)
    required = [request["format"]["required"] for request in ollama.requests]
    assert required == [[], ["perineural"]]


def test_invariant_1_a_reply_that_lacks_a_field_which_must_be_answered_fails(extract, ollama):
    ollama.script = [lambda exchange: exchange.say('{"site":["oral_cavity",1]}')]
    assert {value.state for value in extract(REPORT, fields=FIELDS).values()} == {State.FAILED}


def test_nothing_may_be_left_out_beside_a_report_in_a_language_that_the_cues_are_not_in(
    extract, ollama
):
    letter = "Die Patientin wurde untersucht. Es zeigt sich kein Nachweis einer Metastase."
    extract(REPORT, Report("letter", letter), fields=FIELDS)
    assert ollama.requests[0]["format"]["required"] == ["sex", "site", "perineural", "suv"]


def test_a_reply_that_runs_on_in_a_detail_is_asked_for_again_without_details(extract, ollama):
    ollama.answers = {"perineural_invasion": ["present", 2]}
    ollama.script = [running_on('{"site":["oral_cavity",1,"')]
    value = extract(REPORT, fields=FIELDS)["perineural_invasion"]
    assert (value.text, value.flags) == ("present", (NO_DETAIL,))
    shapes = [request["format"]["properties"]["site"]["anyOf"] for request in ollama.requests]
    assert [max(len(shape["prefixItems"]) for shape in each) for each in shapes] == [3, 2]


@pytest.mark.parametrize("begun", ['{"suv":["', '{"site":["oral_cavity",1],"', "Well, ", '["'])
def test_a_reply_that_runs_on_elsewhere_fails_at_once(extract, ollama, begun):
    ollama.script = [running_on(begun)]
    assert {value.state for value in extract(REPORT, fields=FIELDS).values()} == {State.FAILED}
    assert len(ollama.requests) == 1


def test_a_prompt_with_no_sign_of_any_field_is_still_asked(extract, ollama):
    ollama.answers = {"ecog_status": [1, 1, "inferred", "walks daily"]}
    value = extract(REPORT, fields=["ecog_status"])["ecog_status"]
    assert ollama.requests[0]["format"]["required"] == []
    assert (value.text, value.basis, value.detail) == ("1", Basis.INFERRED, "walks daily")


def test_a_variant_can_ask_for_every_field_under_its_whole_key(extract, ollama, schema):
    extract(REPORT, fields=FIELDS, variant=schema.variants["every_field"])
    assert ollama.requests[0]["format"]["required"] == FIELDS


def test_a_plan_that_was_stored_without_a_form_is_finished_in_the_full_one(server, ollama, schema):
    plan = make_plan(schema, server.describe(ollama.model))
    stored = plan.model_dump(exclude={"reply", "has_digest", "guidance", "definitions"})
    assert plan.model_validate(stored).reply is ReplyStyle.FULL


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["former", 3], Answer("former", (3,))),
        (["former", [3, 4], "stated"], Answer("former", (3, 4))),
        (["former", 3, "inferred"], Answer("former", (3,), Basis.INFERRED)),
        (["former", 3, "quit in 2010"], Answer("former", (3,), detail="quit in 2010")),
        (["former", 3, "inferred", "quit"], Answer("former", (3,), Basis.INFERRED, "quit")),
    ],
)
def test_each_shape_of_a_short_answer_is_read(schema, given, expected):
    form = ReplyForm(schema, ["smoking_history"], ReplyStyle.SHORT)
    assert form.read(json.dumps({"smoking": given})) == {"smoking_history": expected}


def test_a_stated_choice_cites_one_sentence_unless_it_can_take_several_to_settle(schema):
    keys = ["sex", "resection_margins", "pathological_tnm"]
    shapes = ReplyForm(schema, keys, ReplyStyle.SHORT).json_schema(9)["properties"]
    citations = {name: shape["anyOf"][0]["prefixItems"][1] for name, shape in shapes.items()}
    assert [name for name, cited in citations.items() if "anyOf" not in cited] == ["sex"]


def test_a_short_name_that_could_mean_another_field_is_not_used(extract, ollama):
    schema = parse_schema(built_in_source().replace('short = "site"', 'short = "sex"'))
    extract(REPORT, fields=FIELDS, schema=schema)
    assert ollama.requests[0]["format"]["required"] == ["anatomic_site", "perineural"]
