"""The signs of every value that a dataset's runs give, as a matrix of cases by fields.

It takes seconds for millions of values, and no edit, check or verdict changes it. So it is kept.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from extraction.fields import Field
from extraction.resolve import pooling
from extraction.schema.lineage import counterparts
from extraction.values import Basis
from extraction.values.signs import NO_SIGNS, Sign
from reviewapp.checking.contents import FEWEST_TO_COMPARE, second_opinion, signs_of_contents
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.held import Held
from reviewapp.datasets.values import read_dataset
from reviewapp.runs.models import Run
from reviewapp.runs.values import Extracted, Joined, current_flags, current_values, read_values

T = TypeVar("T", Held, Extracted)
Numbers = NDArray[np.int64]
OTHER_ENGINES = 2
# By a flag's source. Any other is a rule's.
_FLAGS = {
    "evidence": Sign.UNSUPPORTED,
    "votes": Sign.SPLIT_VOTE,
    pooling.SOURCE: Sign.CONFLICTING,
}


@dataclass(frozen=True)
class Sheet:
    cases: Numbers  # primary keys, ascending
    keys: list[str]
    signs: NDArray[np.int32]
    # The primary key of the run that gives each value, or 0.
    runs: NDArray[np.int32]

    @cached_property
    def row_of(self) -> dict[int, int]:
        return {case: row for row, case in enumerate(self.cases.tolist())}

    @cached_property
    def column_of(self) -> dict[str, int]:
        return {key: column for column, key in enumerate(self.keys)}

    def rows_of(self, cases: Iterable[int]) -> Numbers:
        """-1 for a case that has come since."""
        wanted = np.fromiter(cases, np.int64)
        rows = np.searchsorted(self.cases, wanted)
        return np.where(np.append(self.cases, 0)[rows] == wanted, rows, -1)

    def mark(self, run: Run, key: str, rows: Numbers, signs: int) -> None:
        """Those of these values that the run gives."""
        column, rows = self.column_of[key], rows[rows >= 0]
        self.signs[rows[self.runs[rows, column] == run.pk], column] |= signs


class _Column(Generic[T]):
    """One field's values. Cases with the same value share one object, which is looked at once."""

    def __init__(self, sheet: Sheet, by_case: Mapping[int, T]) -> None:
        values, rows = list(by_case.values()), sheet.rows_of(by_case)
        identities = np.fromiter(map(id, values), np.int64)
        _, firsts, places = np.unique(identities, return_index=True, return_inverse=True)
        self.distinct: list[T] = [values[first] for first in firsts.tolist()]
        # For each of the sheet's cases, the place of its value among those, or -1.
        self.places = np.full(len(sheet.cases), -1, np.int32)
        self.places[rows[rows >= 0]] = places[rows >= 0]

    def spread(self, of_distinct: Iterable[int]) -> Numbers:
        return np.array([*of_distinct, 0], np.int64)[self.places]


@dataclass(frozen=True)
class _Inputs:
    state: Hashable
    dataset: Dataset = field(compare=False)
    engines: list[Run] = field(compare=False)


def sheet_of(dataset: Dataset) -> Sheet:
    """The caller may change its signs."""
    extracted, engines = replace(dataset, references=(), last_edit=0), _other_engines(dataset)
    beside = tuple(
        replace(extracted, runs=()).with_run(run, run.field_keys).state for run in engines
    )
    sheet = _sheet(_Inputs((extracted.state, beside), extracted, engines))
    return replace(sheet, signs=sheet.signs.copy())


def _other_engines(dataset: Dataset) -> list[Run]:
    """The latest run of each of the latest engines that give none of the dataset."""

    def engine(run: Run) -> tuple[str, str]:
        return run.source, run.name if run.source == Run.Source.IMPORT else run.model

    own = {engine(share.source) for share in dataset.runs}
    runs = dataset.study.runs.without_tryouts().without_abandoned().filter(has_fixed_cases=False)
    imported = dataset.study.runs.filter(source=Run.Source.IMPORT)
    latest: dict[tuple[str, str], Run] = {}
    for run in (runs | imported).select_related("schema_version", "rules"):
        if engine(run) not in own:
            latest.setdefault(engine(run), run)
    return list(latest.values())[:OTHER_ENGINES]


