"""Several answers to one question, as the one that most of them give."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from extraction.fields import Field
from extraction.values import Flag, State, Value


def vote(field: Field, values: Sequence[Value]) -> Value:
    """Of equals the first wins. Unless most of the votes were cast, the value has failed."""
    failed = [value for value in values if value.state is State.FAILED]
    if 2 * len(failed) >= len(values):
        return failed[0]
    alike = defaultdict(list)
    for value in values:
        if value.state is not State.FAILED:
            alike[value.content.identity].append(value)
    most = max(alike.values(), key=len)
    chosen = replace(most[0], vote_share=len(most) / len(values))
    # Free text seldom comes out twice in the same words, so there a split says little.
    if 2 * len(most) > len(values) or field.is_free_text:
        return chosen
    tally = ", ".join(f"{same[0].content.answer} ({len(same)})" for same in alike.values())
    return chosen.flagged(Flag("votes", f"No answer had a majority: {tally}."))
