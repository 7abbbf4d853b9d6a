"""llama-server and vLLM. What takes `host` also runs on a real llama-server."""

import socket

import pytest

from extraction.cancelling import Cancellation
from extraction.llm.embeddings import embed
from extraction.llm.pipeline import extract_case
from extraction.llm.plan import make_plan
from extraction.llm.sentences import split_sentences
from extraction.llm.server import Server
from extraction.servers.addresses import check_on_site
from extraction.servers.calls import Cause
from extraction.servers.compatible import Compatible
from extraction.servers.errors import ModelMissing, ModelUnusable
from extraction.servers.interface import Access
from extraction.values import Report, State
from tests import needs, stand_in
from tests.compatible_stand_in import CompatibleStandIn
from tests.extraction.llm.answers import filler, shown

MODEL, WINDOW = needs.TEST_MODEL, 2048
REPORT = Report("pathology", "The patient is a woman.\nPerineural invasion is present.")
FIELDS = ["sex", "perineural_invasion"]
LONG_REPLY = {
    "type": "object",
    "properties": {"words": {"const": "one two three four " * 300}},
    "required": ["words"],
}


def fake(slots=None, **settings):
    """Without `slots` it is a vLLM."""
    return CompatibleStandIn(
        model=MODEL, context_length=WINDOW, slots=slots, is_vllm=not slots, **settings
    )


@pytest.fixture(params=["llama-server", "vLLM", "real"])
def host(request):
    if request.param == "real":
        yield needs.llama_server()
    else:
        with fake(2 if request.param == "llama-server" else None) as server:
            yield server.host


def plan_at(host, schema, **settings):
    model = Server(host, access=Access()).describe(MODEL)
    return make_plan(schema, model, fields=FIELDS, **settings)


def chat(host, schema, **changes):
    protocol, plan = Compatible(host, 900, Cancellation(), Access()), plan_at(host, schema)
    passage = split_sentences([REPORT])
    question = plan.question(plan.prompts[0], passage, plan.form(schema, FIELDS, passage))
    return protocol.chat("P1", protocol.request(question) | changes)


def read(server, schema, report=REPORT, access=None):
    client = Server(server.host, access=access or Access())
    calls = []
    plan = plan_at(server.host, schema)
    return extract_case(plan, schema, [report], client, record=calls.append), calls


def test_the_model_is_listed_and_described_and_no_other(host):
    server = Server(f"http://{host}/v1/", access=Access())
    assert (server.models(), server.models("embedding")) == ([MODEL], [])
    model = server.describe(MODEL)
    assert (model.context_length, model.capabilities) == (WINDOW, ("completion",))
    assert not model.has_digest
    server.check_digest(MODEL, model.digest)
    assert server.slots(MODEL) in (2, None)
    with pytest.raises(ModelMissing):
        server.describe("absent")


@pytest.mark.parametrize("variant", [None, "every_field"])
def test_a_case_is_read_in_form_with_its_costs(host, schema, variant):
    calls, server = [], Server(host, access=Access())
    plan = plan_at(host, schema, variant=schema.variants.get(variant))
    values = extract_case(plan, schema, [REPORT], server, record=calls.append)
    assert {value.state for value in values.values()} <= {State.FOUND, State.NOT_INFERRED}
    (call,) = calls
    assert min(call.prompt_tokens, call.output_tokens) > 0


def test_invariant_2_a_prompt_that_is_too_long_is_refused_not_shortened(host, schema):
    call = chat(host, schema, messages=[{"role": "user", "content": filler(20_000)}])
    assert (call.failure, call.output_tokens) == (Cause.TOO_LONG, 0)


def test_another_refusal_is_not_taken_for_length(host, schema):
    form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": {"type": "absent"}}}
    assert chat(host, schema, response_format=form).failure == Cause.REFUSED


def test_a_reply_that_reaches_the_limit_is_cut_off(host, schema):
    call = chat(host, schema, max_tokens=3)
    assert (call.failure, call.output_tokens) == (Cause.CUT_OFF, 3)


@pytest.mark.parametrize("shifts", [False, True])
def test_invariant_2_a_reply_that_overruns_the_window_is_never_accepted(schema, shifts):
    with fake(slots=1) as server:
        server.shifts_context = shifts
        form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": LONG_REPLY}}
        assert chat(server.host, schema, response_format=form, max_tokens=9000).failure == (
            Cause.TOO_LONG
        )


