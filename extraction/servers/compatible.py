"""A llama-server or a vLLM, as a ModelServer. Both speak OpenAI's protocol.

So do other programs, which may shorten a text or pass it on. They are refused.
"""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import quote

import pydantic

from extraction.cancelling import Cancellation
from extraction.servers.addresses import COMPATIBLE
from extraction.servers.calls import Call, Cause
from extraction.servers.compatible_chat import chat_request, read_reply
from extraction.servers.connection import LISTING_SECONDS, LOOKUP_SECONDS, Connection
from extraction.servers.errors import ModelMissing
from extraction.servers.interface import Access, ModelInfo, Question, Request


class _Listed(pydantic.BaseModel):
    id: str
    # From vLLM alone.
    root: str | None = None
    max_model_len: int | None = None
    # From llama-server alone.
    meta: dict[str, Any] | None = None


class _Listing(pydantic.BaseModel):
    data: list[_Listed]


class _SlotSettings(pydantic.BaseModel):
    n_ctx: int


class _Properties(pydantic.BaseModel):
    total_slots: int
    default_generation_settings: _SlotSettings
    model_path: str = ""
    chat_template: str = ""


class _Vector(pydantic.BaseModel):
    index: int
    embedding: list[float]


class _Embedded(pydantic.BaseModel):
    data: list[_Vector]


class _Counted(pydantic.BaseModel):
    count: int


@dataclass(frozen=True)
class _Served:
    name: str
    window: int
    # llama-server has so many, where vLLM takes what fits its memory.
    slots: int | None
    told: dict[str, Any]

    @property
    def is_vllm(self) -> bool:
        return self.slots is None

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.told, sort_keys=True).encode()).hexdigest()


class Compatible:
    """A call that outlasts `timeout` seconds fails."""

    def __init__(
        self, host: str, timeout: float, cancellation: Cancellation, access: Access
    ) -> None:
        self._connection = Connection(
            host.strip().rstrip("/").removesuffix("/v1"),
            COMPATIBLE,
            cancellation,
            key=access.key,
            own_servers=access.own_servers,
        )
        self._timeout, self._cache_salt = timeout, access.cache_salt
        self._known: dict[str, _Served] = {}
        self.url = self._connection.url

    def models(self, capability: str) -> list[str]:
        deadline = time.monotonic() + LISTING_SECONDS
        served = [self._served(listed, deadline) for listed in self._listing(deadline)]
        return sorted(
            model.name for model in served if capability == self._purpose(model.name, deadline)
        )

    def describe(self, model: str) -> ModelInfo:
        served = self._find(model)
        purpose = self._purpose(served.name, time.monotonic() + LOOKUP_SECONDS)
        told = json.dumps(served.told).lower()
        is_gpt_oss = "gpt-oss" in told
        thinks = is_gpt_oss or "<think>" in told
        return ModelInfo(
            name=served.name,
            digest=served.digest,
            context_length=served.window,
            capabilities=(purpose, "thinking") if thinks else (purpose,),
            family="gptoss" if is_gpt_oss else "",
            has_digest=False,
        )

    def digest(self, model: str) -> str:
        return self._find(model).digest

    def slots(self, model: str) -> int | None:
        return self._recall(model).slots

    def request(self, question: Question) -> Request:
        return chat_request(question, for_vllm=self._recall(question.model).is_vllm)

    def chat(self, label: str, request: Request) -> Call:
        served, start = self._recall(request["model"]), time.monotonic()
        deadline = start + self._timeout
        # Added only now, since a request is stored and shown.
        sent = request | {"cache_salt": self._cache_salt} if served.is_vllm else request
        try:
            status, body = self._connection.send("v1/chat/completions", deadline, sent)
            if status == HTTPStatus.BAD_REQUEST:
                is_long = self._is_too_long(served, request, body, deadline)
                cause = Cause.TOO_LONG if is_long else Cause.REFUSED
                return Call(label, request, body, cause, seconds=time.monotonic() - start)
        except TimeoutError:
            return Call(label, request, failure=Cause.TIMED_OUT, seconds=time.monotonic() - start)
        if status == HTTPStatus.NOT_FOUND:
            raise self._missing(served.name)
        return read_reply(label, request, body, served.window, time.monotonic() - start)

    def embed(self, model: str, texts: Sequence[str]) -> list[list[float]] | None:
        """llama-server's refusal of a long text is a 400 or a 500, depending on its settings."""
        return self._embed(model, texts, time.monotonic() + self._timeout)

    def _embed(self, model: str, texts: Sequence[str], deadline: float) -> list[list[float]] | None:
        request = {"model": model, "input": list(texts), "encoding_format": "float"}
        try:
            _, body = self._connection.send("v1/embeddings", deadline, request)
            vectors = sorted(_Embedded.model_validate_json(body).data, key=lambda row: row.index)
        except TimeoutError:
            raise self._connection.unreachable() from None
        except pydantic.ValidationError:
            return None
        return [vector.embedding for vector in vectors]

    def _purpose(self, model: str, deadline: float) -> str:
        """Each serves a model for chat or for embedding, and neither says which."""
        return "embedding" if self._embed(model, ["test"], deadline) else "completion"

    def _is_too_long(self, served: _Served, request: Request, body: str, deadline: float) -> bool:
        if not served.is_vllm:
            return "exceed_context_size_error" in body
        prompt = {name: request[name] for name in ("model", "messages", "chat_template_kwargs")}
        tokens = self._connection.look_up(_Counted, "tokenize", deadline, prompt).count
        return bool(tokens + request["max_tokens"] > served.window)

    def _recall(self, name: str) -> _Served:
        return self._known.get(name) or self._find(name)

    def _find(self, name: str) -> _Served:
        deadline = time.monotonic() + LOOKUP_SECONDS
        for listed in self._listing(deadline):
            if listed.id.lower() == name.lower():
                self._known[name] = self._served(listed, deadline)
                return self._known[name]
        raise self._missing(name)

    def _listing(self, deadline: float) -> list[_Listed]:
        return self._connection.look_up(_Listing, "v1/models", deadline).data

    def _served(self, listed: _Listed, deadline: float) -> _Served:
        if listed.max_model_len:
            return _Served(
                listed.id, listed.max_model_len, None, {"id": listed.id, "root": listed.root}
            )
        found = self._connection.look_up(_Properties, f"props?model={quote(listed.id)}", deadline)
        # The window is a setting of the server, and no part of the model.
        meta = {name: fact for name, fact in (listed.meta or {}).items() if name != "n_ctx"}
        file = PureWindowsPath(found.model_path).name  # which knows both kinds of slash
        told = {"id": listed.id, "file": file, "meta": meta, "template": found.chat_template}
        return _Served(listed.id, found.default_generation_settings.n_ctx, found.total_slots, told)

    def _missing(self, name: str) -> ModelMissing:
        return ModelMissing(
            f"The server at {self.url} has no model '{name}'. Start it with that model, or choose "
            "another."
        )
