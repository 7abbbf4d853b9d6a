"""Reasoning models, on the stand-in."""

import pytest

from extraction.llm.pipeline import trial
from extraction.llm.plan import make_plan
from extraction.servers.calls import Cause
from extraction.values import Report, State
from tests import stand_in

NOTE = Report("consultation", "This man quit smoking in 2010. He takes insulin.")
THOUGHTS = "So he is a man. " * 250


@pytest.fixture(autouse=True)
def reasoning_model(ollama):
    ollama.capabilities = ["completion", "thinking"]


def test_a_model_that_skips_thinking_is_asked_again_and_held_to_the_form(
    extract, ollama, calls, server, schema
):
    ollama.behaviour = stand_in.skip_thinking
    assert extract(NOTE, fields=["sex"])["sex"].found
    assert [(call.prompt, call.failure, call.request["think"]) for call in calls] == [
        ("P1", Cause.SKIPPED_THINKING, True),
        ("P1, without thinking", "", False),
    ]

    assert extract(NOTE, fields=["sex"], earlier=list(calls))["sex"].found
    assert len(ollama.requests) == 2
    trial(make_plan(schema, server.describe(ollama.model)), schema, server)


def test_a_reply_in_form_is_not_asked_for_again(extract, ollama, calls):
    ollama.behaviour = lambda exchange: exchange.say(ollama.content(exchange.body))
    assert extract(NOTE, fields=["sex"])["sex"].found
    assert [call.failure for call in calls] == [""]


def test_invariant_1_a_server_that_holds_neither_reply_to_the_form_fails_the_field(extract, ollama):
    ollama.behaviour = lambda exchange: exchange.say("He is a man.")
    value = extract(NOTE, fields=["sex"])["sex"]
    assert (value.state, value.detail) == (State.FAILED, Cause.INVALID.message)
    assert len(ollama.requests) == 2


def test_thinking_that_fills_the_window_splits_the_case(extract, ollama, calls):
    ollama.script = [lambda exchange: exchange.say("", thinking=THOUGHTS, done_reason="length")]
    assert extract(NOTE, fields=["sex"])["sex"].found
    assert [call.prompt for call in calls] == ["P1", "P1, half 1", "P1, half 2"]


def test_thinking_that_reaches_its_own_limit_is_not_blamed_on_the_window(extract, ollama):
    def think_on(exchange):
        limit = exchange.body["options"]["num_predict"]
        exchange.say("", thinking=THOUGHTS, done_reason="length", eval_count=limit)

    ollama.behaviour = think_on
    assert extract(NOTE, fields=["sex"])["sex"].detail == Cause.ONLY_THINKING.message


@pytest.mark.parametrize(("read", "written"), [(500, 1010), (1500, 10)])
def test_thinking_counts_as_written_wherever_the_server_counted_it(
    extract, ollama, calls, read, written
):
    counts = {"prompt_eval_count": read, "eval_count": written}
    ollama.behaviour = lambda call: call.say(ollama.content(call.body), thinking=THOUGHTS, **counts)
    extract(NOTE, fields=["sex"])
    assert (calls[0].prompt_tokens, calls[0].output_tokens) == (500, 1010)
