"""What each form of reply costs for the same values, which are those that `patterns` reads."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from benchmarks.speed.paper import PAPER
from extraction.fields import Field, FieldType
from extraction.llm.omissions import marked
from extraction.llm.passages import Passage
from extraction.llm.plan import make_plan
from extraction.llm.replies import MOST_CITED, cites_one, reply_key
from extraction.llm.sentences import split_sentences
from extraction.patterns.reader import read_case
from extraction.schema import Schema
from extraction.schema.merging import MergeRule
from extraction.schema.variants import ReplyStyle, Variant
from extraction.servers.interface import ModelInfo
from extraction.values import LIST_SEPARATOR, Basis, Report, Value


def tokens_by_form(
    schema: Schema, cases: Sequence[Sequence[Report]], count: Callable[[str], int]
) -> Counter[str]:
    model = ModelInfo("any", "", 131_072)
    plans = [
        make_plan(schema, model, variant=Variant(label=style, reply=style)) for style in ReplyStyle
    ]
    tokens: Counter[str] = Counter()
    for reports in cases:
        values = read_case(schema, reports)
        passage = marked(split_sentences(reports), values)
        for prompt in plans[0].prompts:
            lines = [f"{key}: {values[key].content.answer}" for key in prompt.fields]
            tokens[PAPER] += count("\n".join(lines))
            for plan in plans:
                form = plan.form(schema, prompt.fields, passage)
                given = _reply(schema, prompt.fields, values, passage, plan.reply)
                kept = {name: given[name] for name in form.required}
                kept |= {name: given[name] for name in form.optional if given[name][1:]}
                reply = json.dumps(kept, separators=(",", ":"), ensure_ascii=False)
                form.read(reply)  # so that only a reply which the product would accept is counted
                tokens[plan.reply] += count(reply)
    return tokens


def _reply(
    schema: Schema,
    keys: Sequence[str],
    values: Mapping[str, Value],
    passage: Passage,
    style: ReplyStyle,
) -> dict[str, list[Any]]:
    reply: dict[str, list[Any]] = {}
    for key in keys:
        field, value = schema.by_key[key], values[key]
        items: list[Any] = [schema.silence]
        if value.found:
            cited = _cited(value, passage)
            basis = "stated" if value.basis is Basis.STATED else "inferred"
            is_short = style is ReplyStyle.SHORT
            is_one = len(cited) == 1 or (cites_one(schema, field) and basis == "stated")
            items = [_answer(field, value), cited[0] if is_short and is_one else cited]
            if schema.merging.rule(field) is MergeRule.SUM:
                items += [basis, []]
            elif field.prompt == "P2" and not (is_short and basis == "stated"):
                items.append(basis)
        reply[reply_key(schema, field, style)] = items
    return reply


def _answer(field: Field, value: Value) -> Any:
    if field.type in (FieldType.LIST, FieldType.MULTIPLE_CHOICE):
        return value.text.split(LIST_SEPARATOR)
    if field.type is FieldType.NUMBER:
        return f"{value.text} {field.unit}" if field.unit else json.loads(value.text)
    return value.text


def _cited(value: Value, passage: Passage) -> list[int]:
    numbers = [
        number
        for number, sentence in enumerate(passage, 1)
        if any(
            span.report == sentence.span.report
            and sentence.span.start <= span.start < sentence.span.end
            for span in value.evidence
        )
    ]
    return numbers[:MOST_CITED] or [len(passage)]
