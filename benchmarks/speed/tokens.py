"""What each form of reply costs for the same values, which are those that `patterns` reads."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from benchmarks.speed.paper import PAPER
from extraction.fields import Field, FieldType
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
        values, passage = read_case(schema, reports), split_sentences(reports)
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
    items = _short_items if style is ReplyStyle.SHORT else _full_items
    fields = [schema.by_key[key] for key in keys]
    return {
        reply_key(schema, field, style): items(schema, field, values[field.key], passage)
        for field in fields
    }


def _full_items(schema: Schema, field: Field, value: Value, passage: Passage) -> list[Any]:
    if not value.found:
        return [schema.silence]
    items = [_answer(field, value), _cited(value, passage)]
    basis = "stated" if value.basis is Basis.STATED else "inferred"
    if schema.merging.rule(field) is MergeRule.SUM:
        return [*items, basis, []]
    return [*items, basis] if field.prompt == "P2" else items


def _short_items(schema: Schema, field: Field, value: Value, passage: Passage) -> list[Any]:
    if not value.found:
        return []
    cited, is_stated = _cited(value, passage), value.basis is Basis.STATED
    is_one = len(cited) == 1 or (cites_one(schema, field) and is_stated)
    items = [_answer(field, value), cited[0] if is_one else cited]
    if is_stated:
        return items
    if schema.merging.rule(field) is MergeRule.SUM:
        return [*items, []]
    return [*items, "inferred"] if field.prompt == "P2" else items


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
