"""Competing risks. `outcome` has `months`, `event`, and `competing` where another came first."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

Floats = NDArray[np.float64]
_Z = float(stats.norm.ppf(0.975))


def aalen_johansen(outcome: pd.DataFrame) -> pd.DataFrame:
    """Cumulative incidence at each time from 0, with 95% limits on the log-log scale.

    The variance is the delta method's, as in R's `survfit`. lifelines' own estimator breaks ties
    at random, so it would not give one answer twice.
    """
    months = np.union1d(outcome["months"], [0.0])
    at_risk, events, competing, censored = _counts(outcome, months)
    ended = events + competing
    free_before = _before(np.cumprod(1 - ended / at_risk), 1)
    incidence = np.cumsum(free_before * events / at_risk)

    greenwood = _ratio(ended, at_risk * (at_risk - ended))
    own = free_before**2 * events * (at_risk - events) / at_risk**3
    shared = free_before * events / at_risk**2
    variance = (
        incidence**2 * np.cumsum(greenwood)
        - 2 * incidence * np.cumsum(incidence * greenwood + shared)
        + np.cumsum(incidence**2 * greenwood + own + 2 * incidence * shared)
    )
    inside = np.where((incidence > 0) & (incidence < 1 - 1e-12), incidence, np.nan)
    stretch = np.exp(-_Z * np.sqrt(variance.clip(0)) / (inside * np.log(inside)))
    counts = {"at_risk": at_risk, "events": events, "competing": competing, "censored": censored}
    return pd.DataFrame(
        {
            "months": months,
            **{name: count.astype(int) for name, count in counts.items()},
            "incidence": incidence,
            "low": inside**stretch,
            "high": inside ** (1 / stretch),
        }
    )


def incidence_at(curve: pd.DataFrame, months: float) -> dict[str, float]:
    """Past its last case a curve is unknown, unless none was censored then."""
    row = curve[curve["months"] <= months].iloc[-1]
    is_known = months <= curve["months"].iloc[-1] or row["censored"] == 0
    return {
        name: float(row[name]) if is_known else math.nan for name in ("incidence", "low", "high")
    }


def gray_test(outcome: pd.DataFrame, groups: "pd.Series[str]") -> dict[str, float]:
    """Whether the groups' incidences differ: Gray (1988), Annals of Statistics 16, with rho = 0."""
    untested = dict.fromkeys(["chi2", "df", "p_value"], math.nan)
    codes, levels = pd.factorize(groups)
    if len(levels) < 2 or not outcome["event"].any():
        return untested
    months = np.unique(outcome["months"])
    counts = np.stack([_counts(outcome[codes == code], months) for code in range(len(levels))], -1)
    score, variance = _gray_score(*counts[:3])
    df = len(levels) - 1
    score, variance = score[:df], variance[:df, :df]
    if np.linalg.eigvalsh(variance).min() < 1e-10:
        return untested
    chi2 = float(score @ np.linalg.solve(variance, score))
    return {"chi2": chi2, "df": df, "p_value": float(stats.chi2.sf(chi2, df))}


def _gray_score(at_risk: Floats, events: Floats, competing: Floats) -> tuple[Floats, Floats]:
    """Each count has a row for each time and a column for each group."""
    free = np.cumprod(1 - _ratio(events + competing, at_risk), axis=0)
    free_before = _before(free, 1)
    incidence_before = _before(np.cumsum(free_before * _ratio(events, at_risk), axis=0), 0)
    # How many each group would have had at the start, for so many to be at risk uncensored.
    size = _ratio(at_risk, free_before)
    whole, all_events = size.sum(1, keepdims=True), events.sum(1, keepdims=True)
    without_event = size * (1 - incidence_before)
    score = (events - all_events * _ratio(without_event, without_event.sum(1, keepdims=True))).sum(
        0
    )

    rise = all_events / whole
    pooled = np.cumsum(rise, axis=0)
    # By time, group whose score it is, and group whose count moves it.
    direct = size[:, :, None] * (np.eye(size.shape[1]) - (size / whole)[:, None, :])
    carried = direct * _ratio(rise, 1 - _before(pooled, 0))[:, :, None]
    later = carried.sum(0) - np.cumsum(carried, axis=0)
    odds = _ratio(1 - pooled, free)
    event_noise = _ratio(free_before * rise, at_risk) * (
        1 - _ratio(all_events - 1, whole * free_before - 1)
    )
    competing_noise = _ratio(free_before**2 * competing, at_risk**2) * (
        1 - _ratio(competing - 1, at_risk - 1)
    )
    effects = [
        (direct + (1 - odds)[:, None, :] * later, event_noise),
        (odds[:, None, :] * later, competing_noise),
    ]
    parts = [np.einsum("tik,tjk,tk->ij", effect, effect, noise) for effect, noise in effects]
    return score, parts[0] + parts[1]


def _counts(outcome: pd.DataFrame, months: Floats) -> Floats:
    """At each of the times: those at risk, events, competing events and those censored."""
    places = np.searchsorted(months, outcome["months"])
    leaving, events, competing = (
        np.bincount(places, weights, len(months))
        for weights in (None, outcome["event"], outcome["competing"])
    )
    at_risk = np.cumsum(leaving[::-1])[::-1]
    return np.array([at_risk, events, competing, leaving - events - competing], float)


def _before(values: Floats, first: float) -> Floats:
    return np.concatenate([np.full_like(values[:1], first), values[:-1]])


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """Zero where nobody is left to divide among."""
    zeros = np.zeros(np.broadcast_shapes(top.shape, bottom.shape))
    return np.divide(top, bottom, out=zeros, where=bottom > 0)
