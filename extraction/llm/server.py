"""An Ollama server's local models: listing them, and asking one to chat or to embed."""

import re
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import pydantic

from extraction.llm.calls import Call, Cause
from extraction.llm.connection import Connection
from extraction.llm.errors import ModelUnusable

DEFAULT_TIMEOUT = 900.0
_LISTING_SECONDS = 2.0
_LOOKUP_SECONDS = 30.0
# From this version the server refuses to send a ":local" model's prompts off-site. An older one
# may also ignore `truncate` and `shift`.
_OLDEST_VERSION = (0, 18)


@dataclass(frozen=True, slots=True)
class ModelInfo:
    name: str
    digest: str
    context_length: int
    capabilities: tuple[str, ...] = ("completion",)
    family: str = ""


class _Version(pydantic.BaseModel):
    version: str


class _Tag(pydantic.BaseModel):
    name: str
    digest: str
    remote_host: str = ""

    @property
    def local(self) -> bool:
        return not (self.remote_host or _names_cloud(self.name))


class _Tags(pydantic.BaseModel):
    models: list[_Tag]


class _Shown(pydantic.BaseModel):
    capabilities: tuple[str, ...] = ()
    facts: dict[str, Any] = pydantic.Field({}, alias="model_info")


class _Message(pydantic.BaseModel):
    content: str = ""
    thinking: str = ""


class _Chat(pydantic.BaseModel):
    message: _Message
    done: bool
    done_reason: str = ""
    prompt_eval_count: int = 0
    prompt_eval_duration: int = 0
    eval_count: int = 0


class _Embedded(pydantic.BaseModel):
    embeddings: list[list[float]]


