"""The signs that a field's values show in themselves, and beside each other."""

from collections import Counter
from collections.abc import Hashable, Sequence

from extraction.fields import Field
from extraction.values import Choice, Content, Quantity, Stage, State
from extraction.values.signs import NO_SIGNS, Sign

MANY_OPTIONS = 6
FEWEST_TO_COMPARE = 20
RARE, USUAL = 0.1, 0.8


def signs_of_contents(
    field: Field, contents: Sequence[Content], counts: Sequence[int]
) -> list[Sign]:
    """`counts` says how many cases have each."""
    found: Counter[Content] = Counter()
    for content, count in zip(contents, counts, strict=True):
        if content.state is State.FOUND:
            found[content] += count
    unusual = _unusual(found) if found.total() >= FEWEST_TO_COMPARE else set()
    is_usually_found = found.total() >= max(FEWEST_TO_COMPARE, USUAL * sum(counts))
    of_abstention = Sign.ABSTAINED | (Sign.USUALLY_FOUND if is_usually_found else NO_SIGNS)
    return [
        of_abstention
        if content.state is State.NOT_INFERRED
        else signs_of_content(field, content) | (Sign.UNUSUAL if content in unusual else NO_SIGNS)
        for content in contents
    ]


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


def _unusual(found: Counter[Content]) -> set[Hashable]:
    """The rare options, and the highest numbers."""
    few = RARE * found.total()
    unusual: set[Hashable] = {
        content for content, count in found.items() if isinstance(content, Choice) and count < few
    }
    numbers = [content for content in found if isinstance(content, Quantity)]
    as_high = 0
    for number in sorted(numbers, key=lambda number: -number.position):
        if (as_high := as_high + found[number]) >= few:
            break
        unusual.add(number)
    return unusual
