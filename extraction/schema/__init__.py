"""What to extract, as data: fields, the patterns that read them and the rules that check them."""

from collections import Counter
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from importlib import resources
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, PositiveInt, ValidationError, ValidationInfo, model_validator

from extraction.fields import Field, Frozen, Key, Words
from extraction.schema.cohort import CohortSpec
from extraction.schema.library import assemble
from extraction.schema.merging import RULES, MergeRule, MergeSpec, Policy
from extraction.schema.mistakes import SchemaError, explain
from extraction.schema.patterns import PatternSpec
from extraction.schema.rules import RuleSpec
from extraction.schema.toml import read_toml
from extraction.schema.variants import Variant, check_variants

DEFAULT_SCHEMA = "head_and_neck"
_BUILT_IN = resources.files("extraction") / "schemas"
_CHECKED_BEFORE = object()


def _not_empty(fields: tuple[Field, ...]) -> tuple[Field, ...]:
    if not fields:
        raise ValueError("a schema needs at least one field")
    return fields


class SamplingSpec(Frozen):
    # By the kinds of report that a case has, the count of Not inferred that leaves it out.
    cutoffs: dict[Words, PositiveInt] = {}


class Schema(Frozen):
    format: Literal[1] = 1
    name: Key
    title: Words
    # Holds for every field, and is shown to the model and to the reviewers alike.
    guidance: str = ""
    # How prompts and replies spell Not inferred.
    silence: Literal["Not inferred", "not_documented"] = "Not inferred"
    fields: Annotated[tuple[Field, ...], AfterValidator(_not_empty)]
    merging: MergeSpec = MergeSpec({})
    patterns: PatternSpec = PatternSpec()
    rules: RuleSpec = RuleSpec()
    cohort: CohortSpec = CohortSpec()
    sampling: SamplingSpec = SamplingSpec()
    variants: dict[Key, Variant] = {}

    def __hash__(self) -> int:
        """For caches, which meet the same few schemas again and again."""
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(self.fields)

    @cached_property
    def by_key(self) -> Mapping[str, Field]:
        return {field.key: field for field in self.fields}

    @cached_property
    def dated_fields(self) -> tuple[Field, ...]:
        return tuple(filter(self.merging.is_dated, self.fields))

    def policy(self, field: Field) -> Policy:
        """How the field's candidates become one value, for a model and for `patterns` alike."""
        merging, patterns = self.merging.of(field), self.patterns.fields.get(field.key)
        rule, order = self.merging.rule(field), merging.order
        # What settles the mentions in one report also settles the reports, unless merging says.
        if patterns and not merging.rule and MergeRule.UNION not in RULES[field.type]:
            rule, order = MergeRule(patterns.pick or rule), patterns.prefer
        by_kind = rule is not MergeRule.UNION and (patterns is None or patterns.by_kind)
        return Policy(rule, order, merging.prefer, by_kind, merging.pool_details)

    def worded(self, variant: Variant | None) -> "Schema":
        """With the variant's guidance and definitions, as its model and its reviewers see them."""
        if variant is None:
            return self
        fields = []
        for field in self.fields:
            definition = variant.definitions.get(field.key, field.definition)
            fields.append(field.model_copy(update={"definition": definition}))
        # Not model_copy, which would keep the cached `by_key`.
        parts = {name: getattr(self, name) for name in Schema.model_fields}
        parts.update(fields=tuple(fields), guidance=variant.guidance or self.guidance)
        return Schema.model_construct(**parts)

    @model_validator(mode="after")
    def _parts_fit_together(self, info: ValidationInfo) -> Self:
        for key, count in Counter(field.key for field in self.fields).items():
            if count > 1:
                raise ValueError(f"two fields have the key '{key}'")
        self.merging.check_against(self.by_key)
        if info.context is not _CHECKED_BEFORE:
            self.patterns.check_against(self.by_key)
        self.rules.check_against(self.by_key)
        self.cohort.check_against(self.by_key)
        check_variants(self.variants, self.by_key)
        return self


@lru_cache(maxsize=32)
def parse_schema(source: str) -> Schema:
    """Read a schema from its TOML text."""
    _validate(source)
    return sound_schema(source)  # the same object, which other caches then know at a glance


@lru_cache(maxsize=32)
def sound_schema(source: str) -> Schema:
    """Of a text that `parse_schema` once took. Checking its patterns again would be slow."""
    return _validate(source, _CHECKED_BEFORE)


def _validate(source: str, context: object = None) -> Schema:
    try:
        data = read_toml(source)
    except ValueError as error:
        raise SchemaError(f"The schema is not valid TOML: {error}.") from None
    try:
        return Schema.model_validate(data, context=context)
    except ValidationError as error:
        raise explain(error, data) from None


def built_in_names() -> list[str]:
    return sorted(folder.name for folder in _BUILT_IN.iterdir() if folder.is_dir())


@cache
def built_in_source(name: str = DEFAULT_SCHEMA) -> str:
    """A built-in schema as one TOML text, which holds all that it takes from the library."""
    return assemble(_recipe(name))


def built_in_outline(name: str) -> tuple[str, int]:
    """Its title and its number of fields, without the cost of building it."""
    recipe = read_toml(_recipe(name))
    return recipe["title"], len(recipe["fields"])


def _recipe(name: str) -> str:
    """It is kept in parts, and `fields.toml` sorts first."""
    if name not in built_in_names():
        raise SchemaError(f"No built-in schema is named '{name}': {', '.join(built_in_names())}.")
    parts = sorted((_BUILT_IN / name).iterdir(), key=lambda part: part.name)
    return "\n".join(part.read_text("utf-8") for part in parts if part.name.endswith(".toml"))


def built_in_schema(name: str = DEFAULT_SCHEMA) -> Schema:
    return sound_schema(built_in_source(name))
