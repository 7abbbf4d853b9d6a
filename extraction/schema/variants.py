"""The `[variants.<key>]` tables of a schema: other ways to ask for the same fields."""

from collections.abc import Mapping
from enum import StrEnum

from extraction.fields import Field, Frozen, Key, Words

STANDARD = "standard"  # the schema's own wording


class ReplyStyle(StrEnum):
    # Short keys, and a field that the reports show no sign of may be left out.
    SHORT = "short"
    FULL = "full"


class Variant(Frozen):
    """What it leaves empty stays as in the standard wording."""

    label: Words
    # Opens the system message.
    role: str = ""
    guidance: str = ""
    # Comes after the reports.
    request: str = ""
    definitions: dict[Key, Words] = {}
    reply: ReplyStyle = ReplyStyle.SHORT


def check_variants(variants: Mapping[str, Variant], fields: Mapping[str, Field]) -> None:
    if STANDARD in variants:
        raise ValueError(
            f"'{STANDARD}' names the schema's own wording; give the variant another key"
        )
    for name, variant in variants.items():
        for key in variant.definitions.keys() - fields.keys():
            raise ValueError(f"variant '{name}' defines '{key}', which is not a field")
