"""One request to a model and its reply, kept whether or not the reply could be used."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Cause(StrEnum):
    """Why a call failed."""

    TIMED_OUT = "timed_out"
    TOO_LONG = "too_long"
    REFUSED = "refused"
    CUT_OFF = "cut_off"
    EMPTY = "empty"
    ONLY_THINKING = "only_thinking"
    SKIPPED_THINKING = "skipped_thinking"
    INVALID = "invalid"
    SERVER_ERROR = "server_error"
    DROPPED = "dropped"

    @property
    def message(self) -> str:
        return _MESSAGES[self]


_MESSAGES = {
    Cause.TIMED_OUT: "The model did not answer in time.",
    Cause.TOO_LONG: "The text and its reply did not fit in the model's context window.",
    Cause.REFUSED: "The server refused the request, and not for its length. Its reply says why.",
    Cause.CUT_OFF: "The reply was cut off before its end.",
    Cause.EMPTY: "The reply was empty.",
    Cause.ONLY_THINKING: "The model thought but gave no answer.",
    Cause.SKIPPED_THINKING: "The model did not think first, so nothing held it to the form.",
    Cause.INVALID: "The reply was not in the form that was asked for.",
    Cause.SERVER_ERROR: "The model server reported an error; its log says more.",
    Cause.DROPPED: "The server, or a proxy in front of it, closed the connection without a reply.",
}


@dataclass(frozen=True, slots=True)
class Call:
    # Such as "P1" or "P2, part 2 of 3".
    prompt: str
    request: dict[str, Any]
    reply: str = ""
    # Empty if the reply was accepted, and otherwise a Cause.
    failure: str = ""
    # A server counts cached tokens too; only `prompt_seconds` shows that the cache was used.
    prompt_tokens: int = 0
    # With any thinking.
    output_tokens: int = 0
    prompt_seconds: float = 0.0
    seconds: float = 0.0
