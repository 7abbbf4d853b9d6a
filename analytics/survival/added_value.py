"""What some variables add to a baseline Cox model, on the same cases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from analytics.estimation.arrays import Floats
from analytics.survival.bootstrap import RESAMPLES, Measure, Validation, draw_resamples, validate
from analytics.survival.cox import Model, fit
from analytics.survival.limits import corrected_with_limits
from analytics.survival.performance import HORIZON, brier_scores, concordance, integrated
from analytics.survival.pooling import likelihood_ratio, pooled_coefficients

SIGNIFICANT = 0.05
# With fewer, the resamples that are left would not stand for the rest.
LEAST_CONVERGED = 0.5
OVERSTATED_RISKS = (
    "Some patients died first, so risks would be overstated: there is no Brier score or "
    "calibration."
)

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
    """The two models of each imputation, or just one of each."""

    bases: list[Model]
    fulls: list[Model]
    penalizer: float
    has_competing_deaths: bool = False  # by the horizon

    @property
    def df(self) -> int:
        return len(self.fulls[0].terms) - len(self.bases[0].terms)

    @property
    def why_no_risks(self) -> str:
        """Empty if the models' risks up to the horizon can be held to what happened."""
        if self.fulls[0].months.max() <= HORIZON:
            return f"No case was followed past {HORIZON} months, so there is no Brier score."
        return OVERSTATED_RISKS if self.has_competing_deaths else ""

    def apparent(self) -> dict[str, float]:
        chi2, p_value = likelihood_ratio(self.bases, self.fulls)
        events = self.fulls[0].events
        return {
            "n": len(events),
            "events": int(events.sum()),
            "c_base": _pooled_c(self.bases),
            "c_full": _pooled_c(self.fulls),
            "lrt_chi2": chi2,
            "lrt_df": self.df,
            "lrt_p": p_value,
            "events_per_variable": int(events.sum()) / len(self.fulls[0].terms),
        }

    def validated(
        self,
        *,
        seed: int,
        as_published: bool = False,
        resamples: int = RESAMPLES,
        done: Callable[[int], object] = int,
    ) -> dict[str, object]:
        """The imputations share the resamples out."""
        count, size = len(self.fulls), len(self.fulls[0].events)
        bases, fulls = [], []
        for place, pair in enumerate(zip(self.bases, self.fulls, strict=True)):
            share = len(range(place, resamples, count))
            draws = draw_resamples(size, share, seed=seed * count + place)
            designs = [model.design for model in pair]
            base, full = validate(designs, draws, penalizer=self.penalizer, done=done)
            bases.append(base)
            fulls.append(full)
        base, full = _pooled(self.bases, bases), _pooled(self.fulls, fulls)
        failed = resamples - len(full.likelihoods)
        row: dict[str, object] = {"resamples": resamples, "resamples_failed": failed}
        if failed > resamples * (1 - LEAST_CONVERGED):
            why = "some level has too few events, so nothing is corrected for optimism."
            return row | {"note": f"{failed:,} of {resamples:,} resamples did not converge: {why}"}

        notes = []
        if failed:
            notes.append(f"{failed:,} of {resamples:,} resamples did not converge; the rest count.")
        row |= corrected_with_limits("c", base.c, full.c, as_published)
        if self.why_no_risks:
            notes.append(self.why_no_risks)
        else:
            row |= {"ibs_base": base.ibs.original, "ibs_full": full.ibs.original}
            row |= corrected_with_limits("ibs", base.ibs, full.ibs, as_published)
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
    return compare_completed(outcome.loc[complete.index], [complete], base, penalizer=penalizer)


def compare_completed(
    outcome: pd.DataFrame,
    completed: Sequence[pd.DataFrame],
    base: Sequence[str],
    *,
    penalizer: float = 0,
) -> Comparison:
    """Of what `imputation.impute` gives. A penalizer is only for a lone table.

    `outcome` may say of each case whether a `competing` death ended its time.
    """
    fulls = [fit(outcome, table, penalizer=penalizer) for table in completed]
    bases = [fit(outcome, table[list(base)], penalizer=penalizer) for table in completed]
    competes = "competing" in outcome and outcome["competing"][outcome["months"] <= HORIZON].any()
    return Comparison(bases, fulls, penalizer, bool(competes))


def _pooled_c(models: Sequence[Model]) -> float:
    pooled = pooled_coefficients(models)[None]
    found = [
        concordance(model.design, pooled * model.scale, model.design.followed.once)[0, 0]
        for model in models
    ]
    return float(np.mean(found))


def _pooled(models: Sequence[Model], validations: Sequence[Validation]) -> Validation:
    """Of the pooled coefficients.

    Imputed values were drawn to suit these outcomes, which flatters a model in a way that
    resampling one imputation cannot show. So a resample's test also loses what a model loses on
    going from its own imputation to another.
    """
    if len(models) == 1:
        return validations[0]
    pooled, rows = pooled_coefficients(models), []
    for place, model in enumerate(models):
        other = models[place - len(models) // 2]  # far off, since the chain's neighbours are alike
        rows.append(_performance(model, np.array([pooled, model.coefficients, other.coefficients])))
    measures = []
    for (original, own, moved), parts in zip(
        np.mean(rows, axis=0),
        ([one.c for one in validations], [one.ibs for one in validations]),
        strict=True,
    ):
        apparent = np.concatenate([part.apparent for part in parts])
        test = np.concatenate([part.test for part in parts])
        measures.append(Measure(float(original), apparent, test - (own - moved)))
    c, ibs = measures
    return Validation(c, ibs, np.concatenate([one.likelihoods for one in validations]))


def _performance(model: Model, coefficients: Floats) -> Floats:
    """C and the integrated Brier score of each row of coefficients, on this model's cases."""
    design, standardised = model.design, coefficients * model.scale
    counts = design.followed.once.repeat(len(coefficients), axis=0)
    brier = integrated(brier_scores(design, standardised, counts))
    return np.array([concordance(design, standardised, counts)[:, 0], brier[:, 0]])
