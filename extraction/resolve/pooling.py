"""Putting together the details, evidence and flags of the answers behind one value."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from extraction.values import LIST_SEPARATOR, Flag, Value

SOURCE = "merge"


def pooled(value: Value, behind: Sequence[Value]) -> Value:
    """An answer's flags fall away only if another gave the same without any."""
    if len(behind) == 1 and behind[0] is value and _is_tidy(value):
        return value
    sound = {answer.content for answer in behind if not answer.flags}
    doubted = [answer for answer in behind if answer.content not in sound]
    return replace(
        value,
        detail=joined(answer.detail for answer in behind),
        evidence=tuple(sorted({span for answer in behind for span in answer.evidence})),
        flags=tuple(dict.fromkeys(flag for answer in doubted for flag in answer.flags)),
    )


def _is_tidy(value: Value) -> bool:
    """Whether it has nothing twice or out of order, as most have not."""
    in_order = all(one < following for one, following in pairwise(value.evidence))
    return in_order and not value.flags and LIST_SEPARATOR not in value.detail


def joined(texts: Iterable[str]) -> str:
    """The items of several lists, each once."""
    items: dict[str, str] = {}
    for text in texts:
        for item in filter(None, text.split(LIST_SEPARATOR)):
            items.setdefault(item.casefold(), item)
    return LIST_SEPARATOR.join(items.values())


def doubted(value: Value, message: str) -> Value:
    return value.flagged(Flag(SOURCE, message))
