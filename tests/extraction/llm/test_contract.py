"""The same assertions on the stand-in and on a real Ollama, so that the stand-in stays honest."""

import csv
import threading
from copy import deepcopy

import pytest

from extraction.cancelling import Cancellation, Cancelled
from extraction.llm.embeddings import embed
from extraction.llm.pipeline import extract_case, trial
from extraction.llm.plan import make_plan
from extraction.llm.replies import ReplyForm
from extraction.llm.sentences import split_sentences
from extraction.llm.server import Server
from extraction.schema.variants import ReplyStyle
from extraction.servers.calls import Cause
from extraction.servers.errors import ModelUnusable
from extraction.servers.ollama import Ollama
from extraction.values import NOT_INFERRED, Report, State
from tests import needs
from tests.extraction.llm.answers import filler
from tests.stand_in import StandIn

FIELDS = ["sex", "perineural_invasion", "tumor_differentiation"]
# One window for every test, since a change reloads the model.
CONTEXT = 2048


@pytest.fixture(params=["stand-in", "real"])
def server(request):
    if request.param == "real":
        yield Server(needs.ollama())
    else:
        with StandIn(model=needs.TEST_MODEL, context_length=8192, latency=0.1) as ollama:
            yield Server(ollama.host)


@pytest.fixture
def plan(server, schema):
    model = server.describe(needs.TEST_MODEL)
    return make_plan(schema, model, fields=FIELDS, context=CONTEXT, threads=1)


@pytest.fixture
def protocol(server):
    return Ollama(server.url, 900, Cancellation())


@pytest.fixture
def body(protocol, plan, schema):
    passage = split_sentences([Report("note", "She is well.")])
    form = plan.form(schema, ["sex"], passage)
    return protocol.request(plan.question(plan.prompts[0], passage, form))


def test_chat_models_are_listed_and_described(server):
    assert needs.TEST_MODEL in server.models()
    assert not any("embed" in name or "minilm" in name for name in server.models())
    model = server.describe(needs.TEST_MODEL)
    assert (model.context_length, model.capabilities) == (8192, ("completion",))
    assert (model.family, len(model.digest)) == ("llama", 64)


def test_a_missing_model_says_how_to_get_it(server, protocol, body):
    with pytest.raises(ModelUnusable, match="ollama pull absent:1b'"):
        server.describe("absent:1b")
    with pytest.raises(ModelUnusable, match="ollama pull absent:1b'"):
        protocol.chat("P1", body | {"model": "absent:1b:local"})


def test_a_trial_passes(server, plan, schema):
    assert trial(plan, schema, server) is None


def test_a_reply_has_the_form_its_costs_and_is_repeatable(protocol, body, schema):
    first, second = protocol.chat("P1", body), protocol.chat("P1", body)
    assert first.failure == ""
    answer = ReplyForm(schema, ["sex"], ReplyStyle.SHORT).read(first.reply)["sex"]
    allowed = [(option, {1}) for option in schema.by_key["sex"].option_values]
    assert (answer.written, set(answer.sentences)) in [*allowed, (NOT_INFERRED, set())]
    assert min(first.prompt_tokens, first.output_tokens, first.prompt_seconds) > 0
    assert (second.reply, second.prompt_tokens) == (first.reply, first.prompt_tokens)


def test_invariant_2_a_prompt_that_is_too_long_is_refused_not_shortened(protocol, body):
    body["messages"][1]["content"] = filler(20_000)
    call = protocol.chat("P1", body)
    assert (call.failure, call.output_tokens) == (Cause.TOO_LONG, 0)


def test_a_reply_that_reaches_the_limit_is_cut_off(protocol, body):
    body["options"]["num_predict"] = 3
    call = protocol.chat("P1", body)
    assert (call.failure, call.output_tokens) == (Cause.CUT_OFF, 3)


def test_a_reply_that_ends_before_it_begins_is_empty(protocol, body):
    body["options"]["stop"] = ["{"]
    assert protocol.chat("P1", body).failure == Cause.EMPTY


def test_a_late_reply_times_out_and_the_server_goes_on(protocol, body):
    late = deepcopy(body)
    late["messages"][1]["content"] = filler(2500)
    assert Ollama(protocol.url, 0.03, Cancellation()).chat("P1", late).failure == Cause.TIMED_OUT
    assert protocol.chat("P1", body).failure == ""


@pytest.mark.parametrize("characters", [100, 20_000])
def test_a_model_that_cannot_think_refuses_to_and_length_is_not_blamed(protocol, body, characters):
    body["messages"][1]["content"] = filler(characters)
    call = protocol.chat("P1", body | {"think": True})
    assert call.failure == Cause.REFUSED
    assert "think" in call.reply


def test_a_cancelled_call_ends_and_the_server_goes_on(protocol, body):
    slow, cancellation = deepcopy(body), Cancellation()
    slow["messages"][1]["content"] = "Another text. " + filler(2500)
    threading.Timer(0.03, cancellation.cancel).start()
    with pytest.raises(Cancelled):
        Ollama(protocol.url, 900, cancellation).chat("P1", slow)
    assert protocol.chat("P1", body).failure == ""


def test_two_real_reports_go_through(server, plan, schema):
    with needs.shared("data/tcga-hnsc/reports.csv").open(encoding="utf-8", newline="") as file:
        texts = sorted(
            (row["text"] for row in csv.DictReader(file) if row["text"].strip()), key=len
        )
    found = []
    for text in texts[2:4]:
        values = extract_case(plan, schema, [Report("pathology", text)], server)
        assert list(values) == list(plan.fields)
        assert {value.state for value in values.values()} <= {State.FOUND, State.NOT_INFERRED}
        found += [(text, key, value) for key, value in values.items() if value.found]
    assert found
    for text, key, value in found:
        assert value.text in schema.by_key[key].option_values
        assert value.evidence
        assert all(text[span.start : span.end].strip() for span in value.evidence)


def test_a_reply_that_fills_the_window_is_stopped(protocol, body):
    """Last, since its small window reloads the model."""
    body["messages"] = [{"role": "user", "content": filler(200)}]
    body["format"] = {
        "type": "object",
        "properties": {"words": {"const": "one two three four " * 60}},
        "required": ["words"],
    }
    body["options"] |= {"num_ctx": 128, "num_predict": 1000}
    call = protocol.chat("P1", body)
    assert call.failure == Cause.TOO_LONG
    assert 0 < call.output_tokens < 128


def test_embeddings_are_near_for_like_texts_and_a_long_text_is_never_cut(server):
    (model,) = server.models("embedding")
    assert server.describe_embedder(model).digest
    with pytest.raises(ModelUnusable, match="not an embedding model"):
        server.describe_embedder(needs.TEST_MODEL)
    start = "The margins of the specimen are clear. " * 60
    assert server.embed(model, ["short", start]) is None
    texts = ["clear surgical margins", "surgical margins are clear", "she smokes daily"]
    one, like, unlike, *long = embed(server, model, [*texts, start, start + "She smokes. " * 60])
    assert one @ like > 0.7 > one @ unlike
    assert long[1] @ unlike > long[0] @ unlike + 0.1
