"""The parts of a report that amend it, and the old wording that they quote."""

import re
from collections.abc import Iterator

from extraction.text.context import Context
from extraction.text.rewriting import Edit
from extraction.text.scopes import LONGEST
from extraction.text.sentences import sentence_end, sentence_start
from extraction.text.triggers import Modifier, Reach

_AUXILIARY = re.compile(r"(?:\b(?:is|was|are|were|has|have|been|now|hereby) ){0,3}\Z")
_JOINS_NEW_VALUE = (" to", " as", " read")
_HEAD_OF_REPORT = 200
# Each may run to the end of the text, so the limit keeps the cost linear.
_MOST_AMENDMENTS = 10


def amended_ranges(context: Context) -> Iterator[tuple[int, int]]:
    """Each stretch whose findings replace those outside it, the least decisive first."""
    text = context.text
    for scope in context.triggers(Modifier.AMENDED)[-_MOST_AMENDMENTS:]:
        first, last = scope.extent
        if Modifier.SUPERSEDED in scope.trigger.modifiers:
            first = sentence_start(text, first, max(0, first - LONGEST))
            last = sentence_end(text, last, last + LONGEST)
        yield first, last
        # A notice at the head of a report may be followed by the old text, unmarked.
        if scope.trigger.reach is Reach.REST and first < _HEAD_OF_REPORT:
            yield first, min(last, (text + "\n").index("\n", scope.end))


def superseded_edits(context: Context) -> Iterator[Edit]:
    """Leaves only the new value: "was changed from negative to positive" becomes "is positive"."""
    text, done = context.text, 0
    for scope in context.triggers(Modifier.AMENDED):
        verb = _AUXILIARY.search(text, max(0, scope.start - 30), scope.start)
        start = verb.start() if verb else scope.start
        if Modifier.SUPERSEDED in scope.trigger.modifiers:
            end, new = scope.last, ""
            if text.startswith("to ", end):
                end, new = end + len("to"), "is"
        elif scope.words.endswith(_JOINS_NEW_VALUE):
            end, new = scope.end, "is"
        else:
            continue
        if start >= done:
            yield start, end, new
            done = end
