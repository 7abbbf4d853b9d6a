"""What the surrounding words do to a mention.

This is the method of ConText (Harkema et al., J Biomed Inform 2009;42:839-51): a trigger, such as
"no" or "his brother", changes whatever lies in its scope, which runs in one direction until the
sentence or a word such as "but" ends it. The words are in triggers.toml.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from extraction.text.cues import mentions
from extraction.text.rewriting import fold_in_place
from extraction.text.scopes import (
    LONGEST,
    end_in_list,
    end_of_scope,
    previous_sentence_start,
    start_of_scope,
)
from extraction.text.sentences import sentence_end, sentence_start
from extraction.text.triggers import (
    Direction,
    Modifier,
    Reach,
    Trigger,
    numbered_trigger,
    trigger_phrases,
    word_list,
    word_regex,
)

# Under these, a mention says nothing of the patient.
NO_FINDING = (Modifier.HYPOTHETICAL, Modifier.SOMEONE_ELSE)

_NEAR = 40
_YEAR = re.compile(r"[^,;.()\d]{0,30}\b((?:19|20)\d\d)\b")
_TELLING = re.compile(rf"{word_regex('telling')}[^,;]{{0,60}}? that\b")
_AFTER = re.compile(r"\b(?:after|having|following|had|previously)(?: s?he)? \Z")


@dataclass(eq=False)
class Scope:
    """One trigger at `text[start:end]`, and the stretch that it covers."""

    context: "Context"
    trigger: Trigger
    start: int
    end: int
    # Where the words begin that tie it to what came before, as "in his" does.
    lead_in: int

    @property
    def words(self) -> str:
        return self.context.text[self.start : self.end]

    @cached_property
    def first(self) -> int:
        if self.trigger.direction is Direction.FORWARD or self.trigger.reach is Reach.ANTECEDENT:
            return self.start
        return start_of_scope(self.context.text, self.trigger, self.lead_in)

    @cached_property
    def last(self) -> int:
        if self.trigger.direction is Direction.BACKWARD:
            return self.end
        return end_of_scope(self.context.text, self.trigger, self.start, self.end)

    @cached_property
    def last_in_list(self) -> int:
        return end_in_list(self.context.text, self.start, self.end, self.last)

    @property
    def extent(self) -> tuple[int, int]:
        """The trigger and all that it covers, in whole words."""
        text, first, last = self.context.text, self.first, self.last
        while first and text[first - 1 : first + 1].isalnum():
            first -= 1
        while last < len(text) and text[last - 1 : last + 1].isalnum():
            last += 1
        return first, last

    @cached_property
    def antecedent(self) -> "Scope | None":
        """In "quit smoking, resumed, and quit again", each verb borrows the last one's object."""
        wanted = {Reach.ANTECEDENT: Modifier.STOPPED, Reach.PASSAGE: Modifier.RESUMED}
        if self.trigger.reach not in wanted or Modifier.AMENDED in self.trigger.modifiers:
            return None
        previous = previous_sentence_start(self.context.text, self.start)
        earlier = self.context.triggers(wanted[self.trigger.reach], previous, self.start)
        return earlier[-1] if earlier else None

    def covers(self, start: int, end: int) -> bool:
        """Whether it covers a mention at `text[start:end]`."""
        if start >= self.start:
            return self.trigger.direction is not Direction.BACKWARD and start < self.last
        if self.trigger.direction is Direction.FORWARD:
            return False
        # A trigger inside a long mention bears on it only if it reaches back to its first word.
        reached = end - 1 if end <= self.start else start
        if self.first <= reached:
            return True
        antecedent = self.antecedent
        return bool(
            antecedent and antecedent.start > start - LONGEST and antecedent.covers(start, end)
        )


