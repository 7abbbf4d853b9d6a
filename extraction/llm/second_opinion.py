"""A second opinion on a model's values, from the built-in `patterns`."""

from collections.abc import Mapping

from extraction.fields import Field, FieldType
from extraction.schema import Schema
from extraction.values import Flag, State, Value

_COMPARED = (FieldType.CHOICE, FieldType.MULTIPLE_CHOICE, FieldType.NUMBER, FieldType.TNM)


def with_second_opinion(
    schema: Schema, opinions: Mapping[str, Value], values: Mapping[str, Value]
) -> dict[str, Value]:
    """Flag each value that `patterns` reads differently. Silence on either side is no conflict."""
    checked = dict(values)
    for key, opinion in opinions.items():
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
