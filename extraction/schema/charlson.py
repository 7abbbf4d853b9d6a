"""The `[rules.charlson]` part of a schema: its fields, its categories and their terms."""

from functools import cached_property
from typing import Self

from pydantic import PositiveInt, model_validator

from extraction.fields import FieldType, Frozen, Key, Words
from extraction.schema.needs import Need, Rule, Terms
from extraction.text.words import words


class Category(Frozen):
    label: Words
    points: PositiveInt
    terms: Terms = ()
    # Terms that name the category rather than a disease. A model's heading gives way to one of
    # its non-scoring look-alikes: "peripheral vascular disease (DVT)".
    headings: Terms = ()
    look_alikes: Terms = ()
    # The heading is no diagnosis at all, so it gives way even in "... due to DVT", and in a list.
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

    def corrects(self) -> set[str]:
        return {self.score}

    @cached_property
    def listed_terms(self) -> tuple[tuple[str, str | None], ...]:
        """Each term with the key of its category, which is None if it does not score."""
        listed: list[tuple[str, str | None]] = [(term, None) for term in self.non_scoring]
        for key, category in self.categories.items():
            listed += [(term, None) for term in category.look_alikes]
            listed += [(term, key) for term in category.terms + category.headings + category.always]
        return tuple(listed)

    @model_validator(mode="after")
    def _dictionary_is_consistent(self) -> Self:
        for key, category in self.categories.items():
            if category.replaces and category.replaces not in self.categories.keys() - {key}:
                raise ValueError(f"'{key}' replaces '{category.replaces}', not another category")
        listed: dict[tuple[str, ...], str | None] = {}
        for term, place in self.listed_terms:
            if not (said := words(term)):
                raise ValueError(f"the term '{term}' has no words")
            if (first := listed.setdefault(said, place)) != place:
                raise ValueError(
                    f"'{term}' is in both {first or 'non_scoring'} and {place or 'non_scoring'}"
                )
        return self