class Context:
    """The triggers of one text, which is in lower case and without accents."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._scopes: dict[Modifier, list[Scope]] = defaultdict(list)
        for numbers, start, end in trigger_phrases().find(text):
            for trigger in map(numbered_trigger, numbers):
                if scope := self._scope(trigger, start, end):
                    for modifier in trigger.modifiers:
                        self._scopes[modifier].append(scope)
                    break

    def has(self, modifier: Modifier) -> bool:
        return bool(self._scopes[modifier])

    def triggers(self, modifier: Modifier, start: int = 0, end: int | None = None) -> list[Scope]:
        """Those that begin within `text[start:end]`."""
        scopes = self._scopes[modifier]
        first = bisect_left(scopes, start, key=_start)
        return scopes[first : None if end is None else bisect_left(scopes, end, key=_start)]

    def covering(self, modifier: Modifier, start: int, end: int) -> list[Scope]:
        """The scopes that a mention lies in, with that of any trigger that opens the mention."""
        if not self._scopes[modifier]:
            return []
        near = self.triggers(modifier, start - LONGEST, end + LONGEST)
        return [scope for scope in near if scope.covers(start, end)]

    def covering_item(self, modifier: Modifier, start: int, end: int) -> list[Scope]:
        """The same for one of a list of conditions, which a remark on another does not reach."""
        scopes = self.covering(modifier, start, end)
        if modifier is not Modifier.NEGATED:
            return scopes
        return [scope for scope in scopes if start < scope.end or start < scope.last_in_list]

    def applies(self, modifier: Modifier, start: int, end: int) -> bool:
        """Whether the words round a mention modify it. Its own do not: "non-smoker"."""
        return any(
            not scope.start <= start < scope.end for scope in self.covering(modifier, start, end)
        )

    def any_applies(self, modifiers: Iterable[Modifier], start: int, end: int) -> bool:
        return any(self.applies(modifier, start, end) for modifier in modifiers)

    def latest(self, scopes: Iterable[Scope]) -> Scope | None:
        """The last of these stops and resumptions: by their years, or else as they are told."""
        told = sorted(scopes, key=_start)
        if not told:
            return None
        years = {scope: year[1] for scope in told if (year := _YEAR.match(self.text, scope.end))}
        if len(years) == len(told):
            return max(reversed(told), key=years.__getitem__)
        # "Resumed after he quit" tells the earlier event last.
        in_order = [
            scope
            for scope in told
            if not _AFTER.search(self.text, max(0, scope.start - _NEAR), scope.start)
        ]
        return (in_order or told)[-1]

    def _scope(self, trigger: Trigger, start: int, end: int) -> Scope | None:
        """None if the words round the trigger are not those that it needs."""
        text, near, lead_in = self.text, max(0, start - _NEAR), start
        if trigger.only_before and not trigger.only_before.match(text, end):
            return None
        if trigger.unless_before and trigger.unless_before.match(text, end):
            return None
        if trigger.only_after:
            if not (before := trigger.only_after.search(text, near, start)):
                return None
            lead_in = before.start() if trigger.reach is Reach.LIST else start
        if trigger.unless_after and trigger.unless_after.search(text, near, start):
            return None
        if trigger.only_said and not trigger.only_said.search(text, near, start):
            return None
        if trigger.only_with and not trigger.only_with.search(text, end, end + LONGEST):
            return None
        if not (_fits_later(text, trigger, end) and _fits_earlier(text, trigger, start)):
            return None
        return Scope(self, trigger, start, end, lead_in)


def _fits_later(text: str, trigger: Trigger, end: int) -> bool:
    if not (trigger.only_later or trigger.unless_later):
        return True
    last = sentence_end(text, end, end + LONGEST)
    if trigger.only_later and not trigger.only_later.search(text, end, last):
        return False
    return not (trigger.unless_later and trigger.unless_later.search(text, end, last))


def _fits_earlier(text: str, trigger: Trigger, start: int) -> bool:
    if not (trigger.unless_said or trigger.unless_told):
        return True
    first = sentence_start(text, start, max(0, start - LONGEST))
    if trigger.unless_told:
        previous = previous_sentence_start(text, start)
        if trigger.unless_told.search(text, previous, first):
            return False
    if telling := _TELLING.search(text, first, start):
        first = telling.end()
    return not (trigger.unless_said and trigger.unless_said.search(text, first, start))


def _start(scope: Scope) -> int:
    return scope.start


def without(text: str, *modifiers: Modifier) -> str:
    """The text, as it was written, with a semicolon for each stretch that the modifiers cover."""
    context, kept = Context(fold_in_place(text)), list(text)
    for modifier in modifiers:
        for scope in context.triggers(modifier):
            first, last = scope.extent
            kept[first:last] = ";".ljust(last - first)
    return "".join(kept)


def affirmed(text: str) -> str:
    """The text less whatever it denies, only supposes, or says of someone else."""
    return without(text, Modifier.NEGATED, *NO_FINDING)


@lru_cache(maxsize=256)
def speaks_of_others(names: tuple[str, ...]) -> bool:
    """Whether a field with these names, cues and options is about other people than the patient."""
    return mentions(" ; ".join(names), (*word_list("relative"), *word_list("other_people")))
