"""What the settings of every rule have in common."""

from collections.abc import Collection
from typing import NamedTuple

from extraction.fields import FieldType, Frozen, Words

Terms = tuple[Words, ...]


class Need(NamedTuple):
    """What a rule asks of a field. The key is None where an optional one is not named."""

    key: str | None
    type: FieldType
    options: tuple[str, ...] = ()


class Rule(Frozen):
    def needs(self) -> list[Need]:
        return []

    def reads(self) -> set[str]:
        return {need.key for need in self.needs() if need.key}

    def corrects(self) -> set[str]:
        """The fields whose values it can change. Unless a rule says, any that it reads."""
        return self.reads()

    def needs_of(self, key: str) -> list[Need]:
        return [need for need in self.needs() if need.key == key]

    def settings_naming(self, key: str, names: Collection[str]) -> list[str]:
        """The settings through which it asks this field for any of `names`.

        A word list may hold the same word by chance, so each setting is tried: blanked, does it
        change what the rule needs of the field?
        """
        return [
            setting
            for setting, value in self
            if isinstance(value, str | tuple)
            and any(name in ((value,) if isinstance(value, str) else value) for name in names)
            and self.model_copy(update={setting: type(value)()}).needs_of(key) != self.needs_of(key)
        ]