class Server:
    """Safe to share between threads. A call that outlasts `timeout` seconds fails."""

    def __init__(self, host: str, *, timeout: float = DEFAULT_TIMEOUT) -> None:
        self._connection = Connection(host)
        self._timeout = timeout
        self.url = self._connection.url

    def models(self, capability: str = "completion") -> list[str]:
        """The names of the local models that can chat, or embed. Quick enough for a page."""
        deadline = time.monotonic() + _LISTING_SECONDS
        self._check_version(deadline)
        tags = self._connection.look_up(_Tags, "tags", deadline).models
        names = sorted(tag.name for tag in tags if tag.local)

        def is_able(name: str) -> bool:
            try:
                return capability in self._show(name, deadline).capabilities
            except ModelUnusable:  # one damaged model must not hide the others
                return False

        with ThreadPoolExecutor() as pool:
            return [name for name, ok in zip(names, pool.map(is_able, names), strict=True) if ok]

    def describe(self, name: str) -> ModelInfo:
        deadline = time.monotonic() + _LOOKUP_SECONDS
        tag = self._find(name, deadline)
        shown = self._show(tag.name, deadline)
        family = shown.facts.get("general.architecture", "")
        context = shown.facts.get(f"{family}.context_length")
        if "completion" not in shown.capabilities or not context:
            raise ModelUnusable(f"'{name}' is not a chat model. Choose another model.")
        return ModelInfo(tag.name, tag.digest, context, shown.capabilities, family)

    def describe_embedder(self, name: str) -> ModelInfo:
        deadline = time.monotonic() + _LOOKUP_SECONDS
        tag = self._find(name, deadline)
        capabilities = self._show(tag.name, deadline).capabilities
        if "embedding" not in capabilities:
            raise ModelUnusable(f"'{name}' is not an embedding model. Choose another model.")
        return ModelInfo(tag.name, tag.digest, 0, capabilities)

    def embed(self, model: str, texts: Sequence[str]) -> list[list[float]] | None:
        """A vector for each text, or None if one of them is too long for the model."""
        # Otherwise only the start of a long text is embedded, and nothing says so.
        request = {"model": f"{model}:local", "input": list(texts), "truncate": False}
        try:
            status, body = self._connection.send("embed", time.monotonic() + self._timeout, request)
            if status == HTTPStatus.BAD_REQUEST:
                return None
            return _Embedded.model_validate_json(body).embeddings
        except TimeoutError:
            raise self._connection.unreachable() from None
        except pydantic.ValidationError:
            raise ModelUnusable(
                f"'{model}' at {self.url} gave no embeddings (HTTP {status}). See its log."
            ) from None

    def check_digest(self, name: str, digest: str) -> None:
        if self._find(name, time.monotonic() + _LOOKUP_SECONDS).digest != digest:
            raise ModelUnusable(
                f"'{name}' at {self.url} is not the model that this run began with: its digest "
                "has changed. Restore that model, or start a new run."
            )

    def chat(self, prompt: str, request: dict[str, Any]) -> Call:
        """Send one request. The call has no failure if the model finished a reply."""
        start = time.monotonic()
        try:
            status, body = self._connection.send("chat", start + self._timeout, request)
        except TimeoutError:
            return Call(prompt, request, failure=Cause.TIMED_OUT, seconds=time.monotonic() - start)
        seconds = time.monotonic() - start
        if status == HTTPStatus.NOT_FOUND:
            raise self._missing(request["model"].removesuffix(":local"))
        try:
            chat = _Chat.model_validate_json(body)
        except pydantic.ValidationError:
            # By status alone: the wording of errors differs between versions.
            cause = Cause.TOO_LONG if status == HTTPStatus.BAD_REQUEST else Cause.SERVER_ERROR
            return Call(prompt, request, _storable(body), cause, seconds=seconds)
        return Call(
            prompt,
            request,
            reply=_storable(chat.message.content or chat.message.thinking),
            failure=_failure(chat, request["options"]["num_predict"]),
            prompt_tokens=chat.prompt_eval_count,
            output_tokens=chat.eval_count,
            prompt_seconds=chat.prompt_eval_duration / 1e9,
            seconds=seconds,
        )

    def _find(self, name: str, deadline: float) -> _Tag:
        # The list is the only place with the digest, and asking for it sends no name off-site.
        self._check_version(deadline)
        tags = {
            tag.name.lower(): tag
            for tag in self._connection.look_up(_Tags, "tags", deadline).models
        }
        tag = tags.get(name.lower()) or tags.get(f"{name.lower()}:latest")
        if _names_cloud(name) or (tag and not tag.local):
            raise ModelUnusable(
                f"'{name}' is a cloud model, so reports would leave this site. Choose a local one."
            )
        if not tag:
            raise self._missing(name)
        return tag

    def _missing(self, name: str) -> ModelUnusable:
        return ModelUnusable(
            f"Ollama at {self.url} has no model '{name}'. Run 'ollama pull {name}' there, or "
            "choose another model."
        )

    def _check_version(self, deadline: float) -> None:
        version = self._connection.look_up(_Version, "version", deadline).version
        if tuple(map(int, re.findall(r"\d+", version))) < _OLDEST_VERSION:
            raise ModelUnusable(
                f"Ollama at {self.url} is version {version}, which cannot promise to keep reports "
                f"whole and on site. Update it to {'.'.join(map(str, _OLDEST_VERSION))} or newer."
            )

    def _show(self, name: str, deadline: float) -> _Shown:
        return self._connection.look_up(_Shown, "show", deadline, {"model": f"{name}:local"})


def _names_cloud(name: str) -> bool:
    return name.lower().endswith((":cloud", "-cloud"))


def _storable(text: str) -> str:
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")


def _failure(chat: _Chat, most_tokens: int) -> str:
    answered = bool(chat.message.content.strip())
    if chat.message.thinking and not answered:
        return Cause.ONLY_THINKING
    if chat.done_reason == "length" and chat.eval_count < most_tokens:
        return Cause.TOO_LONG  # the prompt left too little of the window for the reply
    if not chat.done or chat.done_reason != "stop":
        return Cause.CUT_OFF
    return "" if answered else Cause.EMPTY
