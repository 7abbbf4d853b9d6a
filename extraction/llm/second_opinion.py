"""A second opinion on a model's values, from the built-in `patterns`."""

from collections.abc import Mapping, Sequence

from extraction.cancelling import Cancellation
from extraction.fields import Field, FieldType
from extraction.patterns.reader import read_case
from extraction.schema import Schema
from extraction.values import Flag, Report, State, Value

_COMPARED = (FieldType.CHOICE, FieldType.MULTIPLE_CHOICE, FieldType.NUMBER, FieldType.TNM)


def with_second_opinion(
    schema: Schema,
    reports: Sequence[Report],
    values: Mapping[str, Value],
    cancellation: Cancellation | None = None,
) -> dict[str, Value]:
    """Flag each value that `patterns` reads differently. Silence on either side is no conflict."""
    checked = dict(values)
    for key, opinion in read_case(schema, reports, cancellation).items():
        value = values.get(key)
        if value and (doubt := _doubt(schema.by_key[key], opinion, value)):
            checked[key] = value.flagged(Flag("patterns", doubt))
    return checked


def _doubt(field: Field, opinion: Value, value: Value) -> str:
    if field.type not in _COMPARED or not value.found:
        return ""
    if opinion.state is State.FAILED:
        return f"There is no second opinion. {opinion.detail}"
    if opinion.found and opinion.content.contradicts(value.content):
        return f"The built-in patterns read this as {opinion.content.stored}."
    return ""
