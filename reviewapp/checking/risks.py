"""Each value's risk of being wrong. It is worked out when it is asked for, so is never stale."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytics.risk import Forecast
from extraction.values import State
from extraction.values.signs import Sign
from reviewapp.bulk import batches
from reviewapp.checking.contents import signs_of_content
from reviewapp.checking.findings import Finding, Place, findings_of
from reviewapp.checking.learning import Lesson, Look, Model
from reviewapp.checking.models import Check
from reviewapp.checking.sheet import Sheet, sheet_of
from reviewapp.datasets.changes import Marker, redefined_since
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.held import Held, Origin
from reviewapp.datasets.models import Edit
from reviewapp.datasets.snapshots import CASES_AT_ONCE
from reviewapp.datasets.values import read_dataset
from reviewapp.references.models import Answer
from reviewapp.runs.changed import outdated_cases

PLACES = 4


class Risky(NamedTuple):
    case: int
    key: str
    risk: float
    signs: int


class FieldRisk(NamedTuple):
    key: str
    unchecked: int
    errors: float  # that are expected to remain
    checked: int
    found_wrong: int


@dataclass(frozen=True)
class Risks:
    sheet: Sheet
    # By case and field, as in the sheet. NaN where there is no value.
    matrix: NDArray[np.float32]
    # False where people have found the value right or wrong, and where there is none.
    is_estimated: NDArray[np.bool_]
    model: Model
    lessons: list[Lesson]
    # Wrong values whose right answer a closed round has, and the dataset has not yet taken.
    answered: set[Place]

    def of_case(self, case: int) -> dict[str, float]:
        if (row := self.sheet.row_of.get(case)) is None:
            return {}
        risks = self.matrix[row].astype(float).round(PLACES).tolist()
        return {key: risk for key, risk in zip(self.sheet.keys, risks, strict=True) if risk >= 0}

    def riskiest(self, keys: list[str] | None = None) -> Iterator[Risky]:
        """Of the values with any risk. Equals are in the order of their cases."""
        wanted = np.isin(self.sheet.keys, keys or self.sheet.keys)
        rows, columns = np.nonzero((self.matrix > 0) & wanted)
        for place in np.argsort(-self.matrix[rows, columns], kind="stable"):
            cell = rows[place], columns[place]
            case, key = int(self.sheet.cases[cell[0]]), self.sheet.keys[cell[1]]
            yield Risky(case, key, float(self.matrix[cell]), int(self.sheet.signs[cell]))

    def remaining(self) -> Forecast:
        """With those that a panel rejected and nobody has put right."""
        known = int(self.matrix[~self.is_estimated & (self.matrix == 1)].size)
        estimated = self.model.forecast(_tally(self.sheet, self.is_estimated))
        return Forecast(estimated.expected + known, estimated.low + known, estimated.high + known)

    def by_field(self) -> Iterator[FieldRisk]:
        errors = np.nansum(self.matrix, axis=0, dtype=float)
        checked, wrong = np.zeros((2, len(self.sheet.keys)), int)
        for lesson in self.lessons:
            if lesson.was_asked:
                checked[lesson.look.column] += 1
                wrong[lesson.look.column] += lesson.is_wrong
        for place, key in enumerate(self.sheet.keys):
            if not np.isnan(self.matrix[:, place]).all():
                unchecked = int(self.is_estimated[:, place].sum())
                yield FieldRisk(
                    key, unchecked, float(errors[place]), int(checked[place]), int(wrong[place])
                )


def assess(dataset: Dataset) -> Risks:
    sheet = sheet_of(dataset)
    _mark_changes(dataset, sheet)
    is_estimated = sheet.runs > 0
    matrix = np.full(sheet.signs.shape, np.nan, np.float32)
    findings, lessons, answered = findings_of(dataset), [], set()
    asked_for = set(Check.objects.filter(edit__study=dataset.study).values_list("edit", flat=True))
    for (case, key), held, has_lapsed in _touched(dataset, findings):
        if case not in sheet.row_of:
            continue
        cell, finding = (sheet.row_of[case], sheet.column_of[key]), findings.get((case, key))
        look = Look(cell[1], int(sheet.signs[cell]))
        is_given = held.origin.is_settled and not has_lapsed
        if lesson := _lesson(look, held, finding, is_given, asked_for):
            lessons.append(lesson)
        is_wrong = False if is_given else finding and finding.calls_wrong(held.content)
        is_estimated[cell] = is_wrong is None
        if is_wrong and finding and finding.is_right:
            answered.add((case, key))
        if is_wrong is not None:
            matrix[cell] = is_wrong
        elif not (held.extracted and held.content == held.extracted.content):
            own = signs_of_content(dataset.schema.by_key[key], held.content)
            sheet.signs[cell] = own | (Sign.CHANGED if has_lapsed else Sign.INFERRED)
        elif has_lapsed:
            sheet.signs[cell] |= int(Sign.CHANGED)
    model = Model(len(sheet.keys), lessons, _tally(sheet, is_estimated))
    for column in range(len(sheet.keys)):
        rows = is_estimated[:, column]
        distinct, places = np.unique(sheet.signs[rows, column], return_inverse=True)
        risks = model.risks([Look(column, signs) for signs in distinct.tolist()])
        # Only a person's word makes it 0 or 1.
        matrix[rows, column] = risks.clip(10**-PLACES, 1 - 10**-PLACES)[places]
    return Risks(sheet, matrix, is_estimated, model, lessons, answered)


def _mark_changes(dataset: Dataset, sheet: Sheet) -> None:
    for run in {share.source for share in dataset.runs}:
        changed, everyone = sheet.rows_of(outdated_cases(run)), np.arange(len(sheet.cases))
        redefined = {field.key for field in redefined_since(run.schema_version, dataset)}
        for key in sheet.keys:
            sheet.mark(run, key, everyone if key in redefined else changed, Sign.CHANGED)


def _touched(
    dataset: Dataset, findings: Mapping[Place, Finding]
) -> Iterator[tuple[Place, Held, bool]]:
    """The values that are not just their run's, each with whether its giver's word has lapsed."""
    answers = Answer.objects.filter(reference__in=[share.source for share in dataset.references])
    cases = {case for case, _ in findings}
    for given in (answers, dataset.edits):
        cases.update(given.order_by().values_list("case", flat=True).distinct())
    for some in batches(sorted(cases), CASES_AT_ONCE):
        marks_of = Marker(dataset, some)
        for key, by_case in read_dataset(dataset, cases=some).items():
            for case, held in by_case.items():
                if held.giver is not held.run or held.ruling or (case, key) in findings:
                    yield (case, key), held, bool(marks_of(case, key, held))


def _lesson(
    look: Look, held: Held, finding: Finding | None, is_given: bool, asked_for: set[int]
) -> Lesson | None:
    """Whether the run's own value was wrong, if that is known."""
    if held.extracted is None:
        return None
    extracted = held.extracted.content
    if is_given and isinstance(held.giver, Edit):
        was_asked = finding is not None or held.giver.pk in asked_for
        return Lesson(look, not held.content.matches(extracted), was_asked)
    if finding and (is_wrong := finding.calls_wrong(extracted)) is not None:
        return Lesson(look, is_wrong)
    # A registry has no Not inferred, so it would teach that every abstention is wrong.
    if is_given and (held.origin is Origin.REVIEWED or extracted.state is State.FOUND):
        return Lesson(look, not held.content.matches(extracted, in_part=True))
    return None


def _tally(sheet: Sheet, among: NDArray[np.bool_]) -> dict[Look, int]:
    return {
        Look(column, signs): count
        for column in range(len(sheet.keys))
        for distinct, counts in [
            np.unique(sheet.signs[among[:, column], column], return_counts=True)
        ]
        for signs, count in zip(distinct.tolist(), counts.tolist(), strict=True)
    }
