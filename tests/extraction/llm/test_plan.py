import pytest

from extraction.llm.modes import Mode
from extraction.llm.plan import Plan, make_plan
from extraction.llm.prompts import preview
from extraction.schema.mistakes import SchemaError
from extraction.servers.errors import ModelUnusable
from extraction.servers.interface import ModelInfo

LARGE = ModelInfo("large:70b", "1" * 64, 131_072)
THINKER = ModelInfo("thinker:8b", "2" * 64, 32_768, ("completion", "thinking"))


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("model", [LARGE, THINKER])
def test_a_plan_round_trips_through_json_and_asks_for_each_field_once(schema, model, mode):
    plan = make_plan(schema, model, mode=mode)
    assert Plan.model_validate_json(plan.model_dump_json()) == plan
    assert sorted(key for prompt in plan.prompts for key in prompt.fields) == sorted(schema.by_key)


def test_the_model_is_shown_the_guidance_and_each_definition_word_for_word(schema):
    system = make_plan(schema, LARGE).system
    assert schema.guidance in system
    assert all(field.definition in system for field in schema.fields)


def test_a_plan_for_some_fields_leaves_out_the_rest(schema):
    plan = make_plan(schema, LARGE, fields=["pet_suv", "sex"])
    assert plan.fields == ("sex", "pet_suv")
    assert [prompt.name for prompt in plan.prompts] == ["P1"]
    assert "Charlson" not in plan.system
    with pytest.raises(SchemaError, match="'gender'"):
        make_plan(schema, LARGE, fields=["gender"])


def test_the_window_is_never_above_the_models_own(schema):
    assert make_plan(schema, THINKER, context=100_000).context == 32_768
    assert make_plan(schema, ModelInfo("small", "3", 8192)).context == 8192


def test_a_window_too_small_for_the_prompts_is_refused(schema):
    with pytest.raises(ModelUnusable, match="2,048 tokens leaves no room"):
        make_plan(schema, LARGE, context=2048)


def test_a_reasoning_model_has_room_to_think(schema):
    assert make_plan(schema, THINKER).reply_tokens > make_plan(schema, LARGE).reply_tokens + 2000


@pytest.mark.parametrize("mode", Mode)
def test_the_preview_shows_what_a_run_sends(schema, mode):
    plan = make_plan(schema, LARGE, mode=mode)
    system, *messages = preview(schema, mode).values()
    assert system == plan.system
    for message, prompt in zip(messages, plan.prompts, strict=True):
        assert prompt.instruction in message
