"""A value for each of very many cases, held as a small number that stands for it."""

import hashlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Never, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from reviewapp.studies.models import Case

T = TypeVar("T", covariant=True)
U = TypeVar("U")
H = TypeVar("H", bound=Hashable)
Keys = NDArray[np.int64]  # of cases
Codes = NDArray[np.integer[Any]]
Cases = Sequence[int] | Keys

_in_use: "WeakValueDictionary[bytes, Keys]" = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class Coded(Mapping[int, T]):
    """By the case's primary key. Whatever is done to a value is done once for all who have it."""

    cases: Keys  # ascending
    codes: Codes
    legend: Sequence[T]

    def __getitem__(self, case: int) -> T:
        at = self.cases.searchsorted(case)
        if at == len(self.cases) or self.cases[at] != case:
            raise KeyError(case)
        return self.legend[int(self.codes[at])]

    def __iter__(self) -> Iterator[int]:
        return map(int, self.cases)

    def __len__(self) -> int:
        return len(self.cases)

    def map(self, change: Callable[[T], H]) -> "Coded[H]":
        return _compact(self.cases, self.codes, map(change, self.legend))

    def only(self, kind: type[U]) -> "Coded[U]":
        wanted = np.array([isinstance(value, kind) for value in self.legend], bool)
        are_kept = wanted[self.codes]
        codes = (wanted.cumsum() - 1)[self.codes[are_kept]]
        legend = [value for value in self.legend if isinstance(value, kind)]
        return _compact(_shared(self.cases[are_kept]), codes, legend)

    def without(self, cases: Keys) -> "Coded[T]":
        are_kept = ~np.isin(self.cases, cases)
        return Coded(self.cases[are_kept], self.codes[are_kept], self.legend)

    def codes_of(self, cases: Cases) -> Codes:
        """A case that has no value gets the code after the last."""
        keys, lacking = np.asarray(cases, np.int64), len(self.legend)
        if np.array_equal(keys, self.cases):
            return self.codes
        if not len(self.cases):
            return np.full(len(keys), lacking)
        at = self.cases.searchsorted(keys).clip(max=len(self.cases) - 1)
        return np.where(self.cases[at] == keys, self.codes[at].astype(np.int64), lacking)

    def values_of(self, cases: Cases, lacking: U) -> Iterator[T | U]:
        legend: list[T | U] = [*self.legend, lacking]
        return map(legend.__getitem__, self.codes_of(cases).tolist())

    def tally(self, cases: Cases, lacking: U) -> Counter[T | U]:
        tally: Counter[T | U] = Counter()
        legend: list[T | U] = [*self.legend, lacking]
        for value, count in zip(legend, np.bincount(self.codes_of(cases)).tolist(), strict=False):
            if count:
                tally[value] += count
        return tally

    @property
    def counts(self) -> Counter[T]:
        counts = np.bincount(self.codes).tolist()
        return +Counter(dict(zip(self.legend, counts, strict=False)))


def keys_of(cases: QuerySet[Case]) -> Keys:
    return np.fromiter(cases.values_list("pk", flat=True).iterator(), np.int64)


def coded(by_case: Mapping[int, U], change: Callable[[U], H]) -> Coded[H]:
    """Cases that have the same value often share one object, which is changed and hashed once."""
    identities = list(map(id, by_case.values()))
    distinct = dict(zip(identities, by_case.values(), strict=True))
    code_of = {identity: code for code, identity in enumerate(distinct)}
    codes = np.fromiter(map(code_of.__getitem__, identities), np.int64)
    cases = np.fromiter(by_case, np.int64)
    order = cases.argsort()
    return _compact(_shared(cases[order]), codes[order], map(change, distinct.values()))


def joined(parts: Sequence[Coded[H]]) -> Coded[H]:
    """No two may have the same case."""
    if not parts:
        return NOTHING
    starts = np.cumsum([0, *(len(part.legend) for part in parts)])
    codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
    cases = np.concatenate([part.cases for part in parts])
    order = cases.argsort(kind="stable")  # which is quick where they are nearly in order
    legend = (value for part in parts for value in part.legend)
    return _compact(_shared(cases[order]), codes[order], legend)


def overlaid(under: Coded[H], over: Coded[H]) -> Coded[H]:
    return joined([under.without(over.cases), over]) if over else under


def paired(one: Coded[U], other: Coded[U], combine: Callable[[U, U], H]) -> Coded[H]:
    """Of the cases that are in both."""
    cases, own, its = np.intersect1d(one.cases, other.cases, True, return_indices=True)
    width = len(other.legend)
    both = one.codes[own].astype(np.int64) * width + other.codes[its]
    pairs, codes = np.unique(both, return_inverse=True)
    legend = (combine(one.legend[n // width], other.legend[n % width]) for n in pairs.tolist())
    return _compact(_shared(cases), codes, legend)


def _compact(cases: Keys, codes: Codes, legend: Iterable[U]) -> Coded[U]:
    """Equal values get one code, in as few bytes as will do."""
    code_of: dict[U, int] = {}
    new = [code_of.setdefault(value, len(code_of)) for value in legend]
    return Coded(cases, np.array(new, np.min_scalar_type(len(code_of)))[codes], list(code_of))


def _shared(cases: Keys) -> Keys:
    """Most columns have the same cases, which take eight times the room of their codes."""
    return _in_use.setdefault(hashlib.sha256(cases.data).digest(), cases)


NOTHING: "Coded[Never]" = Coded(np.empty(0, np.int64), np.empty(0, np.uint8), ())
