"""An Ollama server's local models, as a ModelServer.

Ollama's Python client is not used: it cannot send `truncate` or `shift`, hides which models are
remote, and hands OLLAMA_API_KEY to any host.
"""

import re
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Any, TypeVar

import pydantic

from extraction.cancelling import Cancellation
from extraction.servers.calls import Call, Cause
from extraction.servers.connection import Connection
from extraction.servers.errors import ModelUnusable
from extraction.servers.interface import ModelInfo, Question, Request
from extraction.servers.ollama_chat import chat_request, read_reply, surely_fits, without_reports

_LISTING_SECONDS = 2.0
_LOOKUP_SECONDS = 30.0
# From this version the server refuses to send a ":local" model's prompts off-site. An older one
# may also ignore `truncate` and `shift`.
_OLDEST_VERSION = (0, 18)

_Body = TypeVar("_Body", bound=pydantic.BaseModel)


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
    # A line for each option: its name, then its value.
    parameters: str = ""


class _Embedded(pydantic.BaseModel):
    embeddings: list[list[float]]


class Ollama:
    """A call that outlasts `timeout` seconds fails."""

    def __init__(self, host: str, timeout: float, cancellation: Cancellation) -> None:
        self._connection = Connection(host, cancellation)
        self._timeout = timeout
        self.url = self._connection.url

    def models(self, capability: str) -> list[str]:
        deadline = time.monotonic() + _LISTING_SECONDS
        names = sorted(tag.name for tag in self._tags(deadline) if tag.local)

        def is_able(name: str) -> bool:
            try:
                return capability in self._show(name, deadline).capabilities
            except ModelUnusable:  # one damaged model must not hide the others
                return False

        with ThreadPoolExecutor() as pool:
            return [name for name, ok in zip(names, pool.map(is_able, names), strict=True) if ok]

    def describe(self, model: str) -> ModelInfo:
        deadline = time.monotonic() + _LOOKUP_SECONDS
        tag = self._find(model, deadline)
        shown = self._show(tag.name, deadline)
        family = shown.facts.get("general.architecture", "")
        return ModelInfo(
            name=tag.name,
            digest=tag.digest,
            context_length=shown.facts.get(f"{family}.context_length") or 0,
            capabilities=shown.capabilities,
            family=family,
            own_options=frozenset(re.findall(r"^\w+", shown.parameters, re.MULTILINE)),
        )

    def digest(self, model: str) -> str:
        return self._find(model, time.monotonic() + _LOOKUP_SECONDS).digest

    def request(self, question: Question) -> Request:
        return chat_request(question)

    def chat(self, label: str, request: Request) -> Call:
        start = time.monotonic()
        deadline = start + self._timeout
        try:
            status, body = self._connection.send("api/chat", deadline, request)
            if status == HTTPStatus.BAD_REQUEST:
                cause = self._why_refused(request, deadline)
                return Call(label, request, body, cause, seconds=time.monotonic() - start)
        except TimeoutError:
            return Call(label, request, failure=Cause.TIMED_OUT, seconds=time.monotonic() - start)
        if status == HTTPStatus.NOT_FOUND:
            raise self._missing(request["model"].removesuffix(":local"))
        return read_reply(label, request, body, time.monotonic() - start)

    def embed(self, model: str, texts: Sequence[str]) -> list[list[float]] | None:
        # Otherwise only the start of a long text is embedded, and nothing says so.
        request = {"model": f"{model}:local", "input": list(texts), "truncate": False}
        deadline = time.monotonic() + self._timeout
        try:
            status, body = self._connection.send("api/embed", deadline, request)
            if status == HTTPStatus.BAD_REQUEST:
                return None
            return _Embedded.model_validate_json(body).embeddings
        except TimeoutError:
            raise self._connection.unreachable() from None
        except pydantic.ValidationError:
            raise ModelUnusable(
                f"'{model}' at {self.url} gave no embeddings (HTTP {status}). See its log."
            ) from None

    def _why_refused(self, request: Request, deadline: float) -> Cause:
        """Length is to blame if a short text is taken. Errors' wording differs between versions."""
        if surely_fits(request):
            return Cause.REFUSED
        status, _ = self._connection.send("api/chat", deadline, without_reports(request))
        return Cause.TOO_LONG if status == HTTPStatus.OK else Cause.REFUSED

    def _find(self, name: str, deadline: float) -> _Tag:
        # The list is the only place with the digest, and asking for it sends no name off-site.
        tags = {tag.name.lower(): tag for tag in self._tags(deadline)}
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

    def _tags(self, deadline: float) -> list[_Tag]:
        version = self._look_up(_Version, "api/version", deadline).version
        if tuple(map(int, re.findall(r"\d+", version))) < _OLDEST_VERSION:
            raise ModelUnusable(
                f"Ollama at {self.url} is version {version}, which cannot promise to keep reports "
                f"whole and on site. Update it to {'.'.join(map(str, _OLDEST_VERSION))} or newer."
            )
        return self._look_up(_Tags, "api/tags", deadline).models

    def _show(self, name: str, deadline: float) -> _Shown:
        return self._look_up(_Shown, "api/show", deadline, {"model": f"{name}:local"})

    def _look_up(
        self, form: type[_Body], path: str, deadline: float, request: Request | None = None
    ) -> _Body:
        try:
            status, body = self._connection.send(path, deadline, request)
            if status == HTTPStatus.OK:
                return form.model_validate_json(body)
        except TimeoutError:
            raise self._connection.unreachable() from None
        except pydantic.ValidationError:
            status = HTTPStatus.OK
        raise ModelUnusable(
            f"{self.url}/{path} did not answer as Ollama does (HTTP {status}). Check "
            "OLLAMA_HOST, and that server's log."
        )


def _names_cloud(name: str) -> bool:
    return name.lower().endswith((":cloud", "-cloud"))
