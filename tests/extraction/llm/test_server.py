import socket
import subprocess
import sys
import threading

import pytest

from extraction.cancelling import Cancellation, Cancelled
from extraction.llm.pipeline import extract_case
from extraction.llm.plan import make_plan
from extraction.llm.server import Server
from extraction.servers.calls import Cause
from extraction.servers.errors import ModelUnusable, Unreachable
from extraction.values import Report
from tests import needs, stand_in
from tests.stand_in import StandIn

REPORT = Report("note", "A private matter.")


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        (" localhost ", "http://localhost:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("http://0.0.0.0:8000/", "http://127.0.0.1:8000"),
        ("[::1]", "http://[::1]:11434"),
        ("https://user:secret@localhost/ollama/", "https://localhost/ollama"),
    ],
)
def test_a_host_is_read_as_ollama_reads_it(host, url):
    assert Server(host).url == url


@pytest.mark.parametrize("host", ["ftp://localhost", "localhost:port", "localhost:99999"])
def test_a_host_that_is_no_address_is_refused(host):
    with pytest.raises(ModelUnusable, match="OLLAMA_HOST"):
        Server(host)


def test_a_model_is_found_without_its_latest_tag(ollama, server):
    ollama.model = "mistral:latest"
    assert server.describe("mistral").name == "mistral:latest"


def test_a_stopped_server_is_unreachable_until_it_starts_again(ollama, server):
    ollama.stop()
    with pytest.raises(Unreachable, match="ollama serve"):
        server.models()
    ollama.start()
    assert server.models() == [ollama.model]


@pytest.mark.slow
def test_listing_models_gives_up_on_a_server_that_never_answers():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Unreachable):
        Server(f"127.0.0.1:{silent.getsockname()[1]}").models()


def test_a_server_that_is_not_ollama_is_named_as_such(ollama):
    with pytest.raises(ModelUnusable, match="did not answer as Ollama does"):
        Server(f"{ollama.host}/elsewhere").models()


def test_a_server_too_old_for_the_guards_is_refused(ollama, server):
    ollama.version = "0.9.6"
    with pytest.raises(ModelUnusable, match=r"Update it to 0\.18"):
        server.describe(ollama.model)


@pytest.mark.parametrize("name", ["big:cloud", "big:120b-cloud", "innocent:latest"])
def test_invariant_7_a_cloud_model_is_not_listed_and_its_name_is_never_sent(ollama, server, name):
    ollama.remote_models = ["big:cloud", "innocent:latest"]
    assert server.models() == [ollama.model]
    with pytest.raises(ModelUnusable, match="cloud model"):
        server.describe(name)
    assert not any(name in body.get("model", "") for _, _, body in ollama.log)


def test_invariant_7_a_redirect_is_not_followed(extract, ollama):
    with StandIn() as elsewhere:
        ollama.script = [stand_in.status(307, Location=f"http://{elsewhere.host}/api/chat")]
        with pytest.raises(ModelUnusable, match="redirects") as raised:
            extract(REPORT)
    assert not elsewhere.log
    assert "private" not in str(raised.value)


def test_invariant_7_neither_a_proxy_nor_an_api_key_is_used(ollama, monkeypatch):
    # In a new process, since a client reads the environment only when it is made.
    script = f"from extraction.llm.server import Server; Server('{ollama.host}').models()"
    with StandIn() as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://{proxy.host}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("OLLAMA_API_KEY", "made-up-key")
        # Ollama's own client cannot be imported with several.
        monkeypatch.setenv("OLLAMA_HOST", f"{ollama.host},{ollama.host}")
        subprocess.run([sys.executable, "-c", script], check=True, cwd=needs.ROOT)
    assert not proxy.log
    assert ollama.log
    assert "made-up-key" not in str(ollama.log)


def test_every_request_carries_the_guards(extract, ollama):
    extract(REPORT, threads=1, seed=7)
    assert len(ollama.requests) >= 2
    for request in ollama.requests:
        assert request["model"] == f"{ollama.model}:local"
        assert request["stream"] is request["truncate"] is request["shift"] is False
        assert request["options"].pop("num_predict") > 0
        assert request["options"] == {
            "temperature": 0,
            "seed": 7,
            "top_k": 40,
            "top_p": 0.9,
            "min_p": 0,
            "repeat_last_n": 64,
            "repeat_penalty": 1.0,
            "presence_penalty": 0,
            "frequency_penalty": 0,
            "num_ctx": 16_384,
            "num_thread": 1,
        }
        assert request["format"]["additionalProperties"] is False
        assert "'pattern'" not in str(request["format"])
        assert "maxLength" not in str(request["format"])


def test_a_model_removed_during_a_case_stops_the_run(ollama, server, schema):
    plan = make_plan(schema, server.describe(ollama.model))

    def remove(call):
        ollama.model = "another:8b"

    with pytest.raises(ModelUnusable, match=f"ollama pull {plan.model}'"):
        extract_case(plan, schema, [REPORT], server, record=remove)


def test_no_sampling_option_is_left_to_the_models_own_file(extract, ollama):
    ollama.parameters = {"presence_penalty": 1.5, "top_k": 20, "typical_p": 0.5}
    extract(REPORT, fields=["sex"])
    sent = ollama.requests[0]["options"]
    assert [sent[name] for name in ollama.parameters] == [0, 40, 1]


def test_a_refusal_of_a_short_text_is_not_taken_for_length(extract, ollama, calls):
    ollama.script = [stand_in.status(400)]
    value = extract(Report("note", "One sentence. And another."), fields=["sex"])["sex"]
    assert value.detail == Cause.REFUSED.message
    assert "scripted" in calls[0].reply
    assert len(ollama.requests) == 1


@pytest.mark.parametrize("misbehaviour", [stand_in.stall, stand_in.trickle])
def test_cancelling_ends_a_call_that_is_under_way(extract, ollama, calls, misbehaviour):
    cancellation = Cancellation()

    def cancel_meanwhile(exchange):
        threading.Timer(0.05, cancellation.cancel).start()
        misbehaviour(exchange)

    ollama.behaviour = cancel_meanwhile
    with pytest.raises(Cancelled):
        extract(REPORT, server=Server(ollama.host, cancellation=cancellation))
    assert (len(ollama.requests), calls) == (1, [])
