"""A habit that may have stopped and begun again: a choice with `current` and `former`."""

from extraction.fields import Field
from extraction.text.context import Context
from extraction.text.triggers import Direction, Modifier

CURRENT, FORMER = "current", "former"


def is_habit(field: Field) -> bool:
    return {CURRENT, FORMER} <= set(field.option_values)


def state_after_changes(folded: str, *, is_called_current: bool) -> str | None:
    """What an answer's stops and resumptions come to. None if its options say it all."""
    context = Context(folded)
    doubts = (Modifier.UNCERTAIN, Modifier.HYPOTHETICAL)
    stops, resumptions = (
        [s for s in context.triggers(change) if not context.any_applies(doubts, s.start, s.end)]
        for change in (Modifier.STOPPED, Modifier.RESUMED)
    )
    if resumptions:
        return CURRENT if context.latest([*stops, *resumptions]) in resumptions else FORMER
    # "None since 2015" and "daily until 2015" name another option, and mean this one.
    has_ended = any(stop.trigger.direction is Direction.BACKWARD for stop in stops)
    return FORMER if has_ended and not is_called_current else None
