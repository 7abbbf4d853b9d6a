import csv
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import asdict
from threading import Barrier

import pytest

from extraction.llm.pipeline import extract_case, trial
from extraction.llm.plan import make_plan
from extraction.llm.server import Server
from extraction.schema import parse_schema
from extraction.servers.calls import Call, Cause
from extraction.servers.errors import ModelUnusable, Unreachable
from extraction.values import Basis, Report, State
from tests import needs, stand_in
from tests.extraction.llm.answers import filler, on_seeing, shown

PATHOLOGY = Report("pathology", "Carcinoma of the tongue, 3.2 cm. Perineural invasion is present.")
NOTE = Report("consultation", "This man quit smoking in 2010.He takes insulin for diabetes.")
STAGE_FIRST = Report("pathology", "Pathologic stage: pT4a pN2b.\n" + filler(30_000))


def squeezed(texts):
    return "".join("".join(texts).split())


def sent_to(prompt, calls):
    first = [call for call in calls if not call.prompt.endswith(" again")]
    accepted = [call for call in first if call.prompt.startswith(prompt) and not call.failure]
    return squeezed(sentence for call in accepted for sentence in shown(call.request))


@pytest.mark.parametrize(
    ("mode", "labels"),
    [
        (1, ["P1+P2"]),
        (2, ["P1", "P2"]),
        (3, ["P1+P2, report 1", "P1+P2, report 2"]),
        (4, ["P1, report 1", "P2, report 1", "P1, report 2", "P2, report 2"]),
    ],
)
def test_each_mode_makes_its_calls_and_gives_every_field(
    extract, ollama, calls, schema, mode, labels
):
    ollama.answers["primary_tumor_size"] = on_seeing(tongue=["3.2 cm"])
    ollama.answers["smoking_history"] = on_seeing(quit=["former", "inferred", "quit in 2010"])

    values = extract(PATHOLOGY, NOTE, mode=mode)

    assert [call.prompt for call in calls] == labels
    assert list(values) == list(schema.by_key)
    size, smoking = values["primary_tumor_size"], values["smoking_history"]
    assert (size.text, size.written, size.basis) == ("32", "3.2 cm", Basis.STATED)
    assert (smoking.text, smoking.detail) == ("former", "quit in 2010")
    assert smoking.basis is Basis.INFERRED
    [span] = smoking.evidence
    assert span.report == 1
    assert NOTE.text[span.start : span.end] == "This man quit smoking in 2010."


def test_prompts_differ_only_after_the_reports_so_the_cache_serves_the_rest(extract, ollama):
    extract(PATHOLOGY, NOTE)
    extract(NOTE)

    assert len({request["messages"][0]["content"] for request in ollama.requests}) == 1
    first, second = (request["messages"][1]["content"] for request in ollama.requests[:2])
    assert first != second
    assert first.rpartition("\n\n")[0] == second.rpartition("\n\n")[0]
    assert first.rpartition("\n\n")[0].endswith("diabetes.")


@pytest.mark.parametrize(
    ("misbehaviour", "cause"),
    [
        (stand_in.cut_off, Cause.CUT_OFF),
        (stand_in.unfinished, Cause.CUT_OFF),
        (stand_in.stall, Cause.TIMED_OUT),
        (stand_in.trickle, Cause.TIMED_OUT),
        (stand_in.empty, Cause.EMPTY),
        (stand_in.only_thinking, Cause.ONLY_THINKING),
        (stand_in.invalid, Cause.INVALID),
        (stand_in.status(500), Cause.SERVER_ERROR),
    ],
)
def test_invariant_1_a_bad_reply_fails_its_fields_and_a_retry_sends_only_that_call(
    extract, ollama, calls, schema, misbehaviour, cause
):
    ollama.script = [misbehaviour]
    server = Server(ollama.host, timeout=0.5 if cause is Cause.TIMED_OUT else 30)

    values = extract(PATHOLOGY, server=server)

    assert [call.failure for call in calls] == [cause, ""]
    failed = {key: value.detail for key, value in values.items() if value.state is State.FAILED}
    assert failed == {field.key: cause.message for field in schema.fields if field.prompt == "P1"}

    retried = extract(PATHOLOGY, earlier=list(calls))

    assert [call.prompt for call in calls] == ["P1", "P2", "P1"]
    assert retried == extract(PATHOLOGY)


@pytest.mark.parametrize(
    "answer", [["maybe", [1]], ["male"], ["male", [1, 1, 1, 1]], "male", [], ["male", "one"]]
)
def test_an_answer_of_the_wrong_form_is_invalid(extract, ollama, answer):
    ollama.answers["sex"] = answer
    assert extract(NOTE, fields=["sex"])["sex"].detail == Cause.INVALID.message


