"""Fields by the names that other tools and people give them."""

from functools import lru_cache

from extraction.fields import Field, FieldType
from extraction.schema import Schema
from extraction.text.context import speaks_of_others
from extraction.text.cues import mentions
from extraction.text.triggers import word_list
from extraction.text.words import fold


def squeeze(name: str) -> str:
    return "".join(filter(str.isalnum, fold(name)))


def is_about_others(field: Field) -> bool:
    """As a family history is, so that a relative's finding is what it asks for."""
    return speaks_of_others((*field.names, *field.cues, *field.option_values))


def quotes_a_plan(field: Field) -> bool:
    """A plan often has a condition, and its quotation shows the "if"."""
    return field.type is FieldType.TEXT and mentions(field.label, word_list("plan"))


@lru_cache(maxsize=256)
def takes_whole(field: Field) -> bool:
    """Whether it asks for the 28 of "2 of 28", as "Nodes examined" does."""
    if field.of_ratio or not field.integer:
        return field.of_ratio == "whole"
    return mentions(field.label, word_list("whole")) and not mentions(
        field.label, word_list("part")
    )


def fields_by_name(schema: Schema) -> dict[str, Field]:
    """Fields by each squeezed name. A key outranks a label, and a label an alias."""
    aliases = [(alias, field) for field in schema.fields for alias in field.aliases]
    labels = [(field.label, field) for field in schema.fields]
    names = [*aliases, *labels, *schema.by_key.items()]
    return {squeezed: field for name, field in names if (squeezed := squeeze(name))}


def find_field(schema: Schema, name: str) -> Field | None:
    """The field with this key, label or alias, whatever the case, spacing or punctuation."""
    return schema.by_key.get(name) or fields_by_name(schema).get(squeeze(name))
