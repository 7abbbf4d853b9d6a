"""The signs of every value that a dataset's runs give, as a matrix of cases by fields.

It takes seconds for millions of values, and no edit, check or verdict changes it. So it is kept.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extraction.fields import Field
from extraction.resolve import pooling
from extraction.schema.lineage import counterparts
from extraction.values import Basis, Content
from extraction.values.signs import NO_SIGNS, Sign
from reviewapp.bulk import among, waiting_on_disk
from reviewapp.checking.contents import FEWEST_TO_COMPARE, Usual, second_opinion
from reviewapp.datasets.coded import Coded, coded, keys_of, paired
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.snapshots import CASES_AT_ONCE
from reviewapp.datasets.values import read_dataset
from reviewapp.runs.models import Run
from reviewapp.runs.values import Joined, current_flags, current_values, read_values
from reviewapp.steps import in_steps

Numbers = NDArray[np.int64]
OTHER_ENGINES = 2
# By a flag's source. Any other is a rule's.
_FLAGS = {
    "evidence": Sign.UNSUPPORTED,
    "reply": NO_SIGNS,  # it was asked for again without details, which casts no doubt on a value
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

    def column(self, numbers: Coded[int]) -> NDArray[np.int32]:
        """With 0 for a case that has none."""
        return np.array([*numbers.legend, 0], np.int32).take(numbers.codes_of(self.cases))

    def mark(self, run: Run, key: str, rows: Numbers, signs: int) -> None:
        """Those of these values that the run gives."""
        column, rows = self.column_of[key], rows[rows >= 0]
        self.signs[rows[self.runs[rows, column] == run.pk], column] |= signs


class _Draft(NamedTuple):
    """Some cases' sheet, without the signs that only all the cases together can give."""

    sheet: Sheet
    contents: list[Coded[Content]]  # by field
    opinions: NDArray[np.int32]  # by other engine, case and field


class _Norms:
    """What all the drafts say together."""

    def __init__(self, fields: Collection[Field], engines: int) -> None:
        self._usual = [Usual(field) for field in fields]
        self._against, self._with = np.zeros((2, engines, len(fields)), np.int64)

    def count(self, draft: _Draft) -> _Draft:
        for usual, contents in zip(self._usual, draft.contents, strict=True):
            usual.count(contents.counts)
        self._against += np.sum(draft.opinions == Sign.CONTRADICTED, axis=1)
        self._with += np.sum(draft.opinions == Sign.SECONDED, axis=1)
        return draft

    def finish(self, draft: _Draft) -> Sheet:
        sheet = draft.sheet
        for place, (usual, contents) in enumerate(zip(self._usual, draft.contents, strict=True)):
            sheet.signs[:, place] |= sheet.column(contents.map(usual.signs_of))
        _drop_signs_of_silence(sheet)
        # One that differs more often than not singles out nothing, and would flood the queue.
        are_heard = (self._against < FEWEST_TO_COMPARE) | (self._against <= self._with)
        for opinions, in_fields in zip(draft.opinions, are_heard, strict=True):
            sheet.signs[:, in_fields] |= opinions[:, in_fields]
        return sheet


@dataclass(frozen=True)
class _Inputs:
    state: Hashable
    dataset: Dataset = field(compare=False)
    engines: list[Run] = field(compare=False)


def sheet_of(dataset: Dataset) -> Sheet:
    """The caller may change its signs."""
    extracted, engines = _as_extracted(dataset), _other_engines(dataset)
    beside = tuple(
        replace(extracted, runs=()).with_run(run, run.field_keys).state for run in engines
    )
    sheet = _sheet(_Inputs((extracted.state, beside), extracted, engines))
    return replace(sheet, signs=sheet.signs.copy())


def sheets_of(dataset: Dataset) -> Iterator[Sheet]:
    """`sheet_of` in parts, of which only one is in memory at a time."""
    return _sheets(_as_extracted(dataset), _other_engines(dataset))


def _as_extracted(dataset: Dataset) -> Dataset:
    return replace(dataset, references=(), last_edit=0)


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
    parts = list(_sheets(inputs.dataset, inputs.engines))
    return Sheet(
        np.concatenate([part.cases for part in parts]),
        parts[0].keys,
        np.concatenate([part.signs for part in parts]),
        np.concatenate([part.runs for part in parts]),
    )


def _sheets(dataset: Dataset, engines: list[Run]) -> Iterator[Sheet]:
    """At least one, by ascending case."""
    cases = keys_of(dataset.study.cases.order_by("pk"))
    norms = _Norms(dataset.schema.fields, len(engines))
    starts = in_steps("Reading the values", range(0, len(cases) or 1, CASES_AT_ONCE))
    drafts = (_draft(dataset, engines, cases[start : start + CASES_AT_ONCE]) for start in starts)
    with waiting_on_disk(map(norms.count, drafts)) as counted:
        yield from map(norms.finish, counted)


def _draft(dataset: Dataset, engines: list[Run], cases: Numbers) -> _Draft:
    schema, listed = dataset.schema, cases.tolist()
    blank = np.zeros((len(cases), len(schema.fields)), np.int32)
    sheet = Sheet(cases, [field.key for field in schema.fields], blank, blank.copy())
    values, contents = read_dataset(dataset, cases=listed), []
    for place, key in enumerate(sheet.keys):
        # What a rule alone has filled in is put down to the run whose rules they are.
        given = coded(values[key], lambda held: (held.content, held.run or dataset.runs[-1].source))
        contents.append(given.map(itemgetter(0)))
        sheet.runs[:, place] = sheet.column(given.map(lambda pair: pair[1].pk))
    for run in {share.source for share in dataset.runs}:
        renamed = counterparts(run.schema_version.schema, schema)
        for key, signs, sharing in _stored_signs(run, listed):
            if key in renamed:
                rows = sheet.rows_of(map(int, sharing.split(",")))
                sheet.mark(run, renamed[key].field.key, rows, signs)
    opinions = np.zeros((len(engines), *blank.shape), np.int32)
    for engine, its_opinions in zip(engines, opinions, strict=True):
        theirs = read_values(engine, schema, fields=_compared(schema.fields), cases=listed)
        for key, by_case in theirs.items():
            place, other = sheet.column_of[key], coded(by_case, attrgetter("content"))
            its_opinions[:, place] = sheet.column(paired(contents[place], other, second_opinion))
    return _Draft(sheet, contents, opinions)


def _stored_signs(run: Run, cases: list[int]) -> Iterator[tuple[str, Sign, str]]:
    """Each with its field, and the cases that show it."""
    values = current_values(run).filter(among("run_case__case", cases))
    groups = values.values_list("field", "signs", "basis")
    for key, stored, basis, sharing in groups.annotate(sharing=Joined("run_case__case")):
        is_inferred = basis in (Basis.INFERRED, Basis.COMPUTED)
        if signs := Sign(stored or 0) | (Sign.INFERRED if is_inferred else NO_SIGNS):
            yield key, signs, sharing
    # Of a model's value, a flag from the patterns is their second opinion.
    meanings = _FLAGS | ({"patterns": Sign.CONTRADICTED} if run.plan else {})
    raised = current_flags(run).filter(among("value__run_case__case", cases))
    flags = raised.order_by().values_list("value__field", "source")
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
