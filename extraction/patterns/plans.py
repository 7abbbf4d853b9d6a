"""What is settled of a field before any report is read."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

from extraction.fields import Field
from extraction.parsing import parse_value
from extraction.parsing.names import is_about_others, quotes_a_plan, takes_whole
from extraction.parsing.quantities import from_roman
from extraction.patterns.defaults import default_patterns
from extraction.schema import Schema
from extraction.schema.merging import MergeRule, Policy
from extraction.schema.patterns import OPENING, FieldPatterns, PatternSpec
from extraction.text.context import NO_FINDING, speaks_of_others
from extraction.text.triggers import Modifier
from extraction.values import Value


class Plan(NamedTuple):
    field: Field
    patterns: FieldPatterns
    is_dated: bool
    # How the reports are merged, and how the mentions within one are.
    policy: Policy
    within: Policy
    # The sections to search, and then those of last resort.
    searches: tuple[frozenset[str], ...]
    disregard: list[Modifier]
    takes_whole: bool
    parse: Callable[[str], Value]


@lru_cache(maxsize=32)
def plans_of(schema: Schema) -> Mapping[str, Plan]:
    """By key, for each field that has patterns of its own or can be read from its cues."""
    return {
        field.key: _plan(schema, field, patterns)
        for field in schema.fields
        if (patterns := schema.patterns.fields.get(field.key) or default_patterns(field))
    }


def _plan(schema: Schema, field: Field, patterns: FieldPatterns) -> Plan:
    policy, last_resort = schema.policy(field), frozenset(patterns.last_resort)
    usual = (
        frozenset({OPENING, *schema.patterns.sections} - {*patterns.skip_sections}) - last_resort
    )
    return Plan(
        field,
        patterns,
        schema.merging.is_dated(field),
        policy,
        _within_a_report(patterns, policy),
        tuple(filter(None, (usual, last_resort))),
        _disregarded(field, patterns),
        takes_whole(field),
        # Reports say the same few things many times over.
        lru_cache(maxsize=1024)(partial(_parse, schema.patterns, field, patterns)),
    )


def _parse(spec: PatternSpec, field: Field, patterns: FieldPatterns, words: str) -> Value:
    for source, right in patterns.respell.items():
        words = spec.regexes.plain(source).sub(right.replace("\\", r"\\"), words)
    words = " ".join(words.split())
    return parse_value(field, from_roman(words) if field.integer else words)


def _within_a_report(patterns: FieldPatterns, policy: Policy) -> Policy:
    """The patterns' own ranks and weights already allow for what is only inferred."""
    rule, order = policy.rule, policy.order
    if patterns.pick or patterns.prefer:
        rule, order = MergeRule(patterns.pick or MergeRule.FIRST), patterns.prefer
    return Policy(rule, order, stated_first=False)


def _disregarded(field: Field, patterns: FieldPatterns) -> list[Modifier]:
    """What is supposed or someone else's is no finding, unless the field is about just that."""
    kept = set(map(Modifier, patterns.keep))
    if quotes_a_plan(field):
        kept.add(Modifier.HYPOTHETICAL)
    sections = tuple(name for mention in patterns.mentions for name in mention.sections)
    if is_about_others(field) or (sections and speaks_of_others(sections)):
        kept.add(Modifier.SOMEONE_ELSE)
    return [modifier for modifier in NO_FINDING if modifier not in kept]
