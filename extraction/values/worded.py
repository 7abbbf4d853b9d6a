"""Values that are words: a field's options, a list and free text."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Self

from extraction.fields import Field
from extraction.text.words import fold
from extraction.values.content import Content

LIST_SEPARATOR = "; "


@dataclass(frozen=True, slots=True)
class Choice(Content):
    option: str

    @property
    def stored(self) -> str:
        return self.option

    @property
    def shown(self) -> str:
        return _as_words(self.option)


@dataclass(frozen=True, slots=True)
class Choices(Content):
    options: tuple[str, ...]

    @classmethod
    def of(cls, field: Field, chosen: Collection[str]) -> Self:
        """In the schema's order."""
        return cls(tuple(option for option in field.option_values if option in chosen))

    @property
    def stored(self) -> str:
        return LIST_SEPARATOR.join(self.options)

    @property
    def shown(self) -> str:
        return _as_words(self.stored)

    @property
    def identity(self) -> Hashable:
        return frozenset(self.options)


@dataclass(frozen=True, slots=True)
class Items(Content):
    """Two lists match word for word, apart from case, spacing and the order of their items."""

    items: tuple[str, ...]

    @property
    def stored(self) -> str:
        return LIST_SEPARATOR.join(self.items)

    @property
    def identity(self) -> Hashable:
        return frozenset(map(fold, self.items))


@dataclass(frozen=True, slots=True)
class Text(Content):
    words: str

    @property
    def stored(self) -> str:
        return self.words

    @property
    def identity(self) -> Hashable:
        return fold(self.words)


def _as_words(option: str) -> str:
    words = option.replace("_", " ")
    return words[:1].upper() + words[1:]
