"""Hazard ratios that are valid although a model extracted the values, by generalised raking.

A Cox model is fitted to a random sample's true values. Its weights are first adjusted until the
sample matches the whole cohort in each case's influence on the model of the extracted values. So
good extraction narrows the interval, and bad extraction cannot bias the ratio, whatever its errors
are related to. Breslow and colleagues (2009), Statistics in Biosciences 1:32.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, stats

from analytics.estimation.arrays import Floats
from analytics.survival.cox import CannotFit, Model, fit
from analytics.survival.pooling import with_estimates

# With fewer events in the sample, ratios come out too far from 1 and intervals too narrow.
FEWEST_EVENTS, EVENTS_FOR_EACH_TERM = 15, 5
MOST_STEPS, LAST_STEP = 50, 1e-9


@dataclass(frozen=True)
class Raked:
    ratios: pd.DataFrame  # as `Model.hazard_ratios` has them; `n` and `events` are the sample's
    # For each term, the share of its variance that would go if every case were reviewed.
    avoidable: Floats
    # Of the sample, as `precision_of` gives it.
    precision: float

    def narrowing(self, more: int, cohort: int) -> Floats:
        """By what share each interval should shrink, with a further random sample of so many."""
        left = 0 if more >= cohort else self.precision / (self.precision + more / (cohort - more))
        return np.asarray(1 - np.sqrt(1 - self.avoidable * (1 - left)))


def precision_of(weights: "pd.Series[float]") -> float:
    """n / (N - n), if the sample is simple. Those of independent samples add up."""
    return 1 / max(1e-9, float((weights**2).sum() / weights.sum()) - 1)


def combined(samples: Sequence[tuple["pd.Series[float]", set[int]]]) -> "pd.Series[float]":
    """One weight for each case of several samples, each given with the cases that it stands for.

    A case's weights are averaged over the samples that could have drawn it, by their precision.
    """
    weights = pd.concat([own for own, _ in samples], axis=1).fillna(0)
    shares = np.column_stack(
        [precision_of(own) * weights.index.isin(population) for own, population in samples]
    )
    return pd.Series((weights * shares).sum(axis=1) / shares.sum(axis=1))


def events_needed(terms: int) -> int:
    return max(FEWEST_EVENTS, EVENTS_FOR_EACH_TERM * terms)


def cases_needed(terms: int, *, cases: int, events: int) -> int:
    """The smallest simple random sample of a cohort that has enough events 19 times in 20."""

    def is_enough(size: int) -> bool:
        return bool(stats.hypergeom.sf(events_needed(terms) - 1, cases, events, size) >= 0.95)

    return bisect_left(range(cases), True, key=is_enough)


def check_events(events: int, predictors: pd.DataFrame) -> None:
    """`predictors` are those that get a ratio."""
    terms = sum(
        values.nunique() - 1 if isinstance(values.dtype, pd.CategoricalDtype) else 1
        for _, values in predictors.items()
    )
    if events < (needed := events_needed(terms)):
        raise CannotFit(
            f"The reviewed cases have {events} of the {needed} events that this model needs. "
            "Review another random sample, or use fewer variables."
        )


def rake(
    outcome: pd.DataFrame,
    extracted: pd.DataFrame,
    truths: Sequence[pd.DataFrame],
    weights: "pd.Series[float]",
    *,
    strata: Sequence[str] = (),
) -> Raked:
    """`extracted` has every case of the model as it was read, gaps and all, with nothing mended.

    `weights` has one over each sampled case's chance of being drawn. `truths` has the true values
    of those that belong in the model, once for each imputation of their gaps.
    """
    reviewed = outcome.loc[truths[0].index]
    check_events(int(reviewed["event"].sum()), truths[0].drop(columns=list(strata)))
    known = _auxiliaries(outcome.loc[extracted.index], extracted, strata)
    sampled = known.reindex(weights.index, fill_value=0).to_numpy()
    raked = pd.Series(_raked(weights.to_numpy(), sampled, known.sum().to_numpy()), weights.index)
    models = [fit(reviewed, truth, strata=strata, weights=raked[truth.index]) for truth in truths]
    cohort, sampling = np.mean(
        [_variances(model, reviewed.index, sampled, weights, raked) for model in models], axis=0
    )

    # Rubin's rules, and Satterthwaite's degrees of freedom for the parts that the sample estimates.
    coefficients, count = np.array([model.coefficients for model in models]), len(models)
    between = (1 + 1 / count) * coefficients.var(axis=0, ddof=min(1, count - 1))
    total, first = cohort + sampling + between, models[0].hazard_ratios()
    doubt = sampling**2 / (reviewed["event"].sum() - len(first)) + between**2 / max(1, count - 1)
    df = total**2 / np.maximum(doubt, 1e-9 * total**2)
    ratios = with_estimates(first, coefficients.mean(axis=0), np.sqrt(total), df)
    precision = precision_of(weights)
    return Raked(ratios, (sampling + between / (1 + precision)) / total, precision)


def _auxiliaries(
    outcome: pd.DataFrame, extracted: pd.DataFrame, strata: Sequence[str]
) -> pd.DataFrame:
    """A column of ones, and the influences. They only lend precision, so a mean may fill a gap."""
    columns = {}
    for name, values in extracted.drop(columns=list(strata)).items():
        if isinstance(values.dtype, pd.CategoricalDtype):
            # A level without an event would have no limit, so it joins the first.
            for level in values[outcome["event"].astype(bool)].dropna().sort_values().unique()[1:]:
                columns[f"{name}: {level}"] = (values == level).astype(float).where(values.notna())
        elif values.nunique() > 1:
            columns[str(name)] = values
    ones = pd.DataFrame({"": 1.0}, extracted.index)
    if not columns:
        return ones
    filled = pd.DataFrame({name: values.fillna(values.mean()) for name, values in columns.items()})
    for name in strata:
        filled[name] = pd.factorize(extracted[name])[0]
    influence = fit(outcome, filled, strata=strata).influence
    return ones.join(pd.DataFrame(influence / influence.std(axis=0), extracted.index))


def _raked(weights: Floats, sampled: Floats, totals: Floats) -> Floats:
    """The nearest weights, each a multiple exp(Aλ) of its own, that give those totals."""
    raked = weights
    for _ in range(MOST_STEPS):
        gap = totals - raked @ sampled
        if np.abs(gap).max() < LAST_STEP * totals[0]:
            return raked
        change = sampled @ np.linalg.lstsq((sampled.T * raked) @ sampled, gap, rcond=None)[0]
        raked = raked * np.exp(change / max(1, np.abs(change).max()))
    raise CannotFit(
        "No weights make so few reviewed cases resemble the cohort. Review another random sample, "
        "or use fewer variables."
    )


def _variances(
    model: Model,
    cases: "pd.Index[int]",
    sampled: Floats,
    drawn: "pd.Series[float]",
    raked: "pd.Series[float]",
) -> tuple[Floats, Floats]:
    """Each coefficient's, as the whole cohort's true values would give it, and from sampling.

    The second is from what the auxiliaries leave unexplained, enlarged by each case's leverage.
    """
    influence = pd.DataFrame(model.influence, cases).reindex(raked.index, fill_value=0).to_numpy()
    root = np.sqrt(raked.to_numpy())[:, None]
    basis, scaled = linalg.orth(sampled * root), influence * root
    unexplained = scaled - basis @ (basis.T @ scaled)
    unexplained /= np.maximum(1e-6, 1 - (basis**2).sum(axis=1))[:, None]
    undrawn = np.maximum(0, 1 - 1 / drawn.to_numpy())
    return (scaled**2).sum(axis=0), (undrawn * raked.to_numpy()) @ unexplained**2