def test_an_answer_that_cannot_be_parsed_is_kept_as_written(extract, ollama):
    ollama.answers["primary_tumor_size"] = ["like a\0 walnut", [1]]
    value = extract(PATHOLOGY)["primary_tumor_size"]
    assert (value.state, value.text) == (State.UNREADABLE, "like a walnut")


def test_invariant_6_a_killed_worker_loses_no_finished_call(extract, ollama, server, schema):
    plan = make_plan(schema, server.describe(ollama.model))
    stored = []

    def store_then_die(call):
        stored.append(json.dumps(asdict(call), sort_keys=True))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        extract_case(plan, schema, [PATHOLOGY], server, record=store_then_die)
    resumed = extract(PATHOLOGY, earlier=[Call(**json.loads(each)) for each in stored])

    assert len(ollama.requests) == 2
    assert resumed == extract(PATHOLOGY)


def test_a_task_delivered_twice_sends_nothing_but_another_seed_shares_no_reply(
    extract, ollama, calls
):
    first = extract(PATHOLOGY)
    assert extract(PATHOLOGY, earlier=list(calls)) == first
    assert len(ollama.requests) == 2

    extract(PATHOLOGY, earlier=list(calls), seed=1)
    assert len(ollama.requests) == 4


@pytest.mark.parametrize("misbehaviour", [stand_in.drop, stand_in.status(503)])
def test_a_server_that_goes_away_is_raised_and_fails_nothing(extract, ollama, calls, misbehaviour):
    ollama.script = [None, misbehaviour]
    with pytest.raises(Unreachable):
        extract(PATHOLOGY)
    assert [call.prompt for call in calls if not call.failure] == ["P1"]


@pytest.mark.parametrize("misbehaviour", [stand_in.drop, stand_in.status(502)])
def test_a_call_that_is_dropped_a_third_time_fails(extract, ollama, calls, misbehaviour):
    ollama.behaviour = misbehaviour
    for _ in range(2):
        with pytest.raises(Unreachable):
            extract(NOTE, fields=["sex"], earlier=list(calls))
    assert extract(NOTE, fields=["sex"], earlier=list(calls))["sex"].state is State.FAILED


def test_a_changed_digest_stops_the_run_before_a_report_is_sent(ollama, server, schema):
    plan = make_plan(schema, server.describe(ollama.model))
    ollama.digest = "6" * 64
    with pytest.raises(ModelUnusable, match="digest"):
        extract_case(plan, schema, [PATHOLOGY], server)
    assert not ollama.requests


def test_invariant_2_a_blank_report_is_never_sent(extract, ollama, calls):
    blank = Report("imaging", " \r\n\t\N{NO-BREAK SPACE}")

    values = extract(blank).values()
    assert {(value.state, bool(value.flags)) for value in values} == {(State.NOT_INFERRED, True)}
    assert not ollama.requests

    values = extract(blank, NOTE, mode=3)
    assert [call.prompt for call in calls] == ["P1+P2, report 2"]
    assert values["sex"].evidence[0].report == 1


@pytest.mark.parametrize("characters_per_token", [3.5, 2.0, 1.4])
def test_invariant_2_the_stage_on_line_1_of_a_report_longer_than_the_context_is_found(
    extract, ollama, calls, characters_per_token
):
    ollama.characters_per_token = characters_per_token
    ollama.answers["pathological_tnm"] = on_seeing(Pathologic_stage=["pT4a pN2b"])

    values = extract(STAGE_FIRST, context=8192)

    assert values["pathological_tnm"].text == "T4aN2b"
    assert values["pathological_tnm"].evidence[0].start == 0
    assert sent_to("P1", calls) == sent_to("P2", calls) == squeezed(STAGE_FIRST.text)
    # Text that is denser than the estimate is refused by the server, and split again.
    assert any(call.failure for call in calls) == (characters_per_token < 3)


def test_a_reply_that_runs_out_of_window_splits_the_case(extract, ollama, calls):
    ollama.script = [None, lambda exchange: exchange.say('{"cl', done_reason="length")]

    values = extract(PATHOLOGY, NOTE)

    assert [call.prompt for call in calls[:4]] == ["P1", "P2", "P2, half 1", "P2, half 2"]
    assert sent_to("P2, half 1", calls) == squeezed(PATHOLOGY.text)
    assert extract(PATHOLOGY, NOTE, earlier=list(calls)) == values
    assert len(ollama.requests) == 5  # with the nodes read again
    assert not any(value.state is State.FAILED for value in values.values())


