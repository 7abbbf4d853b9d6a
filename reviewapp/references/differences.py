"""What changed between two versions of a set."""

from dataclasses import dataclass
from functools import cached_property

from reviewapp.references.models import Answer, Reference
from reviewapp.references.versions import CONTENT
from reviewapp.studies.differences import Piece, difference


@dataclass(frozen=True)
class Difference:
    """An answer that was added has no `before`, and one that was removed no `after`."""

    before: Answer | None
    after: Answer | None

    @property
    def either(self) -> Answer:
        return next(filter(None, (self.after, self.before)))

    @cached_property
    def pieces(self) -> list[Piece]:
        """Word by word, if one free text became another."""
        before, after = (
            answer.value if answer and "value" in answer.salts else ""
            for answer in (self.before, self.after)
        )
        return difference(before, after) if before and after and before != after else []


def differences(older: Reference, newer: Reference) -> list[Difference]:
    before, after = _by_item(older), _by_item(newer)
    return [
        Difference(before.get(item), after.get(item))
        for item in sorted(before | after)
        if _content(before.get(item)) != _content(after.get(item))
    ]


def _by_item(reference: Reference) -> dict[tuple[str, str], Answer]:
    answers = reference.answers.select_related("case")
    return {(answer.case.identifier, answer.field): answer for answer in answers}


def _content(answer: Answer | None) -> list[object]:
    return [getattr(answer, column) for column in CONTENT] if answer else []
