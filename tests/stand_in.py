"""A stand-in for Ollama, on a free loopback port. test_contract.py holds it to the real one.

    with StandIn() as ollama:
        ollama.answers["sex"] = ["female", [1]]   # otherwise it makes up a valid reply
        ollama.script += [None, cut_off]          # the second chat request misbehaves
        Server(ollama.host).describe(ollama.model)

A misbehaviour is a function of the `Exchange`, such as those at the end of this file.
"""

import json
import math
import re
import select
import socket
import threading
import time
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "stand-in:8b"
EMBEDDING_MODEL = "stand-in-embed:latest"
# What it writes where a reply's form allows any string, by the type of the field.
WORDS = {"number": "12", "tnm": "T2N0", "date": "2020-01-31"}
SILENCES = (["Not inferred"], ["not_documented"])


class StandIn:
    def __init__(self, *, latency=0.0, slots=None, model=MODEL, context_length=131_072):
        self.model = model
        self.digest = "5" * 64
        self.version = "0.24.0"
        self.family = "llama"
        self.capabilities = ["completion"]
        self.context_length = context_length
        # The options in the model's own file.
        self.parameters = {}
        self.characters_per_token = 3.5
        self.remote_models = []
        self.other_models = []  # which answer as `model` does
        # Seconds, or a function of the number of calls that are being worked on.
        self.latency = latency
        # By field: an answer, or a function from the user message to an answer.
        self.answers = {}
        # What to do with the next chat requests, one each; None answers properly.
        self.script = []
        # What to do with every chat request once the script has run out.
        self.behaviour = None
        # The bodies of chat requests, and (path, headers, body) of every request.
        self.requests = []
        self.log = []
        self.peak = 0
        self.busy_seconds = 0.0
        self.stopping = threading.Event()
        self.hung_up = threading.Event()
        self.slots = slots
        self.working = 0
        self._slots = threading.Semaphore(slots or 10_000)
        self._in_flight = 0
        self._lock = threading.Lock()
        self._port = 0
        self._server = None

    @property
    def host(self):
        return f"127.0.0.1:{self._port}"

    @property
    def exchange(self):
        return Exchange

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        """After a stop, it starts again on the same port."""
        self.stopping = threading.Event()
        self._server = _Listener(("127.0.0.1", self._port), self.exchange)
        self._server.stand_in = self
        self._port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def stop(self):
        """Calls in flight are dropped, as when the real server is killed."""
        if server := self._server:
            self._server = None
            self.stopping.set()
            server.shutdown()
            server.server_close()

    def tags(self):
        models = [
            {"name": each, "digest": self.digest} for each in [self.model, *self.other_models]
        ]
        models.append({"name": EMBEDDING_MODEL, "digest": "e" * 64})
        for name in self.remote_models:
            models.append(
                {"name": name, "digest": "c" * 64, "remote_host": "https://cloud.invalid"}
            )
        return {"models": models}

    def show(self, name):
        facts = {
            "general.architecture": self.family,
            f"{self.family}.context_length": self.context_length,
        }
        chat = dict.fromkeys([self.model, *self.other_models], self.capabilities)
        capabilities = (chat | {EMBEDDING_MODEL: ["embedding"]}).get(name)
        parameters = "\n".join(f"{option:30} {value}" for option, value in self.parameters.items())
        shown = {"capabilities": capabilities, "model_info": facts, "parameters": parameters}
        return capabilities and shown

    def chat(self, exchange):
        with self._lock:
            self.requests.append(exchange.body)
            behave = (self.script.pop(0) if self.script else self.behaviour) or answer
            self._in_flight += 1
            self.peak = max(self.peak, self._in_flight)
        with self._slots:
            start = time.monotonic()
            with self._lock:
                self.working += 1
                latency = self.latency(self.working) if callable(self.latency) else self.latency
            stopped = self.stopping.wait(latency)
            # Counted before the reply goes, or the client's next call could overlap this one.
            with self._lock:
                self._in_flight -= 1
                self.working -= 1
                self.busy_seconds += time.monotonic() - start
        if not stopped:
            behave(exchange)

    def tokens(self, text):
        return math.ceil(len(text) / self.characters_per_token)

    def content(self, request):
        """A reply of the requested form, in which two fields of three are found."""
        form, system = request["format"], request["messages"][0]["content"]
        as_defined = sorted(form["properties"], key=lambda name: system.find(f"\n- {name} ("))
        reply = {}
        for name, shapes in form["properties"].items():
            if (given := self.answers.get(shapes.get("description", name))) is not None:
                said = given(request["messages"][-1]["content"]) if callable(given) else given
            else:
                shape = shapes.get("anyOf", [shapes])[-1 if as_defined.index(name) % 3 == 2 else 0]
                said = _instance(shape, form, WORDS.get(shapes.get("title"), "example"))
            if name in form.get("required", [name]) or said not in SILENCES:
                reply[name] = said
        return json.dumps(reply)


def asked_for(request):
    """The keys of the fields that a request asks for, whatever its reply calls them."""
    properties = request["format"]["properties"]
    return [shapes.get("description", name) for name, shapes in properties.items()]


