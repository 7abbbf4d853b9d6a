"""The `[rules]` part of a schema. Each rule is optional and names the fields that it reads."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from extraction.fields import Field, FieldType, Frozen, Key, Words
from extraction.rules.dictionary import Dictionary
from extraction.text.words import words

Terms = tuple[Words, ...]

# For the rules whose key does not read as a name.
RULE_LABELS = {"hpv": "HPV", "pack_years": "Pack-years"}


class Need(NamedTuple):
    """What a rule asks of a field. The key is None where an optional one is not named."""

    key: str | None
    type: FieldType
    options: tuple[str, ...] = ()


class Rule(Frozen):
    def needs(self) -> list[Need]:
        return []


class Category(Frozen):
    label: Words
    points: PositiveInt
    terms: Terms = ()
    # Terms that name the category rather than a disease. A model's heading gives way to one of
    # its non-scoring look-alikes: "peripheral vascular disease (DVT)".
    headings: Terms = ()
    look_alikes: Terms = ()
    # The heading is no diagnosis at all, so it gives way even in "... due to DVT".
    umbrella: bool = False
    # Words beside a term that stop it from scoring, and terms that score all the same.
    unless: Terms = ()
    always: Terms = ()
    # The milder category, and the words that make one of its terms this category.
    replaces: Key | None = None
    when_with: Terms = ()
    # Not counted if it is the cancer under study, or was treated over five years earlier.
    solid_tumour: bool = False


class CharlsonRule(Rule):
    score: Key
    conditions: Key | None = None
    site: Key | None = None
    # Words that suggest the cancer under study, and sites that rule it out.
    study_cancer: Terms = ()
    other_sites: Terms = ()
    non_scoring: Terms = ()
    # Endings that make any word non-scoring, such as "ectomy".
    non_scoring_endings: Terms = ()
    # Words that name no condition by themselves.
    neutral: Terms = ()
    categories: dict[Key, Category]

    def needs(self) -> list[Need]:
        return [
            Need(self.score, FieldType.NUMBER),
            Need(self.conditions, FieldType.LIST),
            Need(self.site, FieldType.CHOICE),
        ]

    @cached_property
    def dictionary(self) -> Dictionary:
        return Dictionary(self._listed_terms(), self.neutral, self.non_scoring_endings)

    def _listed_terms(self) -> Iterator[tuple[str, str | None]]:
        """Each term with the key of its category, which is None if it does not score."""
        yield from ((term, None) for term in self.non_scoring)
        for key, category in self.categories.items():
            yield from ((term, None) for term in category.look_alikes)
            yield from (
                (term, key) for term in category.terms + category.headings + category.always
            )

    @model_validator(mode="after")
    def _dictionary_is_consistent(self) -> Self:
        for key, category in self.categories.items():
            if category.replaces and category.replaces not in self.categories.keys() - {key}:
                raise ValueError(f"'{key}' replaces '{category.replaces}', not another category")
        listed: dict[tuple[str, ...], str | None] = {}
        for term, place in self._listed_terms():
            if not (said := words(term)):
                raise ValueError(f"the term '{term}' has no words")
            if (first := listed.setdefault(said, place)) != place:
                raise ValueError(
                    f"'{term}' is in both {first or 'non_scoring'} and {place or 'non_scoring'}"
                )
        return self


class PackYearsRule(Rule):
    pack_years: Key
    smoking: Key | None = None
    never: Words = "never"
    flag_above: PositiveFloat = 200

    def needs(self) -> list[Need]:
        return [
            Need(self.pack_years, FieldType.NUMBER),
            Need(self.smoking, FieldType.CHOICE, (self.never,)),
        ]


class HpvRule(Rule):
    hpv: Key
    p16: Key
    site: Key
    surrogate_sites: Terms
    direct_tests: Terms = ()

    def needs(self) -> list[Need]:
        return [
            Need(self.hpv, FieldType.CHOICE, ("positive", "negative")),
            Need(self.p16, FieldType.CHOICE, ("positive", "negative")),
            Need(self.site, FieldType.CHOICE, self.surrogate_sites),
        ]


class PerformanceRule(Rule):
    ecog: Key
    karnofsky: Key

    def needs(self) -> list[Need]:
        return [Need(self.ecog, FieldType.NUMBER), Need(self.karnofsky, FieldType.NUMBER)]


class NodesRule(Rule):
    count: Key
    status: Key | None = None
    pathological_stage: Key | None = None
    extension: Key | None = None
    imaging: Terms = ()
    pathology: Terms = ()

    def needs(self) -> list[Need]:
        return [
            Need(self.count, FieldType.NUMBER),
            Need(self.status, FieldType.CHOICE, ("present", "absent")),
            Need(self.pathological_stage, FieldType.TNM),
            Need(self.extension, FieldType.CHOICE, ("present",)),
        ]


class StageRule(Rule):
    stages: tuple[Key, ...]
    size: Key
    site: Key
    sites: Terms
    # The largest size of each T category, in the size field's unit.
    largest: dict[Words, PositiveFloat]

    def needs(self) -> list[Need]:
        return [
            *(Need(stage, FieldType.TNM) for stage in self.stages),
            Need(self.size, FieldType.NUMBER),
            Need(self.site, FieldType.CHOICE, self.sites),
        ]


class DominantRule(Rule):
    tag: Key
    among: Key

    def needs(self) -> list[Need]:
        return [Need(self.tag, FieldType.CHOICE), Need(self.among, FieldType.MULTIPLE_CHOICE)]


class SecondPrimaryRule(Rule):
    phrases: Terms


class RuleSpec(Frozen):
    charlson: CharlsonRule | None = None
    pack_years: PackYearsRule | None = None
    hpv: HpvRule | None = None
    performance: PerformanceRule | None = None
    nodes: NodesRule | None = None
    stage: StageRule | None = None
    second_primary: SecondPrimaryRule | None = None
    dominant: DominantRule | None = None

    @property
    def published_difference(self) -> str:
        """What these rules do otherwise "as published". Empty if nothing."""
        return "HPV copies p16 at every site" if self.hpv else ""

    def check_against(self, fields: Mapping[str, Field]) -> None:
        """Raise ValueError, naming the field, where a rule does not fit the schema."""
        for name, rule in self:
            for key, kind, options in rule.needs() if rule else ():
                if key is None:
                    continue
                reads = f"rule '{name}' reads field '{key}'"
                if key not in fields:
                    raise ValueError(f"{reads}, which is not in the schema")
                if fields[key].type is not kind:
                    raise ValueError(f"{reads}, which must be of type {kind}")
                for option in options:
                    if option not in fields[key].option_values:
                        raise ValueError(f"{reads}, which has no option '{option}'")
