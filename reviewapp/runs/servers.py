"""The site's Ollama servers, and the slots in which work is done."""

from collections.abc import Callable
from typing import TypeVar

from django.conf import settings

from extraction.cancelling import Cancellation
from extraction.llm.server import Server
from extraction.servers.errors import ServerError, Unreachable
from extraction.servers.interface import ModelInfo
from reviewapp.errors import Refused
from reviewapp.runs.models import Run

# The built-in model is quick; a second slot covers the first one's wait for the database.
BUILT_IN_SLOTS = 2
T = TypeVar("T")


def server_at(host: str, cancellation: Cancellation | None = None) -> Server:
    return Server(host, timeout=settings.OLLAMA_TIMEOUT, cancellation=cancellation)


def slots_for(source: str) -> list[str]:
    """A slot is room for one case at a time, named `host#number`."""
    if source == Run.Source.OLLAMA:
        numbers = range(settings.OLLAMA_NUM_PARALLEL)
        return [f"{host}#{number}" for number in numbers for host in settings.OLLAMA_HOSTS]
    return [f"{source}#{number}" for number in range(BUILT_IN_SLOTS)]


def slots_of(run: Run) -> list[str]:
    return slots_for(run.source)


def host_of(slot: str) -> str:
    return slot.rpartition("#")[0]


def offered_models(capability: str = "completion") -> tuple[list[str], str]:
    """The models of the first server that answers, or else why none does."""
    try:
        return on_any_server(lambda server: server.models(capability)), ""
    except Refused as refusal:
        return [], str(refusal)


def describe(model: str) -> ModelInfo:
    """The model, which every server that answers must have in the same build."""
    found, outages = [], []
    for host in settings.OLLAMA_HOSTS:
        try:
            found.append(server_at(host).describe(model))
        except Unreachable as error:
            outages.append(str(error))
        except ServerError as error:
            raise Refused(str(error)) from None
    if not found:
        raise Refused(outages[0])
    if len({build.digest for build in found}) > 1:
        raise Refused(f"The servers have different builds of {model}. Pull it again on each.")
    return found[0]


def on_any_server(ask: Callable[[Server], T]) -> T:
    """For a call or two outside any run."""
    problems = []
    for host in settings.OLLAMA_HOSTS:
        try:
            return ask(server_at(host))
        except ServerError as error:
            problems.append(str(error))
    raise Refused(problems[0])
