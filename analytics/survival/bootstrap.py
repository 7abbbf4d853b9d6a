"""Optimism by the bootstrap: Harrell, Lee and Mark (1996), Statistics in Medicine 15:361."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analytics.estimation.arrays import Floats
from analytics.survival.batched_cox import LONGEST_STEP, Design, fit_resamples
from analytics.survival.likelihood import Likelihood
from analytics.survival.performance import brier_scores, concordance, integrated
from analytics.survival.resamples import Places

RESAMPLES = 1000
# Resamples times cases in one batch. Arrays of this size stay in the processor's cache.
BATCH_CELLS = 120_000
KEPT_BYTES = 30_000_000


@dataclass(frozen=True)
class Measure:
    original: float
    apparent: Floats  # each resample's model on that resample
    test: Floats  # and on the cohort

    @property
    def corrected(self) -> float:
        return self.original - float((self.apparent - self.test).mean())

    def __sub__(self, other: "Measure") -> "Measure":
        return Measure(
            self.original - other.original, self.apparent - other.apparent, self.test - other.test
        )


@dataclass(frozen=True)
class Validation:
    """Of one model, over the resamples in which every model converged."""

    c: Measure
    ibs: Measure
    likelihoods: Floats


def draw_resamples(cases: int, resamples: int = RESAMPLES, *, seed: int) -> Iterator[Places]:
    """In batches, which do not change what is drawn."""
    rng, batch = np.random.default_rng(seed), max(1, BATCH_CELLS // cases)
    for start in range(0, resamples, batch):
        yield np.array(
            [rng.integers(0, cases, cases) for _ in range(min(batch, resamples - start))]
        )


def validate(
    designs: list[Design],
    draws: Iterator[Places],
    *,
    penalizer: float = 0,
    done: Callable[[int], object] = int,
) -> list[Validation]:
    """The designs share their cases. `done` is told how many resamples each batch held."""
    followed = designs[0].followed
    own = [
        fit_resamples(design, followed.once, np.zeros(design.width), penalizer)
        for design in designs
    ]
    starts = [fit.coefficients[0] for fit in own]
    # The cases' influences all but give a resample's coefficients, which spares Newton a step.
    pulls = [
        np.zeros_like(design.x) if penalizer else _influence(design, start)
        for design, start in zip(designs, starts, strict=True)
    ]
    # Once glibc has freed a block this large, it stops handing each batch's memory back.
    np.empty(KEPT_BYTES, np.uint8)
    batches: list[list[Floats]] = [[] for _ in designs]
    for drawn in draws:
        counts = followed.counts_of(drawn)
        fits = [
            fit_resamples(design, counts, start + _shift(counts, pull), penalizer)
            for design, start, pull in zip(designs, starts, pulls, strict=True)
        ]
        kept: NDArray[np.bool_] = np.logical_and.reduce([fit.converged for fit in fits])
        for design, fit, batch in zip(designs, fits, batches, strict=True):
            measured = _measures(design, fit.coefficients[kept], counts[kept])
            batch.append(np.column_stack([measured, fit.likelihoods[kept]]))
        done(len(drawn))

    validations = []
    for design, fit, batch in zip(designs, own, batches, strict=True):
        c, _, ibs, _ = map(float, _measures(design, fit.coefficients, followed.once)[0])
        columns = np.vstack(batch).T
        validations.append(
            Validation(Measure(c, *columns[:2]), Measure(ibs, *columns[2:4]), columns[4])
        )
    return validations


def _influence(design: Design, coefficients: Floats) -> Floats:
    followed = design.followed
    curve = Likelihood(followed.months, followed.events, design.x, np.zeros(followed.size, np.intp))
    return curve.influence(coefficients)


def _shift(counts: Floats, influence: Floats) -> Floats:
    return np.asarray(np.clip((counts - 1) @ influence, -LONGEST_STEP / 2, LONGEST_STEP / 2))


def _measures(design: Design, coefficients: Floats, counts: Floats) -> Floats:
    if not len(counts):
        return np.empty((0, 4))
    brier = integrated(brier_scores(design, coefficients, counts))
    return np.hstack([concordance(design, coefficients, counts), brier])
