"""Confidence limits of two models' corrected performance, and of their difference.

A corrected figure is in doubt by the spread of the resamples' own performance, by that of their
performance on the cohort, and by whatever the correction misses. With few events the last is large,
and no resample shows it, so it is taken as a share of the optimism.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from analytics.estimation.intervals import NO_INTERVAL, TAIL, Interval, Z
from analytics.survival.bootstrap import Measure

# Set by benchmarks/simulations/few_events.py. In a difference, two models' misses partly cancel.
MISSED_IN_MODEL, MISSED_IN_DIFFERENCE = 0.6, 0.4


def corrected_with_limits(
    name: str, base: Measure, full: Measure, as_published: bool
) -> dict[str, float]:
    gain = full - base
    rows = [
        (f"{name}_base_corrected", base, _of_model(base, as_published)),
        (f"{name}_full_corrected", full, _of_model(full, as_published)),
        (f"delta_{name}", gain, _of_difference(base, full, as_published)),
    ]
    return {
        f"{key}{end}": value
        for key, measure, limits in rows
        for end, value in zip(("", "_low", "_high"), (measure.corrected, *limits), strict=True)
    }


def _of_model(measure: Measure, as_published: bool) -> Interval:
    if as_published:
        return _percentiles(measure.test)
    limits = _around(measure, MISSED_IN_MODEL * _optimism(measure))
    return Interval(*np.clip(limits, 0, 1).tolist())


def _of_difference(base: Measure, full: Measure, as_published: bool) -> Interval:
    gain = full - base
    if as_published:
        return _percentiles(gain.original - (gain.apparent - gain.test))
    return _around(gain, MISSED_IN_DIFFERENCE * math.hypot(_optimism(base), _optimism(full)))


def _around(measure: Measure, missed: float) -> Interval:
    if len(measure.apparent) < 2:
        return NO_INTERVAL
    margin = Z * math.hypot(measure.apparent.std(ddof=1), measure.test.std(ddof=1), missed)
    return Interval(measure.corrected - margin, measure.corrected + margin)


def _optimism(measure: Measure) -> float:
    return measure.original - measure.corrected


def _percentiles(values: ArrayLike) -> Interval:
    return Interval(*np.quantile(np.asarray(values), [TAIL, 1 - TAIL]).tolist())
