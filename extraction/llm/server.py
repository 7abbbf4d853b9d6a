"""A model server as the pipeline uses it: the right model, asked until it answers in form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from extraction.cancelling import Cancellation
from extraction.servers.calls import Call, Cause
from extraction.servers.errors import Dropped, ModelUnusable
from extraction.servers.interface import Access, ModelInfo, ModelServer, Question, Request

DEFAULT_TIMEOUT = 900.0
# A restart drops a call once. One that is dropped this often would hold up the run for ever.
_MOST_DROPS = 3


@dataclass(frozen=True)
class History:
    """The calls that were made for a case before, and where each new one goes as it ends."""

    earlier: Sequence[Call] = ()
    record: Callable[[Call], None] = lambda call: None

    def reusable(self, request: Request) -> Call | None:
        for call in self.earlier:
            # These failures lead to another request, and would come again at the same cost.
            leads_on = call.failure in (Cause.TOO_LONG, Cause.SKIPPED_THINKING)
            if (not call.failure or (leads_on and call.output_tokens)) and call.request == request:
                return call
        return None

    def drops(self, request: Request) -> int:
        return sum(
            call.failure == Cause.DROPPED and call.request == request for call in self.earlier
        )


class Server:
    """Safe to share between threads. A call that outlasts `timeout` seconds fails.

    Once `cancellation` is cancelled, every call raises Cancelled, even one that is under way.
    With `access` it is a llama-server or a vLLM, and otherwise Ollama.
    """

    def __init__(
        self,
        host: str,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        cancellation: Cancellation | None = None,
        access: Access | None = None,
    ) -> None:
        from extraction.servers.compatible import Compatible  # httpx loads slowly
        from extraction.servers.ollama import Ollama

        cancellation = cancellation or Cancellation()
        self._server: ModelServer = (
            Compatible(host, timeout, cancellation, access)
            if access
            else Ollama(host, timeout, cancellation)
        )
        self.url = self._server.url

    def models(self, capability: str = "completion") -> list[str]:
        """The names of the local models that can chat, or embed. Quick enough for a page."""
        return self._server.models(capability)

    def describe(self, name: str) -> ModelInfo:
        model = self._server.describe(name)
        if "completion" not in model.capabilities or not model.context_length:
            raise ModelUnusable(f"'{name}' is not a chat model. Choose another model.")
        return model

    def describe_embedder(self, name: str) -> ModelInfo:
        model = self._server.describe(name)
        if "embedding" not in model.capabilities:
            raise ModelUnusable(f"'{name}' is not an embedding model. Choose another model.")
        return model

    def slots(self, model: str) -> int | None:
        return self._server.slots(model)

    def check_digest(self, name: str, digest: str) -> None:
        if self._server.digest(name) != digest:
            raise ModelUnusable(
                f"'{name}' at {self.url} is not the model that this run began with: its digest "
                "has changed. Restore that model, or start a new run."
            )

    def embed(self, model: str, texts: Sequence[str]) -> list[list[float]] | None:
        """A vector for each text, or None if they are refused, as one that is too long is."""
        return self._server.embed(model, texts)

    def ask(
        self,
        label: str,
        question: Question,
        read: Callable[[str], object],
        history: History = History(),
    ) -> Call:
        """The call that decides. `read` raises ValueError for a reply that is not in form."""
        call = self._call(label, question, read, history)
        if call.failure == Cause.SKIPPED_THINKING:
            # With thinking off, the form holds from the first token.
            unthinking = replace(question, think=False)
            return self._call(f"{label}, without thinking", unthinking, read, history)
        return call

    def _call(
        self, label: str, question: Question, read: Callable[[str], object], history: History
    ) -> Call:
        request = self._server.request(question)
        if call := history.reusable(request):
            return call
        try:
            call = _checked(self._server.chat(label, request), read)
        except Dropped:
            call = Call(label, request, failure=Cause.DROPPED)
            if history.drops(request) + 1 < _MOST_DROPS:
                history.record(call)
                raise
        history.record(call)
        return call


def _checked(call: Call, read: Callable[[str], object]) -> Call:
    """A model that nothing held to the form may have kept to it all the same."""
    if call.failure not in ("", Cause.SKIPPED_THINKING):
        return call
    try:
        read(call.reply)
    except ValueError:
        return replace(call, failure=call.failure or Cause.INVALID)
    return replace(call, failure="")