@lru_cache(maxsize=2)
def _sheet(inputs: _Inputs) -> Sheet:
    dataset, fields = inputs.dataset, inputs.dataset.schema.fields
    cases = np.sort(np.fromiter(dataset.study.cases.values_list("pk", flat=True), np.int64))
    blank = np.zeros((len(cases), len(fields)), np.int32)
    sheet = Sheet(cases, [field.key for field in fields], blank, blank.copy())
    values = read_dataset(dataset)
    columns = {field: _Column(sheet, values.pop(field.key, {})) for field in fields}
    for place, (field_, column) in enumerate(columns.items()):
        counts = np.bincount(column.places + 1, minlength=len(column.distinct) + 1)[1:]
        contents = [held.content for held in column.distinct]
        sheet.signs[:, place] = column.spread(signs_of_contents(field_, contents, counts.tolist()))
        # What a rule alone has filled in is put down to the run whose rules they are.
        sheet.runs[:, place] = column.spread(
            (held.run or dataset.runs[-1].source).pk for held in column.distinct
        )
    for run in {share.source for share in dataset.runs}:
        renamed = counterparts(run.schema_version.schema, dataset.schema)
        for key, signs, sharing in _stored_signs(run):
            if key in renamed:
                rows = sheet.rows_of(map(int, sharing.split(",")))
                sheet.mark(run, renamed[key].field.key, rows, signs)
    _drop_signs_of_silence(sheet)
    for engine in inputs.engines:
        _compare(sheet, columns, read_values(engine, dataset.schema, fields=_compared(fields)))
    return sheet


def _stored_signs(run: Run) -> Iterator[tuple[str, Sign, str]]:
    """Each with its field, and the cases that show it."""
    values = current_values(run).values_list("field", "signs", "basis")
    for key, stored, basis, sharing in values.annotate(sharing=Joined("run_case__case")):
        is_inferred = basis in (Basis.INFERRED, Basis.COMPUTED)
        if signs := Sign(stored or 0) | (Sign.INFERRED if is_inferred else NO_SIGNS):
            yield key, signs, sharing
    # Of a model's value, a flag from the patterns is their second opinion.
    meanings = _FLAGS | ({"patterns": Sign.CONTRADICTED} if run.plan else {})
    flags = current_flags(run).order_by().values_list("value__field", "source")
    for key, source, sharing in flags.annotate(sharing=Joined("value__run_case__case")):
        yield key, meanings.get(source, Sign.FLAGGED), sharing


def _drop_signs_of_silence(sheet: Sheet) -> None:
    """Where the engine abstained, and a rule then gave a value."""
    silence = int(Sign.UNMENTIONED | Sign.BESIDE_A_CUE)
    filled = (sheet.signs & silence > 0) & (sheet.signs & int(Sign.ABSTAINED) == 0)
    sheet.signs[filled] = sheet.signs[filled] & ~silence | int(Sign.INFERRED)


def _compared(fields: Collection[Field]) -> list[str]:
    """Two engines seldom word free text alike, and that is no disagreement."""
    return [field.key for field in fields if not field.is_free_text]


def _compare(
    sheet: Sheet,
    columns: Mapping[Field, _Column[Held]],
    theirs: Mapping[str, Mapping[int, Extracted]],
) -> None:
    for place, (field_, own) in enumerate(columns.items()):
        other = _Column(sheet, theirs.get(field_.key, {}))
        both = (own.places >= 0) & (other.places >= 0)
        width = len(other.distinct)
        pairs, places = np.unique(
            own.places[both].astype(np.int64) * width + other.places[both], return_inverse=True
        )
        opinions = [
            second_opinion(own.distinct[mine].content, other.distinct[its].content)
            for mine, its in (divmod(pair, width) for pair in pairs.tolist())
        ]
        signs = np.array(opinions, np.int32)[places]
        against, with_ = (np.sum(signs == sign) for sign in (Sign.CONTRADICTED, Sign.SECONDED))
        # One that differs more often than not singles out nothing, and would flood the queue.
        if against < FEWEST_TO_COMPARE or against <= with_:
            sheet.signs[both, place] |= signs
