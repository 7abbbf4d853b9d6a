"""How far the members of a panel agree with each other."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analytics.coefficients import (
    NEGLIGIBLE,
    Counts,
    category_shares,
    fleiss_kappa,
    gwet_ac1,
    observed_agreement,
    resampled_ac1_intervals,
)
from analytics.consensus import Tables, by_group, majority, pooled_then_by_field
from analytics.estimation.intervals import Interval

GWET_T = "Gwet's t"
CASE_BOOTSTRAP = "case bootstrap"
# Resampling fewer cases than this gives an interval that is clearly too narrow.
FEW_CASES = 20


@dataclass(frozen=True, kw_only=True)
class _Row:
    field: str
    items: int
    ac1: float = math.nan
    se: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    p_value: float = math.nan
    percent_agreement: float
    cases: int
    prevalence: float
    fleiss_kappa: float = math.nan
    interval: str = ""
    note: str = ""


def agreement_table(
    verdicts: pd.DataFrame, fields: Sequence[str], *, as_published: bool = False, seed: int = 0
) -> pd.DataFrame:
    """Gwet's AC1 from a verdict table, for all fields together and then for each.

    Gwet (2008), British Journal of Mathematical and Statistical Psychology 61:29. By default a
    blank is missing and the pooled interval resamples cases. As published, a blank is a Disagree
    and all items are taken to be independent. Where a figure is NaN, `note` says why.
    """
    return agreement_tables(verdicts, fields, {}, as_published=as_published, seed=seed).by_field


def agreement_tables(
    verdicts: pd.DataFrame,
    fields: Sequence[str],
    groups: Mapping[str, str],
    *,
    as_published: bool = False,
    seed: int = 0,
) -> Tables:
    """`agreement_table`, and the same for each group of fields. `groups` gives each field's."""
    items = majority(verdicts, as_published=as_published)
    whole, *by_field = [(name, _rated(own)) for name, own in pooled_then_by_field(items, fields)]
    pooled = [whole, *((name, _rated(own)) for name, own in by_group(items, groups))]
    resampled: Sequence[Interval | None] = [None] * len(pooled)
    if not as_published:
        parts = [(_counts(rated), rated["case_id"]) for _, rated in pooled]
        resampled = resampled_ac1_intervals(parts, seed=seed)
    first, *of_groups = [
        _row(*part, interval, as_published=as_published)
        for part, interval in zip(pooled, resampled, strict=True)
    ]
    of_fields = [_row(*part, None, as_published=as_published) for part in by_field]
    return Tables(
        pd.DataFrame([first, *of_fields]),
        pd.DataFrame(of_groups).rename(columns={"field": "group"}),
    )


def _rated(items: pd.DataFrame) -> pd.DataFrame:
    return items.loc[items["agree"] + items["disagree"] > 0, ["case_id", "agree", "disagree"]]


def _counts(items: pd.DataFrame) -> Counts:
    return np.array([items["agree"], items["disagree"]]).T  # by column, which sums faster


def _row(
    field: str, rated: pd.DataFrame, resampled: Interval | None, *, as_published: bool
) -> _Row:
    counts = _counts(rated)
    row = _Row(
        field=field,
        items=len(rated),
        cases=rated["case_id"].nunique(),
        percent_agreement=observed_agreement(counts),
        prevalence=float(category_shares(counts)[0]),
    )
    if reason := _why_no_estimate(rated):
        return _noted(row, reason)

    ac1 = gwet_ac1(counts)
    row = replace(row, ac1=ac1.value, fleiss_kappa=fleiss_kappa(counts))
    if math.isnan(row.fleiss_kappa):
        row = _noted(row, "Every verdict is the same, so kappa is undefined.")
    if row.percent_agreement == 1 and not as_published:
        return _noted(replace(row, se=0.0), "Unanimous verdicts give no interval.")

    row = replace(row, se=ac1.se, p_value=ac1.p_value)
    method, (low, high) = (CASE_BOOTSTRAP, resampled) if resampled else (GWET_T, ac1.interval)
    if high - low < NEGLIGIBLE and not as_published:
        return _noted(row, "Agreement is the same in every case, so there is no interval.")
    if method == CASE_BOOTSTRAP and row.cases < FEW_CASES:
        row = _noted(row, f"With only {row.cases} cases the interval may be too narrow.")
    return replace(row, ci_low=low, ci_high=high, interval=method)


def _why_no_estimate(rated: pd.DataFrame) -> str:
    compared = rated["case_id"][_counts(rated).sum(axis=1) >= 2]
    if rated.empty:
        return "There are no verdicts."
    if compared.empty:
        return "Agreement needs verdicts from at least two reviewers on the same value."
    if compared.nunique() < 2:
        return "Agreement needs at least two cases with verdicts to compare."
    return ""


def _noted(row: _Row, sentence: str) -> _Row:
    return replace(row, note=f"{row.note} {sentence}".lstrip())
