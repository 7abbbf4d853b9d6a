"""What a model has said of one case, so that it is never asked the same thing twice.

An answer belongs to a field and a passage: a whole case, a report, or any of their sentences that
are read together. It holds wherever those words turn up again, however they are split to fit.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pydantic

from extraction.llm.passages import Passage, render
from extraction.llm.plan import Plan, fingerprint
from extraction.llm.replies import Answer
from extraction.schema import Schema


@dataclass(frozen=True, slots=True)
class Said:
    """One call's answer, about `passage[start:stop]`. It cites by the whole passage's numbers."""

    answer: Answer
    start: int = 0
    stop: int | None = None
    is_second_look: bool = False
    failure: str = ""


# As JSON: by the fingerprint of a passage and how it was asked, then by that of a field.
Notes = dict[str, dict[str, Any]]
_STORED = pydantic.TypeAdapter(list[Said])


class Memory:
    """Each of the `earlier` notes comes with a number that says where it is from. The last wins."""

    def __init__(self, earlier: Iterable[tuple[int, Notes]] = ()) -> None:
        self._earlier = list(earlier)[::-1]
        self.new: Notes = {}
        # By field key, where its recalled answers were from.
        self.origins: dict[str, set[int]] = {}

    def recall(
        self, plan: Plan, schema: Schema, keys: Sequence[str], passage: Passage
    ) -> dict[str, list[Said]]:
        if not self._earlier:
            return {}
        reading = _reading(plan, passage)
        found = {}
        for key in keys:
            for origin, notes in self._earlier:
                if stored := notes.get(reading, {}).get(plan.definitions.get(key, "")):
                    found[key] = origin, _STORED.validate_python(stored)
                    break
        recalled = {}
        for key, (origin, said) in found.items():
            # A cue may have been added since, after which the field cannot be left out.
            left_out = (passage[one.start : one.stop] for one in said if one.answer.is_left_out)
            if all(plan.may_leave_out(schema, [key], part) for part in left_out):
                recalled[key] = said
                self.origins.setdefault(key, set()).add(origin)
        return recalled

    def keep(self, plan: Plan, passage: Passage, answers: dict[str, list[Said]]) -> None:
        if answers and plan.definitions:
            notes = self.new.setdefault(_reading(plan, passage), {})
            for key, said in answers.items():
                stored = _STORED.dump_python(said, mode="json", exclude_defaults=True)
                notes[plan.definitions[key]] = stored


def _reading(plan: Plan, passage: Passage) -> str:
    # An older report that arrives later moves this one down the case, and changes nothing in it.
    first = passage[0].span.report
    moved = [
        replace(sentence, span=replace(sentence.span, report=sentence.span.report - first))
        for sentence in passage
    ]
    return fingerprint(plan.manner, render(moved))
