"""One answer from a model that was fitted to each imputation, as R's mice gives it.

A lone model, as of complete cases, gives its own answer.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from analytics.estimation.arrays import Floats
from analytics.estimation.intervals import TAIL
from analytics.survival.cox import Model
from analytics.survival.diagnostics import proportional_hazards

MOST_DF = 1e7  # as good as infinite, and far beyond it SciPy's F gives 1


def pooled_ratios(models: Sequence[Model]) -> pd.DataFrame:
    """`Model.hazard_ratios` by Rubin's rules, with Barnard and Rubin's (1999) degrees of freedom.

    A level's `n` and `events` are means over the imputations.
    """
    first, count = models[0].hazard_ratios(), len(models)
    if count == 1:
        return first
    coefficients = np.array([model.coefficients for model in models])
    between = (1 + 1 / count) * coefficients.var(axis=0, ddof=1)
    total = np.mean([model.errors**2 for model in models], axis=0) + between
    share = between / total
    complete = max(1, models[0].events.sum() - len(first))
    observed = (complete + 1) / (complete + 3) * complete * (1 - share)
    df = 1 / (share**2 / (count - 1) + 1 / observed)
    members = sum(model.members for model in models) / np.array(count)
    return with_estimates(first, coefficients.mean(axis=0), np.sqrt(total), df).assign(
        n=members.sum(axis=0).round().astype(int),
        events=members[models[0].events].sum(axis=0).round().astype(int),
    )


def with_estimates(
    ratios: pd.DataFrame, coefficient: Floats, error: Floats, df: Floats
) -> pd.DataFrame:
    """A table of `Model.hazard_ratios` with other estimates, and intervals and tests from t."""
    margin = special.stdtrit(df, 1 - TAIL) * error
    return ratios.assign(
        coef=coefficient,
        se=error,
        hr=np.exp(ratios["per"] * coefficient),
        hr_low=np.exp(ratios["per"] * (coefficient - margin)),
        hr_high=np.exp(ratios["per"] * (coefficient + margin)),
        p_value=2 * special.stdtr(df, -np.abs(coefficient) / error),
    )


def pooled_coefficients(models: Sequence[Model]) -> Floats:
    return np.asarray(np.mean([model.coefficients for model in models], axis=0))


def likelihood_ratio(bases: Sequence[Model], fulls: Sequence[Model]) -> tuple[float, float]:
    """Chi-squared and p. Of imputations, it is D3 of Meng and Rubin (1992), Biometrika 79:103,
    times its degrees of freedom."""
    count, df = len(fulls), len(fulls[0].terms) - len(bases[0].terms)
    own = 2 * sum(
        full.likelihood - base.likelihood for base, full in zip(bases, fulls, strict=True)
    )
    if count == 1:
        return max(0, own), float(special.chdtrc(df, max(0, own)))
    shared = 2 * (_at_pooled(fulls) - _at_pooled(bases))
    # The increase in variance that is due to the missing values. Chance can make it negative.
    increase = max(1e-9, (count + 1) / (df * (count - 1)) * (own - shared) / count)
    chi2, t = max(0, shared / count / (1 + increase)), df * (count - 1)
    if t > 4:
        within = 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2
    else:
        within = t * (1 + 1 / df) * (1 + 1 / increase) ** 2 / 2
    return chi2, float(special.fdtrc(df, min(within, MOST_DF), chi2 / df))


def pooled_proportional_hazards(models: Sequence[Model]) -> pd.DataFrame:
    """Of imputations, by D2 of Li and colleagues (1991), Statistica Sinica 1:65."""
    tables = [proportional_hazards(model) for model in models]
    first, count = tables[0], len(models)
    if count == 1:
        return first
    chi2, df = np.array([table["chi2"] for table in tables]), first["df"].to_numpy(float)
    increase = np.maximum(1e-9, (1 + 1 / count) * np.sqrt(chi2).var(axis=0, ddof=1))
    f = (chi2.mean(axis=0) / df - (count + 1) / (count - 1) * increase) / (1 + increase)
    f, within = np.maximum(0, f), df ** (-3 / count) * (count - 1) * (1 + 1 / increase) ** 2
    return first.assign(chi2=f * df, p_value=special.fdtrc(df, np.minimum(within, MOST_DF), f))


def _at_pooled(models: Sequence[Model]) -> float:
    pooled = pooled_coefficients(models)
    return math.fsum(model.curve.at(pooled * model.scale).likelihood for model in models)
