"""The signs that a field's values show in themselves, and beside each other."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from extraction.fields import Field
from extraction.values import Choice, Content, Quantity, Stage, State
from extraction.values.signs import NO_SIGNS, Sign

MANY_OPTIONS = 6
FEWEST_TO_COMPARE = 20
RARE, USUAL = 0.1, 0.8


class Usual:
    """What one field's values are like over all the cases. Count them all before asking it."""

    def __init__(self, field: Field) -> None:
        self._field, self._given, self._found = field, 0, 0
        self._comparable: Counter[Content] = Counter()

    def count(self, cases: Mapping[Content, int]) -> None:
        for content, count in cases.items():
            self._given += count
            self._found += count * (content.state is State.FOUND)
            if isinstance(content, Choice | Quantity):
                self._comparable[content] += count

    def signs_of(self, content: Content) -> Sign:
        signs = signs_of_content(self._field, content)
        if content.state is State.NOT_INFERRED:
            is_usually_found = self._found >= max(FEWEST_TO_COMPARE, USUAL * self._given)
            return signs | Sign.USUALLY_FOUND if is_usually_found else signs
        return signs | Sign.UNUSUAL if content in self._unusual else signs

    @cached_property
    def _unusual(self) -> set[Content]:
        enough = self._found >= FEWEST_TO_COMPARE
        return _unusual(self._comparable, few=RARE * self._found) if enough else set()


def signs_of_content(field: Field, content: Content) -> Sign:
    if content.state is not State.FOUND:
        return Sign.ABSTAINED if content.state is State.NOT_INFERRED else Sign.UNUSABLE
    if isinstance(content, Stage):
        return NO_SIGNS if content.part("T") and content.part("N") else Sign.PART_OF_A_STAGE
    if len(field.options) >= MANY_OPTIONS:
        return Sign.MANY_OPTIONS
    if field.is_free_text:
        return Sign.FREE_TEXT
    return Sign.POSITIVE if content.text == field.positive else NO_SIGNS


def second_opinion(own: Content, other: Content) -> Sign:
    """Another engine's silence says little, but its finding where this one has none does."""
    if other.state is not State.FOUND:
        return NO_SIGNS
    return Sign.CONTRADICTED if own.contradicts(other) else Sign.SECONDED


def _unusual(found: Counter[Content], few: float) -> set[Content]:
    """The rare options, and the highest numbers."""
    unusual: set[Content] = {
        content for content, count in found.items() if isinstance(content, Choice) and count < few
    }
    numbers = [content for content in found if isinstance(content, Quantity)]
    as_high = 0
    for number in sorted(numbers, key=lambda number: -number.position):
        if (as_high := as_high + found[number]) >= few:
            break
        unusual.add(number)
    return unusual
