"""Whether a Cox model's predictions come true."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analytics.estimation.arrays import Floats
from analytics.estimation.intervals import Z
from analytics.survival.batched_cox import Design, fit_resamples
from analytics.survival.bootstrap import draw_resamples
from analytics.survival.cox import Model
from analytics.survival.curves import kaplan_meier, value_at
from analytics.survival.performance import HORIZON
from analytics.survival.resamples import Followed, ratio

MOST_GROUPS, EVENTS_FOR_EACH_GROUP = 5, 10
RESAMPLES = 200
MOST_IMPUTATIONS = 10  # enough for a plot


def calibration(
    model: Model, *, seed: int = 0, resamples: int = RESAMPLES, penalizer: float = 0
) -> pd.DataFrame:
    """Predicted against observed risk at the horizon, in groups of about equal size.

    `observed` is corrected for optimism, as by `calibrate` of R's rms: by how much better each
    resample's model does on that resample than on the cohort, between the same cuts of risk. It is
    `apparent` with no resamples, and missing where too few of them have a case in the group.
    """
    design, followed = model.design, model.design.followed
    (risk,) = _risks(design, model.standardised[None], followed.once)
    cases = pd.DataFrame({"months": followed.months, "event": followed.events, "risk": risk})
    early = int((followed.events & (followed.months <= HORIZON)).sum())
    count = min(MOST_GROUPS, max(2, early // EVENTS_FOR_EACH_GROUP))
    cuts = _between_groups(risk, count)
    optimism = _optimism(model, cuts, seed, resamples, penalizer) if resamples else np.zeros(count)
    places, rows = np.searchsorted(cuts, risk), []
    for place in np.unique(places):
        group = cases[places == place]
        seen = value_at(kaplan_meier(group), HORIZON)
        risks = 1 - np.array([seen["survival"], seen["high"], seen["low"]])
        observed, low, high = np.clip(risks - optimism[place], 0, 1)
        rows.append(
            {"n": len(group), "predicted": group["risk"].mean(), "observed": observed}
            | {"observed_low": low, "observed_high": high, "apparent": risks[0]}
        )
    return pd.DataFrame(rows)


def pooled_calibration(
    models: Sequence[Model], *, seed: int = 0, resamples: int = RESAMPLES, penalizer: float = 0
) -> pd.DataFrame:
    """Each group's mean over some imputations, whose spread widens its limits."""
    chosen = models[:: max(1, len(models) // MOST_IMPUTATIONS)]
    tables = [
        calibration(model, seed=seed + at, resamples=resamples // len(chosen), penalizer=penalizer)
        for at, model in enumerate(chosen)
    ]
    if len(tables) == 1:
        return tables[0]
    usual = np.bincount([len(table) for table in tables]).argmax()  # ties in risk can merge groups
    groups = pd.concat([table for table in tables if len(table) == usual]).groupby(level=0)
    mean = groups.mean()
    between = Z * np.sqrt((1 + 1 / groups.size()) * groups["observed"].var().fillna(0))
    for limit, sign in [("observed_low", -1), ("observed_high", 1)]:
        margin = np.hypot(mean[limit] - mean["observed"], between)
        mean[limit] = (mean["observed"] + sign * margin).clip(0, 1)
    return mean.assign(n=mean["n"].round().astype(int))


def _between_groups(risk: Floats, count: int) -> Floats:
    """Quantiles, each moved halfway to the next risk, so that no case lies on a cut."""
    distinct = np.append(np.unique(risk), np.inf)
    above = np.searchsorted(distinct, np.quantile(risk, np.arange(1, count) / count), side="right")
    return np.asarray((distinct[above - 1] + distinct[above]) / 2)


def _optimism(model: Model, cuts: Floats, seed: int, resamples: int, penalizer: float) -> Floats:
    design, followed, batches = model.design, model.design.followed, []
    for drawn in draw_resamples(followed.size, resamples, seed=seed):
        counts = followed.counts_of(drawn)
        fits = fit_resamples(design, counts, model.standardised, penalizer)
        counts = counts[fits.converged]
        risks = _risks(design, fits.coefficients[fits.converged], counts)
        members = np.searchsorted(cuts, risks) == np.arange(len(cuts) + 1)[:, None, None]
        own, cohort = (_gaps(followed, members * held, risks) for held in (counts, followed.once))
        batches.append(own - cohort)
    found = pd.DataFrame(np.hstack(batches).T)
    return found.mean().where(found.count() >= resamples / 2).to_numpy()


def _risks(design: Design, coefficients: Floats, counts: Floats) -> Floats:
    """Each model's chance, for each case, of an event by the horizon."""
    reached = np.searchsorted(design.followed.times, HORIZON, side="right")
    hazards = design.baseline(coefficients, counts)[:, reached, None]
    return np.asarray(1 - np.exp(-hazards * design.risks(coefficients)))


def _gaps(followed: Followed, counts: Floats, risks: Floats) -> Floats:
    """Kaplan-Meier's risk at the horizon less the mean predicted one. NaN where there is nobody."""
    staying = 1 - ratio(followed.failing(counts), followed.at_risk(counts))
    observed, sizes = 1 - staying[..., followed.times <= HORIZON].prod(axis=-1), counts.sum(axis=-1)
    return np.where(sizes > 0, observed - ratio((counts * risks).sum(axis=-1), sizes), np.nan)
