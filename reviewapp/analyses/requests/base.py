from collections.abc import Hashable, Iterator
from typing import ClassVar, NamedTuple

from django.db.models import Model

from extraction.fields import Frozen
from reviewapp.analyses.requests.present import Present
from reviewapp.cohorts.pins import RunPin


class Input(NamedTuple):
    model: type[Model]
    pk: int


class Request(Frozen):
    kind: ClassVar[str]  # names the package that computes it

    def changes(self, present: Present) -> Iterator[str]:
        """A sentence for each way in which what it read is different now."""
        raise NotImplementedError

    def question(self, present: Present) -> Hashable:
        """What it asks, whatever the state of its inputs. Computing it again keeps this."""
        raise NotImplementedError

    def details(self, present: Present) -> str:
        """What tells it from others of its title."""
        return ""

    def sources_in_words(self, present: Present) -> list[str]:
        references = (present.references[reference] for reference in self.reference_ids)
        return [
            f"The round of “{reference}” has newer decisions, which are not in it."
            for reference in references
            if reference.has_newer_decisions
        ]

    def inaccuracies(self, present: Present) -> Iterator[str]:
        """A sentence for each field that it rests on, and that a round showed to be inaccurate."""
        return iter(())

    def methods(self, present: Present) -> Iterator[str]:
        """What its inputs' own records say of how they were made."""
        return iter(())

    def runs_used(self, present: Present) -> list[int]:
        """Those that should have finished before anyone relies on it."""
        return [pin.id for pin in self.run_pins]

    def references_used(self, present: Present) -> list[int]:
        return list(self.reference_ids)

    @property
    def run_pins(self) -> tuple[RunPin, ...]:
        return ()

    @property
    def reference_ids(self) -> tuple[int, ...]:
        return ()

    @property
    def read_whole(self) -> set[Input]:
        """The inputs of which any case can show in the result, even a case that it leaves out."""
        return set()