def test_a_server_that_refuses_everything_fails_the_case_with_the_reason(extract, ollama, calls):
    ollama.behaviour = stand_in.status(400)
    values = extract(STAGE_FIRST)
    assert {value.detail for value in values.values()} == {Cause.REFUSED.message}
    assert [call.prompt for call in calls] == ["P1, part 1 of 2", "P2, part 1 of 2"]


def test_invariant_1_a_field_with_one_failed_part_is_failed(extract, ollama, calls):
    ollama.script = [None, None, stand_in.empty]

    values = extract(STAGE_FIRST, context=8192)

    assert calls[2].prompt.startswith("P1, part 2 of ")
    assert values["sex"].state is State.FAILED
    assert values["tumor_differentiation"].found


def test_the_longest_tcga_reports_are_read_whole_in_8192_tokens(extract, ollama, calls):
    with needs.shared("data/tcga-hnsc/reports.csv").open(encoding="utf-8", newline="") as file:
        texts = sorted((row["text"] for row in csv.DictReader(file)), key=len)[-3:]
    ollama.context_length, ollama.characters_per_token = 8192, 2.0
    for text in texts:
        calls.clear()
        values = extract(Report("pathology", text))
        assert not any(value.state is State.FAILED for value in values.values())
        assert sent_to("P1", calls) == sent_to("P2", calls) == squeezed(text)


def test_every_type_of_field_in_a_users_own_schema(extract, ollama):
    schema = parse_schema("""
        name = "own"
        title = "Own"
        fields = [
            { key = "copy", label = "A", type = "date", definition = "When." },
            { key = "json", label = "B", type = "list", definition = "What." },
            { key = "model_config", label = "C", type = "number", definition = "How many." },
            { key = "sides", label = "D", type = "multiple_choice", definition = "Where.", \
              options = [{ value = "left" }, { value = "right" }] },
        ]
    """)
    ollama.answers = {
        "copy": ["2019-04-03", [1]],
        "json": [["asthma", "gout"], [1]],
        "model_config": [2.0, [1]],
        "sides": [["left", "right"], [1]],
    }
    text = "Seen 3 April 2019 with asthma and gout, in two toes, left and right."

    values = extract(Report("note", text), schema=schema)

    texts = [value.text for value in values.values()]
    assert texts == ["2019-04-03", "asthma; gout", "2", "left; right"]
    assert not any(value.flags for value in values.values())


@pytest.mark.parametrize(
    ("family", "capabilities", "think"),
    [
        ("llama", ["completion"], None),
        ("qwen3", ["completion", "thinking"], True),
        ("gptoss", ["completion", "thinking"], "low"),
    ],
)
def test_only_a_reasoning_model_is_told_to_think(extract, ollama, family, capabilities, think):
    ollama.family, ollama.capabilities = family, capabilities
    assert extract(NOTE)["sex"].found
    assert ollama.requests[0].get("think") == think


@pytest.mark.slow
def test_cases_can_share_a_server_from_several_threads(ollama, server, schema):
    plan = make_plan(schema, server.describe(ollama.model), mode=1)
    together = Barrier(4, timeout=30)

    def answer_together(exchange):
        together.wait()
        stand_in.answer(exchange)

    ollama.behaviour = answer_together
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: extract_case(plan, schema, [NOTE], server), range(4)))
    assert all(values["sex"].found for values in results)


def test_a_trial_is_one_call_and_catches_an_unusable_reply(ollama, server, schema):
    plan = make_plan(schema, server.describe(ollama.model))
    trial(plan, schema, server)
    assert len(ollama.requests) == 1

    ollama.script = [stand_in.only_thinking]
    with pytest.raises(ModelUnusable, match=Cause.ONLY_THINKING.message):
        trial(plan, schema, server)


@pytest.mark.parametrize(
    ("reply", "passes"), [('{"sex": ["male", [1], "m_1_1_1_1', True), ("The the the", False)]
)
def test_a_trial_forgives_running_on_only_in_the_form_asked_for(
    ollama, server, schema, reply, passes
):
    plan = make_plan(schema, server.describe(ollama.model))
    ollama.script = [lambda exchange: exchange.say(reply, done_reason="length", eval_count=10**6)]
    with nullcontext() if passes else pytest.raises(ModelUnusable, match=Cause.CUT_OFF.message):
        trial(plan, schema, server)
    assert len(ollama.requests) == 1
