"""A schema that is being written. Every edit leaves it valid, though it may have no fields yet."""

import re
import tomllib
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count

import tomlkit
from pydantic import ValidationError

from extraction.editing.layout import Data, rewrite
from extraction.fields import Field
from extraction.schema import Schema
from extraction.schema.mistakes import Mistake, Mistakes, explain
from extraction.schema.toml import read_toml
from extraction.schema.variants import STANDARD, Variant
from extraction.text.words import fold

KEY_LENGTH = 64


class Draft(Schema):
    fields: tuple[Field, ...] = ()


@dataclass(frozen=True)
class Edited:
    source: str
    # What the edit dropped or decided, beyond what was asked for.
    notes: tuple[str, ...] = ()


@lru_cache(maxsize=8)
def read_draft(source: str) -> Draft:
    try:
        data = read_toml(source)
    except ValueError as error:
        raise Mistakes(Mistake(f"This is not a schema file in TOML format: {error}.")) from None
    return _validate(data)


def blank_source(title: str) -> str:
    return tomlkit.dumps({"format": 1, "name": suggest_key(title) or "schema", "title": title})


def describe(source: str, *, title: str, guidance: str) -> Edited:
    data = tomllib.loads(source) | {"title": title, "guidance": guidance}
    return write(source, data)


def add_variant(source: str, key: str, variant: Variant) -> str:
    data = tomllib.loads(source)
    data.setdefault("variants", {})[key] = variant.model_dump(mode="json", exclude_defaults=True)
    return write(source, data).source


def save_variant(source: str, key: str | None, variant: Variant) -> Edited:
    """Change the variant with this key, or with None add one, whose key comes from its label."""
    draft = read_draft(source)
    labels = {name: variant.label for name, variant in draft.variants.items()}
    others = {STANDARD: STANDARD} | labels
    others.pop(key or "", None)
    if variant.label.casefold() in map(str.casefold, others.values()):
        raise Mistakes(Mistake(f"Another wording is called “{variant.label}”.", "label"))
    if variant == Variant(label=variant.label):
        raise Mistakes(Mistake("Reword at least one part, or this is the standard wording."))
    if key is None:
        stem = suggest_key(variant.label)[: KEY_LENGTH - 4] or "variant"
        numbered = (f"{stem}_{number}" for number in count(2))
        key = next(candidate for candidate in chain([stem], numbered) if candidate not in others)
    return Edited(add_variant(source, key, variant))


def remove_variant(source: str, key: str) -> Edited:
    data = tomllib.loads(source)
    if data.get("variants", {}).pop(key, None) is None:
        raise Mistakes(Mistake(f"The draft has no variant “{key}”."))
    if not data["variants"]:
        del data["variants"]
    return write(source, data)


def write(source: str, data: Data, *notes: str) -> Edited:
    _validate(data)
    return Edited(rewrite(source, data), notes)


def suggest_key(label: str) -> str:
    """Empty if the label has no Latin letter or digit."""
    key = "_".join(re.findall("[a-z0-9]+", fold(label)))
    return (f"field_{key}" if key[:1].isdigit() else key)[:KEY_LENGTH]


def _validate(data: Data) -> Draft:
    try:
        return Draft.model_validate(data)
    except ValidationError as error:
        raise explain(error, data) from None