def _instance(shape, form, word):
    match shape:
        case {"$ref": reference}:
            return _instance(form["$defs"][reference.rpartition("/")[2]], form, word)
        case {"const": value} | {"enum": [value, *_]}:
            return value
        case {"anyOf": [first, *_]}:
            return _instance(first, form, word)
        case {"prefixItems": items}:
            return [_instance(item, form, word) for item in items]
        case {"items": item}:
            return [_instance(item, form, word)]
        case {"properties": properties}:
            return {key: _instance(each, form, word) for key, each in properties.items()}
        case {"type": "integer" | "number"}:
            return shape.get("minimum", 1)
    return word


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256


class Exchange(BaseHTTPRequestHandler):
    """One request, with `body` parsed, and the means to answer it."""

    disable_nagle_algorithm = True

    def do_GET(self):
        self.stand_in = ollama = self.server.stand_in
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        ollama.log.append((self.path, dict(self.headers), self.body))
        name = self.body.get("model", "").removesuffix(":local")
        with suppress(ConnectionError):  # the client gave up waiting
            if self.path == "/api/version":
                self.send({"version": ollama.version})
            elif self.path == "/api/tags":
                self.send(ollama.tags())
            elif self.path == "/api/show" and (shown := ollama.show(name)):
                self.send(shown)
            elif self.path == "/api/chat" and name in (ollama.model, *ollama.other_models):
                ollama.chat(self)
            elif self.path == "/api/embed" and name == EMBEDDING_MODEL:
                embed(self)
            else:
                self.send({"error": "not found"}, 404)

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass

    def send(self, body, status=200, **headers):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    @property
    def prompt_tokens(self):
        return self.stand_in.tokens("".join(each["content"] for each in self.body["messages"]))

    def say(self, content, *, thinking="", **overrides):
        self.send(
            {
                "message": {"role": "assistant", "content": content, "thinking": thinking},
                "done": True,
                "done_reason": "stop",
                "prompt_eval_count": self.prompt_tokens,
                "prompt_eval_duration": self.prompt_tokens * 1000,
                "eval_count": self.stand_in.tokens(thinking + content),
            }
            | overrides
        )


def answer(exchange):
    """What a sound model does, within the limits that the request sets."""
    ollama, request = exchange.stand_in, exchange.body
    options, thinks = request["options"], "thinking" in ollama.capabilities
    left = min(options["num_ctx"], ollama.context_length) - exchange.prompt_tokens
    if request.get("think") and not thinks:
        return exchange.send({"error": "this model cannot think"}, 400)
    if left < 0 and request.get("truncate") is False:
        return exchange.send({"error": "the prompt is too long"}, 400)
    thinks = thinks and request.get("think") is not False
    content = ollama.content(request)
    for stop in options.get("stop", []):
        content = content.partition(stop)[0]
    most = min(options["num_predict"], left if request.get("shift") is False else math.inf)
    if ollama.tokens(content) > most:
        kept = content[: int(most * ollama.characters_per_token)]
        return exchange.say(kept, done_reason="length", eval_count=most)
    return exchange.say(content, thinking="Let me see." if thinks else "")


def embed(exchange):
    """Counts of words, so texts that share most of theirs are alike, as with a real model."""
    texts = exchange.body["input"]
    if exchange.body.get("truncate") is False and max(map(exchange.stand_in.tokens, texts)) > 256:
        return exchange.send({"error": "the input length exceeds the context length"}, 400)
    vectors = [[0.0] * 512 for _ in texts]
    for vector, text in zip(vectors, texts, strict=True):
        for word in re.findall(r"\w+", text.lower()) or [text]:
            vector[zlib.crc32(word.encode()) % len(vector)] += 1
    return exchange.send({"embeddings": vectors})


def running_on(begun):
    def behave(exchange):
        limit = exchange.body["options"]["num_predict"]
        exchange.say(begun + "and so on, " * 50, done_reason="length", eval_count=limit)

    return behave


def cut_off(exchange):
    """Stops two thirds of the way through the fields, at the limit on output."""
    content = exchange.stand_in.content(exchange.body)
    limit = exchange.body["options"]["num_predict"]
    exchange.say(content[: len(content) * 2 // 3], done_reason="length", eval_count=limit)


def unfinished(exchange):
    """As after 31 identical tokens."""
    exchange.say(exchange.stand_in.content(exchange.body)[:-9], done=False, done_reason="")


def empty(exchange):
    exchange.say("")


def only_thinking(exchange):
    exchange.say("", thinking="Let me see.")


def skip_thinking(exchange):
    """Unless thinking is off, the form applies only once the model has thought."""
    if exchange.body.get("think") is False:
        return answer(exchange)
    return exchange.say("Here is what I found: the patient is a man.")


def invalid(exchange):
    exchange.say('{"an_answer": "to another question"}')


def stall(exchange):
    """Says nothing, until the client hangs up."""
    while not exchange.stand_in.stopping.is_set():
        if select.select([exchange.connection], [], [], 0.01)[0]:
            exchange.stand_in.hung_up.set()
            return


def trickle(exchange):
    """Never silent for long, and never done."""
    exchange.send_response(200)
    exchange.end_headers()
    while not exchange.stand_in.stopping.wait(0.01):
        exchange.wfile.write(b" ")


def drop(exchange):
    exchange.connection.shutdown(socket.SHUT_RDWR)


def status(code, **headers):
    return lambda exchange: exchange.send({"error": "scripted"}, code, **headers)
