"""The signs of a value that need its reports, or more of the value than is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from extraction.fields import Field
from extraction.schema import Schema
from extraction.schema.merging import MergeRule
from extraction.text.cues import Phrases, mentions
from extraction.text.words import fold
from extraction.values import Quantity, Report, State, Value
from extraction.values.signs import NO_SIGNS, Sign


def with_signs(
    schema: Schema, reports: Sequence[Report], values: Mapping[str, Value]
) -> dict[str, Value]:
    cues = _cues(schema)
    dated = {field.key for field in schema.dated_fields}
    cued = {
        key
        for report in reports
        for hit in cues.find(fold(report.text))
        for key in hit.meaning
        if key in dated or not report.is_late
    }
    return {
        key: replace(value, signs=value.signs | signs)
        if (signs := _signs(schema, schema.by_key[key], value, key in cued))
        else value
        for key, value in values.items()
    }


def _signs(schema: Schema, field: Field, value: Value, is_cued: bool) -> Sign:
    signs = NO_SIGNS if value.vote_share in (None, 1) else Sign.SPLIT_VOTE
    if value.state is State.NOT_INFERRED and field.cues:
        return signs | (Sign.BESIDE_A_CUE if is_cued else Sign.UNMENTIONED)
    is_above_zero = isinstance(value.content, Quantity) and value.content.number > 0
    if is_above_zero and schema.policy(field).rule is MergeRule.SUM:
        return signs | Sign.COUNTED | (Sign.ADDED_UP if len(value.evidence) > 1 else NO_SIGNS)
    return signs


@lru_cache(maxsize=16)
def _cues(schema: Schema) -> Phrases[tuple[str, ...]]:
    """All in one search. A longer cue hides those within it, so it stands for their fields too."""
    owners = [(fold(cue), field.key) for field in schema.fields for cue in field.cues]

    def fields_of(phrase: str) -> tuple[str, ...]:
        within = ((cue, key) for cue, key in owners if cue in phrase)
        return tuple(
            key for cue, key in within if cue == phrase or mentions(phrase, [cue], stems=True)
        )

    return Phrases(((phrase, fields_of(phrase)) for phrase, _ in owners), stems=True)
