"""Choosing the values on which reviewers give their own answer before they see the model's."""

import random
from collections.abc import Iterable

from extraction.values import State
from reviewapp.runs.values import Result

USUAL_SHARE = 0.1


def choose(results: Iterable[Result], *, share: float, seed: int) -> tuple[set[int], set[int]]:
    """The values that can be asked first and those that will be, by primary key."""
    eligible = [
        result.pk
        for result in results
        # Two right answers in free text need not be worded alike, so a match would mean little.
        if not result.field.is_free_text and result.final.state != State.UNREADABLE
    ]
    drawn = random.Random(f"{seed}/answer first").sample(eligible, round(share * len(eligible)))
    return set(eligible), set(drawn)