@pytest.mark.parametrize("kind", ["stand-in", "real"])
def test_embeddings_are_near_for_like_texts_and_a_long_text_is_never_cut(kind):
    with fake(slots=1, embeds=True) as other:
        server = Server(needs.llama_embedder() if kind == "real" else other.host, access=Access())
        (model,) = server.models("embedding")
        assert server.models() == []
        start = "The margins of the specimen are clear. " * 40
        assert server.embed(model, ["short", start]) is None
        texts = ["clear surgical margins", "surgical margins are clear", "she smokes daily", start]
        one, like, unlike, long = embed(server, model, texts)
        assert one @ like > 0.7 > one @ unlike
        assert long @ like > long @ unlike


def test_invariant_2_every_sentence_reaches_a_server_with_a_dense_tokenizer(schema):
    with fake() as server:
        server.characters_per_token = 1.5
        report = Report("note", filler(3000))
        values, calls = read(server, schema, report)
    assert Cause.TOO_LONG in [call.failure for call in calls]
    assert [line for sent in server.requests for line in shown(sent)] == report.text.splitlines()
    assert State.FAILED not in {value.state for value in values.values()}


def test_vllm_is_sent_every_option_and_the_secrets_are_not_stored(schema):
    with fake() as server:
        _, (call,) = read(server, schema, access=Access(key="the-key", cache_salt="the-salt"))
    _, headers, sent = server.log[-1]
    assert (headers["Authorization"], sent["cache_salt"]) == ("Bearer the-key", "the-salt")
    assert "the-salt" not in str(call)
    options = {"temperature", "seed", "top_k", "top_p", "min_p", "max_tokens"}
    options |= {"repetition_penalty", "presence_penalty", "frequency_penalty"}
    others = {"model", "stream", "messages", "response_format", "chat_template_kwargs"}
    assert sent.keys() == {*options, *others, "cache_salt"}


@pytest.mark.parametrize("slots", [1, None])
def test_another_file_under_the_same_name_is_another_model(slots):
    with fake(slots) as server:
        client = Server(server.host, access=Access())
        digest = client.describe(MODEL).digest
        server.file = "/models/another.gguf"
        with pytest.raises(ModelUnusable, match="not the model that this run began with"):
            client.check_digest(MODEL, digest)


def test_invariant_7_another_program_that_speaks_the_protocol_is_refused():
    with fake() as server:
        server.listing = lambda: {"id": MODEL}
        with pytest.raises(ModelUnusable, match="did not answer as llama-server or vLLM does"):
            Server(server.host, access=Access()).describe(MODEL)
    assert not any(body for _, _, body in server.log)


def test_invariant_7_a_redirect_is_not_followed(schema):
    with fake() as server, fake() as elsewhere:
        server.script = [stand_in.status(307, Location=f"http://{elsewhere.host}/")]
        with pytest.raises(ModelUnusable, match="redirects"):
            read(server, schema)
    assert not elsewhere.log


@pytest.fixture
def names(monkeypatch):
    """What any name resolves to. No look-up leaves this process, and no socket can be opened."""
    addresses = []
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", (one, 0)) for one in addresses]
    )
    monkeypatch.setattr(socket, "socket", lambda *_, **__: pytest.fail("It tried to connect."))
    return addresses


@pytest.mark.parametrize("found", [["1.2.3.4"], ["10.0.0.5", "2600::1"], ["::ffff:1.2.3.4"]])
def test_invariant_7_a_public_address_is_refused_unless_an_administrator_named_it(names, found):
    names += found
    with pytest.raises(ModelUnusable, match="CHARTQUORUM_OWN_SERVERS"):
        Server("https://models.invalid", access=Access(own_servers=("other.invalid",))).models()
    assert check_on_site("models.invalid", ["Models.invalid"]) is None


def test_private_addresses_are_on_site(names):
    names += ["10.0.0.5", "172.16.0.1", "192.168.1.1", "100.64.0.1", "127.0.0.1", "::1", "fd00::1"]
    assert check_on_site("gpu.invalid", []) is None
