"""All that a run pins before its first call, so that every case is asked in the same way."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from extraction.fields import Field, Frozen
from extraction.llm.modes import Mode
from extraction.llm.omissions import omissible
from extraction.llm.passages import Passage, render
from extraction.llm.prompts import (
    NO_DETAILS,
    PARTIAL,
    Prompt,
    answer_form,
    build_prompts,
    keys_to_give,
    style_of,
    system_message,
    user_message,
)
from extraction.llm.replies import NotesForm, ReplyForm
from extraction.schema import Schema
from extraction.schema.lineage import definition_of
from extraction.schema.mistakes import SchemaError
from extraction.schema.variants import ReplyStyle, Variant
from extraction.servers.errors import ModelUnusable
from extraction.servers.interface import ModelInfo, Question

# Holds nearly every case whole, for about 5 GB of cache with a 70B model.
DEFAULT_CONTEXT = 16_384
_LEAST_ROOM = 512
_CHARACTERS_PER_PROMPT_TOKEN = 3.5
_TEMPLATE_TOKENS = 100
_THINKING_TOKENS = 4096
# Of the window, for a reply that answers for each of several notes.
_SHARE_FOR_NOTES = 8
# An option that is not sent comes from the model's own file. Any penalty would fall on the
# repetition that JSON is made of, and turn a second "Not inferred" into an answer.
_SAMPLING = {
    "top_k": 40,
    "top_p": 0.9,
    "min_p": 0.0,
    "repeat_last_n": 64,
    "repeat_penalty": 1.0,
    "presence_penalty": 0.0,
    "frequency_penalty": 0.0,
}
# Switched off only for a model that switches it on, since Ollama 0.34.1 refuses the very name.
_RETIRED_SAMPLING = {"typical_p": 1.0}


class Plan(Frozen):
    model: str
    digest: str
    mode: Mode
    fields: tuple[str, ...]
    system: str
    prompts: tuple[Prompt, ...]
    # Comes before the instruction when a call holds less than the whole case.
    partial: str
    context: int
    reply_tokens: int
    temperature: float
    seed: int
    # A plan that 0.1.0 stored pinned no more than this, and its run must end as it began.
    sampling: dict[str, int | float] = {"repeat_penalty": 1.0}
    threads: int | None
    think: Literal[True, "low"] | None
    # How often each case is asked, with the seeds from `seed` up.
    votes: int = 1
    # Plans that 0.1.0 stored have none of the following.
    reply: ReplyStyle = ReplyStyle.FULL
    # If not, `digest` is only of what the server tells, which another model could share.
    has_digest: bool = True
    # Fingerprints of what the model is told of all fields, and of each by its key.
    guidance: str = ""
    definitions: dict[str, str] = {}

    @property
    def manner(self) -> dict[str, Any]:
        """All that an answer depends on, besides the reports and its field's definition."""
        apart = {"model", "fields", "system", "prompts", "definitions", "reply_tokens", "threads"}
        return self.model_dump(mode="json", exclude=apart)

    @property
    def room(self) -> int:
        """About how many tokens of reports fit in one call."""
        undated = [prompt for prompt in self.prompts if not prompt.system]
        return min(map(self.room_for, undated or self.prompts))

    def room_for(self, prompt: Prompt) -> int:
        words = (prompt.system or self.system) + self.partial + prompt.instruction
        fixed = round(len(words) / _CHARACTERS_PER_PROMPT_TOKEN)
        return self.context - self._reply_tokens(prompt) - _TEMPLATE_TOKENS - fixed

    def _reply_tokens(self, prompt: Prompt) -> int:
        return self.reply_tokens + (self.context // _SHARE_FOR_NOTES if prompt.system else 0)

    @property
    def notes_prompt(self) -> Prompt | None:
        """That of its dated fields."""
        return next((prompt for prompt in self.prompts if prompt.system), None)

    @property
    def undated_fields(self) -> list[str]:
        dated = self.notes_prompt.fields if self.notes_prompt else ()
        return [key for key in self.fields if key not in dated]

    def may_leave_out(self, schema: Schema, keys: Sequence[str], passage: Passage) -> list[str]:
        return [] if self.reply is ReplyStyle.FULL else omissible(schema, keys, passage)

    def form(
        self, schema: Schema, keys: Sequence[str], passage: Passage, *, details: bool = True
    ) -> ReplyForm:
        optional = self.may_leave_out(schema, keys, passage)
        return ReplyForm(schema, keys, self.reply, optional, details=details)

    def question(
        self, prompt: Prompt, passage: Passage, form: ReplyForm, *, partial: bool = False
    ) -> Question:
        bare = "" if form.has_details else NO_DETAILS
        instruction = " ".join(filter(None, (prompt.instruction, keys_to_give(prompt, form), bare)))
        user = user_message(render(passage), self.partial if partial else "", instruction)
        return self.ask(user, form.json_schema(len(passage)))

    def question_of_notes(self, prompt: Prompt, passage: Passage, form: NotesForm) -> Question:
        user = user_message(render(passage), prompt.instruction)
        asked = self.ask(user, form.json_schema(len(passage)))
        return replace(asked, system=prompt.system, reply_tokens=self._reply_tokens(prompt))

    def ask(self, user: str, form: dict[str, Any] | None) -> Question:
        return Question(
            model=self.model,
            system=self.system,
            user=user,
            form=form,
            context=self.context,
            reply_tokens=self.reply_tokens,
            temperature=self.temperature,
            seed=self.seed,
            sampling=self.sampling,
            threads=self.threads,
            think=self.think,
        )


def make_plan(
    schema: Schema,
    model: ModelInfo,
    *,
    mode: int = Mode.COMBINED_TWO_PROMPTS,
    fields: Sequence[str] | None = None,
    context: int | None = None,
    temperature: float = 0.0,
    seed: int = 0,
    threads: int | None = None,
    votes: int = 1,
    variant: Variant | None = None,
) -> Plan:
    """Plan a run over `fields`, or over all of the schema's if none are named."""
    if unknown := [key for key in fields or () if key not in schema.by_key]:
        raise SchemaError(f"The schema has no field named {', '.join(map(repr, unknown))}.")
    chosen = [field for field in schema.fields if not fields or field.key in fields]
    prompts = build_prompts(schema, chosen, Mode(mode), variant)
    # The server would lower a larger window without saying so.
    window = min(context or DEFAULT_CONTEXT, model.context_length)
    think = _think(model)
    answers = max(
        sum(_answer_tokens(schema.by_key[key]) for key in prompt.fields) for prompt in prompts
    )
    plan = Plan(
        model=model.name,
        digest=model.digest,
        mode=Mode(mode),
        fields=tuple(field.key for field in chosen),
        system=system_message(schema, chosen, variant),
        prompts=prompts,
        partial=PARTIAL,
        context=window,
        reply_tokens=300 + answers + (min(_THINKING_TOKENS, window // 4) if think else 0),
        temperature=temperature,
        seed=seed,
        sampling=_sampling(model),
        threads=threads,
        think=think,
        votes=votes,
        reply=style_of(variant),
        has_digest=model.has_digest,
        guidance=fingerprint(system_message(schema, [], variant)),
        definitions={
            key: _fingerprint_of(schema.worded(variant), key, prompt, style_of(variant))
            for prompt in prompts
            for key in prompt.fields
        },
    )
    if plan.room < _LEAST_ROOM:
        raise ModelUnusable(
            f"A context window of {window:,} tokens leaves no room for reports: these prompts and "
            f"their reply need {window - plan.room + _LEAST_ROOM:,} or more, and '{model.name}' "
            f"allows {model.context_length:,}. Choose a larger window or model, or fewer fields."
        )
    return plan


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def _fingerprint_of(schema: Schema, key: str, prompt: Prompt, style: ReplyStyle) -> str:
    """The definition, and all else that the model is told of the field. A new key changes none."""
    field = schema.by_key[key]
    form, is_reread = answer_form(schema, field, style), schema.merging.of(field).reread
    told = (field.label, form, field.integer, field.prompt, prompt.instruction, is_reread)
    return fingerprint(field.identity, definition_of(field), *told)


def _sampling(model: ModelInfo) -> dict[str, float]:
    retired = {name: off for name, off in _RETIRED_SAMPLING.items() if name in model.own_options}
    return _SAMPLING | retired


def _think(model: ModelInfo) -> Literal[True, "low"] | None:
    """gpt-oss takes a level in place of true, and a model that cannot think refuses either."""
    if "thinking" not in model.capabilities:
        return None
    return "low" if model.family.replace("-", "") == "gptoss" else True


def _answer_tokens(field: Field) -> int:
    return 120 if field.is_free_text else 50
