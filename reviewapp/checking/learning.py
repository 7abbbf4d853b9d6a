"""One study's model of risk: the starting weights, moved by what people have found in it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from analytics.risk import Array, Forecast, fit
from extraction.values.signs import Sign
from reviewapp.checking.weights import BASELINE, MEANINGS

# How far a study may be from the starting weights, as standard deviations of log odds.
OF_THE_STUDY, OF_A_SIGN, OF_A_FIELD, OF_ITS_ABSTENTIONS = 0.7, 0.5, 0.8, 0.5
# Someone who edits unasked may have gone through just one field. So all such edits together count
# for no more than this many errors.
MOST_UNASKED = 5


class Look(NamedTuple):
    """All that the model knows of a value."""

    column: int  # its field's place in the schema
    signs: int


class Lesson(NamedTuple):
    look: Look
    is_wrong: bool
    # False for an edit that nobody asked for, beside which the right values go unrecorded.
    was_asked: bool = True


class Model:
    def __init__(
        self, fields: int, lessons: Sequence[Lesson], unchecked: Mapping[Look, int]
    ) -> None:
        self._fields = fields
        start = np.array(
            [BASELINE, *(one.weight for one in MEANINGS.values()), *[0] * 2 * fields, 0]
        )
        spread = np.repeat(
            [OF_THE_STUDY, OF_A_SIGN, OF_A_FIELD, OF_ITS_ABSTENTIONS, 100],
            [1, len(MEANINGS), fields, fields, 1],
        )
        asked = Counter(lesson.look for lesson in lessons if lesson.was_asked)
        wrong = Counter(lesson.look for lesson in lessons if lesson.was_asked and lesson.is_wrong)
        rows = [(self._design(asked), _counts(wrong, asked), _counts(asked, asked))]
        unasked = Counter(one.look for one in lessons if one.is_wrong and not one.was_asked)
        if unasked and unchecked:
            rows.append(self._as_cases_and_controls(unasked, unchecked))
        self._fitted = fit(
            *map(np.concatenate, zip(*rows, strict=True)), start=start, spread=spread
        )

    def risks(self, looks: Collection[Look]) -> Array:
        return self._fitted.risks(self._design(looks))

    def forecast(self, counts: Mapping[Look, int]) -> Forecast:
        return self._fitted.forecast(self._design(counts), np.fromiter(counts.values(), np.int64))

    def _as_cases_and_controls(
        self, edited: Counter[Look], unchecked: Mapping[Look, int]
    ) -> tuple[Array, Array, Array]:
        """Unasked edits say where the errors are, and not how many there are.

        So they are set against the unchecked values, under an intercept of their own.
        """
        looks = sorted({*edited, *unchecked})
        design = self._design(looks)
        design[:, -1] = 1
        errors = min(MOST_UNASKED, edited.total() / 2)
        wrong, rest = _counts(edited, looks), _counts(unchecked, looks)
        wrong *= errors / wrong.sum()
        return design, wrong, wrong + rest

    def _design(self, looks: Collection[Look]) -> Array:
        columns, signs = np.array(list(looks), np.int64).reshape(-1, 2).T
        of_field = np.eye(self._fields)[columns]
        shown = signs[:, None] & np.array(list(MEANINGS), np.int64) > 0
        abstained = signs[:, None] & int(Sign.ABSTAINED) > 0
        ones = np.ones(len(looks))
        return np.column_stack([ones, shown, of_field, of_field * abstained, 0 * ones])


def _counts(counted: Mapping[Look, int], looks: Collection[Look]) -> Array:
    return np.array([counted.get(look, 0) for look in looks], float)
