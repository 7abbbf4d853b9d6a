"""What an edit did to one field."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from extraction.fields import Field


@dataclass(frozen=True)
class FieldChange:
    old: Field
    # None if the field was removed.
    new: Field | None
    # The new value of each old option that is left.
    renamed: Mapping[str, str]

    @property
    def added(self) -> list[str]:
        options = self.new.option_values if self.new else ()
        return [value for value in options if value not in self.renamed.values()]

    def options(self, values: Iterable[str]) -> list[str]:
        return [self.renamed[value] for value in values if value in self.renamed]
