"""OpenAI's /v1/chat/completions: a question as its request, and its reply as a call."""

import pydantic

from extraction.servers.calls import Call, Cause
from extraction.servers.interface import Question, Request

# llama-server's further ways to pick a word, which its command line could switch on.
_OTHER_SAMPLERS_OFF = {
    "typical_p": 1.0,
    "top_n_sigma": -1.0,
    "xtc_probability": 0.0,
    "dry_multiplier": 0.0,
    "dynatemp_range": 0.0,
    "mirostat": 0,
}


class _Message(pydantic.BaseModel):
    content: str | None = None
    thinking: str | None = pydantic.Field(
        None, validation_alias=pydantic.AliasChoices("reasoning_content", "reasoning")
    )


class _Choice(pydantic.BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(pydantic.BaseModel):
    prompt_tokens: int
    completion_tokens: int


class _Timings(pydantic.BaseModel):
    prompt_ms: float = 0.0


class _Reply(pydantic.BaseModel):
    choices: tuple[_Choice]
    usage: _Usage
    timings: _Timings = _Timings()  # vLLM gives none


def chat_request(question: Question, *, for_vllm: bool) -> Request:
    """The window and the threads are set when the server starts. Nothing here lets it truncate."""
    sampling = dict(question.sampling)
    if for_vllm:
        sampling["repetition_penalty"] = sampling.pop("repeat_penalty")
        sampling.pop("repeat_last_n", None)
    else:
        sampling |= _OTHER_SAMPLERS_OFF
    request: Request = {
        "model": question.model,
        "stream": False,
        "messages": question.messages,
        "temperature": question.temperature,
        "seed": question.seed,
        **sampling,
        "max_tokens": question.reply_tokens,
        "chat_template_kwargs": {"enable_thinking": bool(question.think)},
    }
    if question.think == "low":
        request["reasoning_effort"] = request["chat_template_kwargs"]["reasoning_effort"] = "low"
    if question.form:
        form = {"name": "reply", "schema": question.form}
        request["response_format"] = {"type": "json_schema", "json_schema": form}
    return request


def read_reply(label: str, request: Request, body: str, window: int, seconds: float) -> Call:
    try:
        reply = _Reply.model_validate_json(body)
    except pydantic.ValidationError:
        return Call(label, request, body, Cause.SERVER_ERROR, seconds=seconds)
    message = reply.choices[0].message
    return Call(
        label,
        request,
        reply=(message.content or message.thinking or "").replace("\0", "\ufffd"),
        failure=_failure(reply, request, window),
        prompt_tokens=reply.usage.prompt_tokens,
        output_tokens=reply.usage.completion_tokens,
        prompt_seconds=reply.timings.prompt_ms / 1000,
        seconds=seconds,
    )


def _failure(reply: _Reply, request: Request, window: int) -> str:
    (choice,), usage = reply.choices, reply.usage
    answered = bool((choice.message.content or "").strip())
    # A llama-server with --context-shift makes room by dropping the start, and does not say so.
    if usage.prompt_tokens + usage.completion_tokens > window:
        return Cause.TOO_LONG
    if choice.finish_reason == "length" and usage.completion_tokens < request["max_tokens"]:
        return Cause.TOO_LONG
    if choice.message.thinking and not answered:
        return Cause.ONLY_THINKING
    if choice.finish_reason != "stop":
        return Cause.CUT_OFF
    return "" if answered else Cause.EMPTY
