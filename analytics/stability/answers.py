"""Many runs' answers to the same cases, as numbers.

`codes[run, case]` is a place in a field's `categories`, or MISSING where the value failed. Not
inferred is a category like any other. A *grid* has a row for each run, in the same order, with its
`model`, `variant` and `temperature`; runs that are alike in all three are repeats.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analytics.coefficients import Counts, cohen_terms, fleiss_of, fleiss_terms
from analytics.estimation.arrays import Floats
from analytics.estimation.resampling import times_drawn

Codes = NDArray[np.int32]
Marks = NDArray[np.bool_]
MISSING, SILENT = -1, 0  # the first category is Not inferred
AXES = ["model", "variant", "temperature"]
RESAMPLES = 1000


@dataclass(frozen=True)
class Truth:
    known: Marks  # by case
    positive: Marks  # by case
    right: Marks  # by case and category


@dataclass(frozen=True)
class Answers:
    field: str
    codes: Codes
    categories: Sequence[str]
    positive: Marks  # by category: a flag's yes, or of any other field every value
    is_flag: bool = False
    is_choice: bool = False
    tags: Sequence[frozenset[str]] = ()  # by category, where an answer is a set
    truth: Truth | None = None

    def of(self, runs: Any) -> Self:
        return replace(self, codes=self.codes[np.asarray(runs)])

    def counts(self) -> Counts:
        """By case and category."""
        cases, size = self.codes.shape[1], len(self.categories)
        cells = (self.codes + size * np.arange(cases))[self.codes != MISSING]
        return np.bincount(cells, minlength=cases * size).reshape(cases, size)

    def kappa(self) -> float:
        """Fleiss', with the runs as raters."""
        return float(fleiss_of(self.kappa_terms().sum(axis=0)))

    def kappa_terms(self) -> Floats:
        """A lone answer adds to chance but not to agreement, and could take kappa below -1."""
        counts = self.counts()
        return np.asarray(fleiss_terms(counts) * (counts.sum(axis=1, keepdims=True) >= 2))

    def pair_terms(self, one: int, other: int) -> Floats:
        return cohen_terms(self.codes[one], self.codes[other], len(self.categories))

    def majority(self) -> Codes:
        """By case. Of answers that tie, the earliest run's wins, so no category is favoured."""
        cases = np.arange(self.codes.shape[1])
        support = np.where(self.codes == MISSING, 0, self.counts()[cases, self.codes])
        return np.asarray(self.codes[support.argmax(axis=0), cases])

    def voted(self, groups: Sequence[Any]) -> Self:
        """With one run for each group of runs: its majority."""
        return replace(self, codes=np.array([self.of(runs).majority() for runs in groups]))

    def positives(self) -> Marks:
        return np.asarray(self.positive[self.codes] & (self.codes != MISSING))

    def collapsed(self) -> Self:
        """Positive against everything else."""
        codes = np.where(self.codes == MISSING, MISSING, self.positives()).astype(np.int32)
        return replace(self, codes=codes, categories=("", "positive"), positive=np.arange(2) > 0)

    def mean_f1(self) -> float:
        """Of the positive answers, averaged over the runs. A failed value gives none."""
        if self.truth is None:
            return np.nan
        given = self.positives() & self.truth.known
        hits = (given & self.truth.right[np.arange(self.codes.shape[1]), self.codes]).sum(axis=1)
        wholes = hits + given.sum(axis=1) + (~given & self.truth.positive).sum(axis=1)
        return float((2 * hits[wholes > 0] / wholes[wholes > 0]).mean()) if wholes.any() else np.nan


def groups(grid: pd.DataFrame, by: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """In order of first appearance."""
    for _, rows in grid.groupby(by, sort=False, dropna=False):
        yield {name: rows[name].iloc[0] for name in by}, rows


def runs_by(grid: pd.DataFrame, by: list[str]) -> list[pd.Index]:
    return [rows.index for _, rows in groups(grid, by)]


def coolest(grid: pd.DataFrame) -> pd.DataFrame:
    """Each model and variant at its lowest temperature, where chance blurs least."""
    temperatures = grid["temperature"].fillna(0)
    return grid[
        temperatures == temperatures.groupby([grid["model"], grid["variant"]]).transform("min")
    ]


def case_weights(cases: int, seed: int) -> Floats:
    """How often each case is in each resample."""
    rng = np.random.default_rng(seed)
    return times_drawn(rng, cases, draws=cases, resamples=RESAMPLES)
