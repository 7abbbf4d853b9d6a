"""An Ollama server's local models, as a ModelServer.

Ollama's Python client describes models and embeds. It cannot do the rest: its chat cannot send
`truncate` or `shift`, its list hides which models are remote, and it cannot ask for the version.
"""

import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import TYPE_CHECKING, TypeVar

import pydantic

from extraction.cancelling import Cancellation
from extraction.servers.addresses import OLLAMA
from extraction.servers.calls import Call, Cause
from extraction.servers.connection import LISTING_SECONDS, LOOKUP_SECONDS, Connection
from extraction.servers.errors import ModelMissing, ModelUnusable
from extraction.servers.interface import ModelInfo, Question, Request
from extraction.servers.ollama_chat import chat_request, read_reply, surely_fits, without_reports
from extraction.servers.ollama_package import client_over

if TYPE_CHECKING:
    import ollama

# From this version the server refuses to send a ":local" model's prompts off-site. An older one
# may also ignore `truncate` and `shift`.
_OLDEST_VERSION = (0, 18)

T = TypeVar("T")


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


class Ollama:
    """A call that outlasts `timeout` seconds fails."""

    def __init__(self, host: str, timeout: float, cancellation: Cancellation) -> None:
        self._connection = Connection(host, OLLAMA, cancellation)
        self._timeout = timeout
        self.url = self._connection.url

    def models(self, capability: str) -> list[str]:
        tags = self._tags(time.monotonic() + LISTING_SECONDS)
        names = sorted(tag.name for tag in tags if tag.local)

        def is_able(name: str) -> bool:
            try:
                return capability in (self._show(name, LISTING_SECONDS).capabilities or ())
            except ModelUnusable:  # one damaged model must not hide the others
                return False

        with ThreadPoolExecutor() as pool:
            return [name for name, ok in zip(names, pool.map(is_able, names), strict=True) if ok]

    def describe(self, model: str) -> ModelInfo:
        tag = self._find(model, time.monotonic() + LOOKUP_SECONDS)
        shown = self._show(tag.name, LOOKUP_SECONDS)
        facts = shown.modelinfo or {}
        family = facts.get("general.architecture", "")
        return ModelInfo(
            name=tag.name,
            digest=tag.digest,
            context_length=facts.get(f"{family}.context_length") or 0,
            capabilities=tuple(shown.capabilities or ()),
            family=family,
            # A line for each option: its name, then its value.
            own_options=frozenset(re.findall(r"^\w+", shown.parameters or "", re.MULTILINE)),
        )

    def digest(self, model: str) -> str:
        return self._find(model, time.monotonic() + LOOKUP_SECONDS).digest

    def slots(self, model: str) -> None:
        """It does not say."""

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
        def embed(client: "ollama.Client") -> list[list[float]]:
            reply = client.embed(f"{model}:local", list(texts), truncate=False)
            return list(map(list, reply.embeddings))

        return self._through_client("api/embed", self._timeout, embed)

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

    def _missing(self, name: str) -> ModelMissing:
        return ModelMissing(
            f"Ollama at {self.url} has no model '{name}'. Run 'ollama pull {name}' there, or "
            "choose another model."
        )

    def _tags(self, deadline: float) -> list[_Tag]:
        version = self._connection.look_up(_Version, "api/version", deadline).version
        if tuple(map(int, re.findall(r"\d+", version))) < _OLDEST_VERSION:
            raise ModelUnusable(
                f"Ollama at {self.url} is version {version}, which cannot promise to keep reports "
                f"whole and on site. Update it to {'.'.join(map(str, _OLDEST_VERSION))} or newer."
            )
        return self._connection.look_up(_Tags, "api/tags", deadline).models

    def _show(self, name: str, seconds: float) -> "ollama.ShowResponse":
        shown = self._through_client(
            "api/show", seconds, lambda client: client.show(f"{name}:local")
        )
        if shown is None:
            raise self._connection.unexpected("api/show", HTTPStatus.BAD_REQUEST)
        return shown

    def _through_client(
        self, path: str, seconds: float, ask: Callable[["ollama.Client"], T]
    ) -> T | None:
        """None if the server refuses the request."""
        client = client_over(self._connection, seconds)
        from ollama import ResponseError

        try:
            return ask(client)
        except TimeoutError:
            raise self._connection.unreachable() from None
        except ResponseError as error:
            if error.status_code == HTTPStatus.BAD_REQUEST:
                return None
            raise self._connection.unexpected(path, error.status_code) from None
        except (ValueError, TypeError):
            raise self._connection.unexpected(path, HTTPStatus.OK) from None


def _names_cloud(name: str) -> bool:
    return name.lower().endswith((":cloud", "-cloud"))
