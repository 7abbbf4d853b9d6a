"""Ollama's /api/chat: a question as its request, and its reply as a call."""

import pydantic

from extraction.servers.calls import Call, Cause
from extraction.servers.interface import Question, Request

# A chat template's own tokens, generously.
_TEMPLATE_TOKENS = 500
_CHARACTERS_PER_TOKEN = 4


class _Message(pydantic.BaseModel):
    content: str = ""
    thinking: str = ""


class _Reply(pydantic.BaseModel):
    message: _Message
    done: bool
    done_reason: str = ""
    prompt_eval_count: int = 0
    prompt_eval_duration: int = 0
    eval_count: int = 0


def chat_request(question: Question) -> Request:
    options = {
        "temperature": question.temperature,
        "seed": question.seed,
        **question.sampling,
        "num_ctx": question.context,
        "num_predict": question.reply_tokens,
    }
    if question.threads:
        options["num_thread"] = question.threads
    request: Request = {
        # With this suffix the server refuses to forward the request to a cloud model.
        "model": f"{question.model}:local",
        "stream": False,
        # Otherwise a prompt that is too long loses its start, and nothing says so.
        "truncate": False,
        "shift": False,
        "messages": question.messages,
        "format": question.form,
        "options": options,
    }
    if question.think is not None:
        request["think"] = question.think
    return request


def surely_fits(request: Request) -> bool:
    """No token is shorter than a byte."""
    size = sum(len(message["content"].encode()) for message in request["messages"])
    return bool(size + _TEMPLATE_TOKENS < request["options"]["num_ctx"])


def without_reports(request: Request) -> Request:
    """It asks for one token, and keeps the system message, which so stays in the cache."""
    return request | {
        "messages": [*request["messages"][:-1], {"role": "user", "content": "Hello."}],
        "options": request["options"] | {"num_predict": 1},
    }


def read_reply(label: str, request: Request, body: str, seconds: float) -> Call:
    try:
        reply = _Reply.model_validate_json(body)
    except pydantic.ValidationError:
        return Call(label, request, body, Cause.SERVER_ERROR, seconds=seconds)
    thinking = _thinking_counted_as_prompt(reply)
    return Call(
        label,
        request,
        reply=(reply.message.content or reply.message.thinking).replace("\0", "\ufffd"),
        failure=_failure(reply, request),
        prompt_tokens=max(reply.prompt_eval_count - thinking, 0),
        output_tokens=reply.eval_count + thinking,
        prompt_seconds=reply.prompt_eval_duration / 1e9,
        seconds=seconds,
    )


def _thinking_counted_as_prompt(reply: _Reply) -> int:
    """An estimate, which is 0 where the server's count of the output includes the thinking.

    To hold a model to a form, some versions stop it when it has thought, and start it again with
    its thoughts in the prompt. They report the second pass alone, whose count is then far too
    small for all that was written.
    """
    answer = len(reply.message.content) // _CHARACTERS_PER_TOKEN
    thinking = len(reply.message.thinking) // _CHARACTERS_PER_TOKEN
    is_second_pass = answer and 0 < reply.eval_count < answer + thinking // 2
    return thinking if is_second_pass else 0


def _failure(reply: _Reply, request: Request) -> str:
    answered, thought = bool(reply.message.content.strip()), bool(reply.message.thinking)
    if reply.done_reason == "length" and reply.eval_count < request["options"]["num_predict"]:
        return Cause.TOO_LONG  # the prompt left too little of the window for thinking and answer
    if thought and not answered:
        return Cause.ONLY_THINKING
    if request.get("think") and answered and not thought:
        return Cause.SKIPPED_THINKING  # the form applies only from the end of the thinking
    if not reply.done or reply.done_reason != "stop":
        return Cause.CUT_OFF
    return "" if answered else Cause.EMPTY
