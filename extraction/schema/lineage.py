"""Which field of one schema is which of another, and what its values are called there.

The editor gives a field or an option an `id` when it is renamed. A schema that was edited as a file
may have none, so what is left over is known by what it kept, such as its label.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeVar

from extraction.fields import Field, Option
from extraction.schema import Schema
from extraction.values import Choice, Choices, Content, Records, Unreadable

T = TypeVar("T", Field, Option)


@dataclass(frozen=True)
class Counterpart:
    """A field in the other schema, with its name for each option that it still has."""

    field: Field
    options: Mapping[str, str]

    def carry(self, content: Content) -> Content:
        """An option that the other schema lacks is kept as written, and is never another one."""
        match content:
            case Choice(option) if option in self.options:
                return Choice(self.options[option])
            case Choices(options) if self.options.keys() >= set(options):
                return Choices.of(self.field, [self.options[option] for option in options])
            case Choice() | Choices():
                return Unreadable(content.stored)
            case Records(records):  # whose terms need not be options
                return Records.of(replace(one, terms=self._terms(one.terms)) for one in records)
        return content

    def _terms(self, terms: Sequence[str]) -> tuple[str, ...]:
        return tuple(sorted({self.options.get(term, term) for term in terms}))


@lru_cache(maxsize=64)
def counterparts(source: Schema, target: Schema) -> Mapping[str, Counterpart]:
    """By their keys in `source`. A field with another type or unit asks another question."""
    return {
        old.key: Counterpart(new, {was.value: now.value for was, now in same_options(old, new)})
        for old, new in same_fields(source, target)
        if (old.type, old.unit) == (new.type, new.unit)
    }


def label_in(target: Schema, key: str, *, of: Schema) -> str:
    """A field's label there, or its own if it has no counterpart."""
    counterpart = counterparts(of, target).get(key)
    return (counterpart.field if counterpart else of.by_key[key]).label


def definition_of(field: Field) -> str:
    """Two counterparts have the same definition if this is equal."""
    return " ".join(field.definition.split())


def same_fields(old: Schema, new: Schema) -> list[tuple[Field, Field]]:
    return _paired(
        old.fields,
        new.fields,
        lambda field: field.identity,
        lambda field: field.key,
        lambda field: field.label,
        lambda field: field.definition,
    )


def same_options(old: Field, new: Field) -> list[tuple[Option, Option]]:
    return _paired(
        old.options,
        new.options,
        lambda option: option.identity,
        lambda option: option.value.casefold(),
        lambda option: option.synonyms,
    )


def _paired(
    olds: Sequence[T], news: Sequence[T], *marks: Callable[[T], Hashable]
) -> list[tuple[T, T]]:
    """In the order of `news`. Each mark in turn pairs those that alone bear it on either side."""
    old_of: dict[int, int] = {}
    for mark in marks:
        bearers: dict[Hashable, tuple[list[int], list[int]]] = {}
        for side, (things, paired) in enumerate([(olds, set(old_of.values())), (news, old_of)]):
            for place, thing in enumerate(things):
                if place not in paired and mark(thing):
                    bearers.setdefault(mark(thing), ([], []))[side].append(place)
        old_of |= {new[0]: old[0] for old, new in bearers.values() if len(old) == len(new) == 1}
    return [(olds[old_of[place]], news[place]) for place in sorted(old_of)]
