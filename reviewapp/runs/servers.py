"""The site's model servers. A model is used wherever it is found."""

from collections.abc import Callable
from typing import TypeVar

from django.conf import settings
from django.utils.crypto import salted_hmac

from extraction.cancelling import Cancellation
from extraction.llm.server import Server
from extraction.servers.errors import ModelMissing, ServerError, Unreachable
from extraction.servers.interface import Access, ModelInfo
from reviewapp.errors import Refused

T = TypeVar("T")


def hosts() -> list[str]:
    return [*settings.OLLAMA_HOSTS, *settings.MODEL_SERVERS]


def server_at(host: str, cancellation: Cancellation | None = None) -> Server:
    access = None
    if host in settings.MODEL_SERVERS:
        salt = salted_hmac("prompt cache", "", algorithm="sha256").hexdigest()
        access = Access(settings.MODEL_SERVER_KEY, salt, tuple(settings.OWN_SERVERS))
    return Server(host, timeout=settings.OLLAMA_TIMEOUT, cancellation=cancellation, access=access)


def offered_models(capability: str = "completion") -> tuple[list[str], str]:
    """The models of all the servers that answer, or else why none does."""
    listed, problems = _ask_each(lambda server: server.models(capability))
    models = dict.fromkeys(model for models in listed for model in models)
    return list(models), "" if listed else str(problems[0])


def describe(model: str) -> ModelInfo:
    """The model, which must be the same build wherever it is found."""
    found, problems = _ask_each(lambda server: server.describe(model))
    for problem in problems:
        if not isinstance(problem, Unreachable | ModelMissing):
            raise Refused(str(problem))
    if not found:
        # A server that is down may be the one that has it.
        raise Refused(str(min(problems, key=lambda problem: isinstance(problem, ModelMissing))))
    if len({build.digest for build in found}) > 1:
        raise Refused(f"The servers have different builds of {model}. Give each the same one.")
    return min(found, key=lambda build: build.context_length)


def on_any_server(ask: Callable[[Server], T]) -> T:
    """For a call or two outside any run."""
    problems = []
    for host in hosts():
        try:
            return ask(server_at(host))
        except ServerError as error:
            problems.append(str(error))
    raise Refused(problems[0])


def _ask_each(ask: Callable[[Server], T]) -> tuple[list[T], list[ServerError]]:
    answers, problems = [], []
    for host in hosts():
        try:
            answers.append(ask(server_at(host)))
        except ServerError as error:
            problems.append(error)
    return answers, problems
