"""Kaplan-Meier curves and the log-rank test, by lifelines. `outcome` has `months` and `event`."""

import math

import numpy as np
import pandas as pd
from lifelines import KaplanMeierFitter
from lifelines.statistics import multivariate_logrank_test

MOST_VALUES = 5  # a number with more is cut into thirds


def kaplan_meier(outcome: pd.DataFrame) -> pd.DataFrame:
    """A row for each time, with Greenwood's 95% limits on the log-log scale."""
    fitted = KaplanMeierFitter().fit(outcome["months"], outcome["event"])
    counts, limits = fitted.event_table, fitted.confidence_interval_.to_numpy()
    survival = fitted.survival_function_.to_numpy()
    limits = np.where(survival > 0, limits, np.nan)  # at zero, that scale has none
    return pd.DataFrame(
        {
            "months": counts.index.to_numpy(),
            "at_risk": counts["at_risk"].to_numpy(int),
            "events": counts["observed"].to_numpy(int),
            "censored": counts["censored"].to_numpy(int),
            "survival": survival[:, 0],
            "low": limits[:, 0],
            "high": limits[:, 1],
        }
    )


def value_at(curve: pd.DataFrame, months: float) -> dict[str, float]:
    """Past its last case a curve is unknown, unless it has reached zero."""
    row = curve[curve["months"] <= months].iloc[-1]
    is_known = months <= curve["months"].iloc[-1] or row["survival"] == 0
    return {
        name: float(row[name]) if is_known else math.nan for name in ("survival", "low", "high")
    }


def at_risk(curve: pd.DataFrame, months: float) -> int:
    return int(curve.loc[curve["months"] >= months, "at_risk"].to_numpy().max(initial=0))


def median(curve: pd.DataFrame) -> dict[str, float]:
    columns = {"median": "survival", "median_low": "low", "median_high": "high"}
    return {name: _crossing(curve, column, 0.5) for name, column in columns.items()}


def follow_up(outcome: pd.DataFrame) -> dict[str, float]:
    """Its quartiles by the reverse Kaplan-Meier method, in which only censoring is an event.

    `competing` marks the cases that died without the event, whose follow-up is complete too.
    """
    shares = {"median": 0.5, "q1": 0.75, "q3": 0.25}
    if outcome.empty:
        return dict.fromkeys(shares, math.nan)
    curve = kaplan_meier(outcome.assign(event=~(outcome["event"] | outcome["competing"])))
    return {name: _crossing(curve, "survival", share) for name, share in shares.items()}


def _crossing(curve: pd.DataFrame, column: str, share: float) -> float:
    """NaN where it is not reached. As in R, a stretch at exactly that share gives its middle."""
    months, values = curve["months"].to_numpy(), curve[column].to_numpy()
    reached, passed = months[values < share + 1e-9], months[values < share - 1e-9]
    if not len(reached):
        return math.nan
    return float(reached[0] + (passed[0] if len(passed) else months[-1])) / 2


def log_rank(outcome: pd.DataFrame, groups: "pd.Series[str]") -> dict[str, float]:
    """No group may be missing, which lifelines would take for a group."""
    codes, levels = pd.factorize(groups)
    if len(levels) < 2 or not outcome["event"].any():
        return dict.fromkeys(["chi2", "df", "p_value"], math.nan)
    test = multivariate_logrank_test(outcome["months"], codes, outcome["event"])
    return {"chi2": test.test_statistic, "df": len(levels) - 1, "p_value": test.p_value}


def grouped(values: "pd.Series[float] | pd.Series[str]") -> "pd.Series[str]":
    """A predictor as categories, for curves."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.remove_unused_categories()  # type: ignore[return-value]
    numbers = values.to_numpy(float)
    cuts = np.unique(numbers)
    if len(cuts) > MOST_VALUES:
        cuts = np.unique(np.quantile(numbers, [1 / 3, 2 / 3, 1], method="lower"))
    codes = np.searchsorted(cuts, numbers)
    spans = pd.Series(numbers).groupby(codes).agg(["min", "max"]).to_numpy()
    labels = [f"{low:.10g}" if low == high else f"{low:.10g} to {high:.10g}" for low, high in spans]
    return pd.Series(pd.Categorical.from_codes(codes.tolist(), pd.Index(labels)), values.index)
