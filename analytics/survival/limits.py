"""Confidence limits of two models' corrected performance, and of their difference."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from analytics.estimation.intervals import TAIL, Z
from analytics.survival.bootstrap import Measure


def corrected_with_limits(
    name: str, base: Measure, full: Measure, as_published: bool
) -> dict[str, float]:
    measures = {f"{name}_base_corrected": base, f"{name}_full_corrected": full}
    rows = [(key, each, _model_limits(each, as_published)) for key, each in measures.items()]
    rows.append((f"delta_{name}", full - base, _difference_limits(full - base, as_published)))
    return {
        f"{key}{end}": value
        for key, measure, limits in rows
        for end, value in zip(("", "_low", "_high"), (measure.corrected, *limits), strict=True)
    }


def _model_limits(measure: Measure, as_published: bool) -> Iterator[float]:
    if as_published:
        return _percentiles(measure.test)
    margin = Z * float(measure.apparent.std(ddof=1)) if len(measure.apparent) > 1 else math.nan
    return iter((max(0, measure.corrected - margin), min(1, measure.corrected + margin)))


def _difference_limits(measure: Measure, as_published: bool) -> Iterator[float]:
    """By default shifted by the optimism: Noma and colleagues (2021), Stat Med 40:5691."""
    if as_published:
        return _percentiles(measure.original - (measure.apparent - measure.test))
    return _percentiles(measure.apparent - (measure.original - measure.corrected))


def _percentiles(values: ArrayLike) -> Iterator[float]:
    return map(float, np.quantile(np.asarray(values), [TAIL, 1 - TAIL]))
