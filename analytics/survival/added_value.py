"""What some variables add to a baseline Cox model, on the same complete cases."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from analytics.estimation.intervals import TAIL, Z
from analytics.survival.batched_cox import Design
from analytics.survival.bootstrap import RESAMPLES, Measure, Validation, draw_resamples, validate
from analytics.survival.cox import Model, fit
from analytics.survival.performance import HORIZON, concordance

SIGNIFICANT = 0.05
# With fewer, the resamples that are left would not stand for the rest.
LEAST_CONVERGED = 0.5

_MEASURED = [
    f"{name}{end}"
    for measure in ("c", "ibs")
    for name in (f"{measure}_base_corrected", f"{measure}_full_corrected", f"delta_{measure}")
    for end in ("", "_low", "_high")
]
_FIRST = [
    "n",
    "events",
    "c_base",
    "c_full",
    "c_base_corrected",
    "c_full_corrected",
    "lrt_chi2",
    "lrt_p",
]
COLUMNS = list(
    dict.fromkeys(
        [
            *_FIRST,
            *["lrt_df", "events_per_variable", "ibs_base", "ibs_full", *_MEASURED],
            *["resamples", "resamples_failed", "share_significant", "median_chi2", "note"],
        ]
    )
)


@dataclass(frozen=True)
class Comparison:
    base: Model
    full: Model
    penalizer: float
    cases: list[Any]  # the complete ones, by their labels in the index

    @property
    def df(self) -> int:
        return len(self.full.terms) - len(self.base.terms)

    def apparent(self) -> dict[str, float]:
        followed = self.full.design.followed
        chi2 = max(0.0, 2 * (self.full.likelihood - self.base.likelihood))
        c_base, c_full = (
            float(concordance(each.design, each.standardised[None], followed.once)[0, 0])
            for each in (self.base, self.full)
        )
        return {
            "n": followed.size,
            "events": len(followed.event_places),
            "c_base": c_base,
            "c_full": c_full,
            "lrt_chi2": chi2,
            "lrt_df": self.df,
            "lrt_p": float(special.chdtrc(self.df, chi2)),
            "events_per_variable": len(followed.event_places) / len(self.full.terms),
        }

    def validated(
        self,
        *,
        seed: int,
        as_published: bool = False,
        resamples: int = RESAMPLES,
        done: Callable[[int], object] = int,
    ) -> dict[str, object]:
        followed = self.full.design.followed
        designs = [Design(followed, self.base.columns), self.full.design]
        draws = draw_resamples(followed.size, resamples, seed=seed)
        base, full = validate(designs, draws, penalizer=self.penalizer, done=done)
        failed = resamples - len(full.likelihoods)
        row: dict[str, object] = {"resamples": resamples, "resamples_failed": failed}
        if failed > resamples * (1 - LEAST_CONVERGED):
            why = "some level has too few events, so nothing is corrected for optimism."
            return row | {"note": f"{failed:,} of {resamples:,} resamples did not converge: {why}"}

        notes = []
        if failed:
            notes.append(f"{failed:,} of {resamples:,} resamples did not converge; the rest count.")
        row |= _corrected("c", base.c, full.c, as_published)
        if followed.months[-1] > HORIZON:
            row |= {"ibs_base": base.ibs.original, "ibs_full": full.ibs.original}
            row |= _corrected("ibs", base.ibs, full.ibs, as_published)
        else:
            notes.append(f"No case was followed past {HORIZON} months, so there is no Brier score.")
        if as_published:
            row |= self._retested(base, full)
        return row | {"note": " ".join(notes)}

    def _retested(self, base: Validation, full: Validation) -> dict[str, float]:
        chi2 = np.maximum(0, 2 * (full.likelihoods - base.likelihoods))
        share = float((special.chdtrc(self.df, chi2) < SIGNIFICANT).mean())
        return {"share_significant": share, "median_chi2": float(np.median(chi2))}


def compare(
    outcome: pd.DataFrame, predictors: pd.DataFrame, base: Sequence[str], *, penalizer: float = 0
) -> Comparison:
    """The full model has all of `predictors`, and both use its complete cases."""
    complete = predictors.reindex(outcome.index).dropna()
    known = outcome.loc[complete.index]
    full = fit(known, complete, penalizer=penalizer)
    return Comparison(
        fit(known, complete[list(base)], penalizer=penalizer), full, penalizer, list(known.index)
    )


def _corrected(name: str, base: Measure, full: Measure, as_published: bool) -> dict[str, float]:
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
