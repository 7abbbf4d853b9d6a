"""What some variables add to a baseline Cox model, on the same complete cases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from analytics.survival.batched_cox import Design
from analytics.survival.bootstrap import RESAMPLES, Validation, draw_resamples, validate
from analytics.survival.cox import Model, fit
from analytics.survival.limits import corrected_with_limits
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
        row |= corrected_with_limits("c", base.c, full.c, as_published)
        if followed.months[-1] > HORIZON:
            row |= {"ibs_base": base.ibs.original, "ibs_full": full.ibs.original}
            row |= corrected_with_limits("ibs", base.ibs, full.ibs, as_published)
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
