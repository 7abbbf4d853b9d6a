"""All that the rest of the product knows of a model server."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from extraction.servers.calls import Call

# A request as it is sent, in the server's own terms. Others store, compare and show it, and
# may count on its `messages`, each with a `role` and its `content`.
Request = dict[str, Any]

_SALT = secrets.token_urlsafe()


@dataclass(frozen=True)
class Access:
    """To a llama-server or a vLLM."""

    key: str = field(default="", repr=False)
    # With it, vLLM keeps these prompts' cache from its other users, who could time what is in it.
    cache_salt: str = field(default=_SALT, repr=False)
    # Hosts with public addresses that are the hospital's own all the same.
    own_servers: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ModelInfo:
    name: str
    digest: str
    context_length: int
    # Among "completion", "embedding" and "thinking".
    capabilities: tuple[str, ...] = ("completion",)
    family: str = ""
    # The names of the options for which the model brings values of its own.
    own_options: frozenset[str] = frozenset()
    # If not, `digest` is a hash of all that the server does tell of the model.
    has_digest: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    model: str
    system: str
    user: str
    # The JSON schema that the reply is held to, or None for plain text.
    form: dict[str, Any] | None
    context: int
    reply_tokens: int
    temperature: float
    seed: int
    # The other sampling options, by their usual names, such as "top_p".
    sampling: Mapping[str, float]
    threads: int | None
    # None for a model that cannot think.
    think: bool | Literal["low"] | None

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": "system", "content": self.system}, {"role": "user", "content": self.user}]


class ModelServer(Protocol):
    """Safe to share between threads. It raises Unreachable or ModelUnusable if work cannot go on.

    It never shortens a text, and never lets one leave the site.
    """

    url: str

    def models(self, capability: str) -> list[str]:
        """The names of the local models that have the capability. Quick enough for a page."""

    def describe(self, model: str) -> ModelInfo: ...

    def digest(self, model: str) -> str:
        """What tells this build of the model from any other."""

    def slots(self, model: str) -> int | None:
        """How many calls it works on at once, if it says."""

    def request(self, question: Question) -> Request:
        """The same question always gives the same request."""

    def chat(self, label: str, request: Request) -> Call:
        """The call has no failure if the model finished a reply."""

    def embed(self, model: str, texts: Sequence[str]) -> list[list[float]] | None:
        """A vector for each text, or None if they are refused, as one that is too long is."""
