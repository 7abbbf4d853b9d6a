"""Each value's risk of being wrong. It is worked out when it is asked for, so is never stale."""

import tempfile
import weakref
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytics.risk import Forecast
from extraction.values import State
from extraction.values.signs import Sign
from reviewapp.bulk import batches, waiting_on_disk
from reviewapp.checking.contents import signs_of_content
from reviewapp.checking.findings import Finding, Place, findings_of
from reviewapp.checking.learning import Lesson, Look, Model
from reviewapp.checking.models import Check
from reviewapp.checking.sheet import Sheet, sheet_of, sheets_of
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

    def riskiest(self, keys: list[str] | None = None) -> Iterator[Risky]:
        """Of the values with any risk. Equals are in the order of their cases."""
        wanted = np.isin(self.sheet.keys, keys or self.sheet.keys)
        rows, columns = np.nonzero((self.matrix > 0) & wanted)
        for place in np.argsort(-self.matrix[rows, columns], kind="stable"):
            cell = rows[place], columns[place]
            case, key = int(self.sheet.cases[cell[0]]), self.sheet.keys[cell[1]]
            yield Risky(case, key, float(self.matrix[cell]), int(self.sheet.signs[cell]))

    @cached_property
    def known_errors(self) -> int:
        """Those that a panel rejected and nobody has put right."""
        return int(self.matrix[~self.is_estimated & (self.matrix == 1)].size)

    def remaining(self) -> Forecast:
        known = self.known_errors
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


class RisksOnDisk:
    """Those that `assess` gives, for an export. Few cases are in memory at once."""

    def __init__(self, dataset: Dataset) -> None:
        self._keys, self._cases = [field.key for field in dataset.schema.fields], array("q")
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        people = _People(dataset)
        with waiting_on_disk(map(people.lay_over, sheets_of(dataset))) as parts:
            model = people.model()
            for part in parts:
                self._file.write(_estimated(part, model).astype(float).round(PLACES).tobytes())
                self._cases.extend(part.sheet.cases.tolist())

    def of_case(self, case: int) -> dict[str, float]:
        row, risks = bisect_left(self._cases, case), array("d")
        if case not in self._cases[row : row + 1]:
            return {}
        self._file.seek(row * len(self._keys) * risks.itemsize)
        risks.fromfile(self._file, len(self._keys))
        return {key: risk for key, risk in zip(self._keys, risks, strict=True) if risk >= 0}


def assess(dataset: Dataset) -> Risks:
    people = _People(dataset)
    known, model = people.lay_over(sheet_of(dataset)), people.model()
    matrix = _estimated(known, model)
    return Risks(known.sheet, matrix, known.is_estimated, model, people.lessons, people.answered)


class _Known(NamedTuple):
    """As in `Risks`, before anything is estimated."""

    sheet: Sheet
    matrix: NDArray[np.float32]
    is_estimated: NDArray[np.bool_]


class _People:
    """What they have found or changed. It learns from each sheet that it is laid over."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._findings = dataset, findings_of(dataset)
        checks = Check.objects.filter(edit__study=dataset.study)
        self._asked_for = set(checks.values_list("edit", flat=True))
        self._outdated = {share.source: outdated_cases(share.source) for share in dataset.runs}
        answers = Answer.objects.filter(reference__in=[one.source for one in dataset.references])
        cases = {case for case, _ in self._findings}
        for given in (answers, dataset.edits):
            cases.update(given.order_by().values_list("case", flat=True).distinct())
        self._cases = np.array(sorted(cases), np.int64)
        self._unchecked: Counter[Look] = Counter()
        self.lessons: list[Lesson] = []
        self.answered: set[Place] = set()

    def lay_over(self, sheet: Sheet) -> _Known:
        self._mark_changes(sheet)
        known = _Known(sheet, np.full(sheet.signs.shape, np.nan, np.float32), sheet.runs > 0)
        for place, held, has_lapsed in self._touched(sheet):
            self._lay(known, place, held, has_lapsed)
        self._unchecked.update(_tally(sheet, known.is_estimated))
        return known

    def model(self) -> Model:
        return Model(len(self._dataset.schema.fields), self.lessons, self._unchecked)

    def _mark_changes(self, sheet: Sheet) -> None:
        for run, outdated in self._outdated.items():
            changed, everyone = sheet.rows_of(outdated), np.arange(len(sheet.cases))
            redefined = {field.key for field in redefined_since(run.schema_version, self._dataset)}
            for key in sheet.keys:
                sheet.mark(run, key, everyone if key in redefined else changed, Sign.CHANGED)

    def _touched(self, sheet: Sheet) -> Iterator[tuple[Place, Held, bool]]:
        """Each value that is not just its run's, with whether its giver's word has lapsed."""
        for some in batches(np.intersect1d(self._cases, sheet.cases).tolist(), CASES_AT_ONCE):
            marks_of = Marker(self._dataset, some)
            for key, by_case in read_dataset(self._dataset, cases=some).items():
                for case, held in by_case.items():
                    if held.giver is not held.run or held.ruling or (case, key) in self._findings:
                        yield (case, key), held, bool(marks_of(case, key, held))

    def _lay(self, known: _Known, place: Place, held: Held, has_lapsed: bool) -> None:
        (case, key), sheet, finding = place, known.sheet, self._findings.get(place)
        cell = sheet.row_of[case], sheet.column_of[key]
        look = Look(cell[1], int(sheet.signs[cell]))
        is_given = held.origin.is_settled and not has_lapsed
        if lesson := _lesson(look, held, finding, is_given, self._asked_for):
            self.lessons.append(lesson)
        is_wrong = False if is_given else finding and finding.calls_wrong(held.content)
        known.is_estimated[cell] = is_wrong is None
        if is_wrong and finding and finding.is_right:
            self.answered.add(place)
        if is_wrong is not None:
            known.matrix[cell] = is_wrong
        elif not (held.extracted and held.content == held.extracted.content):
            own = signs_of_content(self._dataset.schema.by_key[key], held.content)
            sheet.signs[cell] = own | (Sign.CHANGED if has_lapsed else Sign.INFERRED)
        elif has_lapsed:
            sheet.signs[cell] |= int(Sign.CHANGED)


def _estimated(known: _Known, model: Model) -> NDArray[np.float32]:
    """Its matrix, filled in."""
    for column in range(len(known.sheet.keys)):
        rows = known.is_estimated[:, column]
        distinct, places = np.unique(known.sheet.signs[rows, column], return_inverse=True)
        risks = model.risks([Look(column, signs) for signs in distinct.tolist()])
        # Only a person's word makes it 0 or 1.
        known.matrix[rows, column] = risks.clip(10**-PLACES, 1 - 10**-PLACES)[places]
    return known.matrix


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
