"""What the settings of every rule have in common."""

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
