"""One value of a dataset, and where it came from."""

from collections import defaultdict
from enum import StrEnum
from typing import NamedTuple

from extraction.values import Content, Flag
from reviewapp.datasets.models import Edit
from reviewapp.references.models import Reference
from reviewapp.runs.models import Run
from reviewapp.runs.values import Extracted


class Origin(StrEnum):
    """The most trusted comes first."""

    EDITED = "edited"
    REVIEWED = "reviewed"
    REGISTRY = "registry"
    CORRECTED = "corrected"
    RAW = "raw"

    @property
    def is_settled(self) -> bool:
        """People gave it, so no rule changes it."""
        return self not in (Origin.CORRECTED, Origin.RAW)

    @property
    def label(self) -> str:
        return {Origin.CORRECTED: "By a rule", Origin.RAW: "Extracted"}.get(self, self.capitalize())


class Ruling(NamedTuple):
    """What the rules make of a value now that its case's values are not one run's."""

    reason: str = ""
    flags: tuple[Flag, ...] = ()


class Held(NamedTuple):
    content: Content
    origin: Origin
    # None for a rule's result that no source gave.
    giver: Edit | Reference | Run | None
    # The adopted run of the field and what it gave, whatever stands in its place.
    run: Run | None = None
    extracted: Extracted | None = None
    # Of a stage from several sources: each letter's origin. `origin` is then the least trusted.
    parts: tuple[tuple[str, Origin], ...] = ()
    ruling: Ruling | None = None

    def origin_of(self, part: str | None) -> Origin:
        return dict(self.parts).get(part or "", self.origin)

    @property
    def part_origins(self) -> str:
        """Such as "T: raw; N: registry", or nothing if it has one source."""
        return "; ".join(f"{letter}: {origin}" for letter, origin in self.parts)


# By field key, and then by the case's primary key.
Values = defaultdict[str, dict[int, Held]]
