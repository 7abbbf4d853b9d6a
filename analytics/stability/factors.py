"""Which factors move kappa.

The same cases recur in every cell, so the ANOVA and Tukey's test, which take cells to be
independent, only describe. The paired bootstrap over cases is the test.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multicomp import pairwise_tukeyhsd
from statsmodels.stats.multitest import multipletests

from analytics.coefficients import NEGLIGIBLE, fleiss_of
from analytics.estimation.arrays import Floats
from analytics.estimation.intervals import TAIL
from analytics.stability.answers import case_weights
from analytics.stability.repeats import Cell

FACTORS = ["model", "temperature", "field"]


def anova(cells: pd.DataFrame) -> pd.DataFrame:
    """Main effects, and with all three factors their two-way interactions. It may be empty."""
    table = _balanced(cells)
    varied = [f"C({name})" for name in FACTORS if table[name].nunique() > 1]
    if len(varied) < 2:
        return pd.DataFrame()
    fitted = ols(f"kappa ~ ({' + '.join(varied)}) ** {len(varied) - 1}", table).fit()
    if fitted.ssr < NEGLIGIBLE:
        return pd.DataFrame()
    effects = anova_lm(fitted).drop("Residual")
    return pd.DataFrame(
        {
            "effect": [
                term.replace("C(", "").replace(")", "").replace(":", " × ")
                for term in effects.index
            ],
            "df": effects["df"].to_numpy(int),
            "df_residual": int(fitted.df_resid),
            "f": effects["F"].to_numpy(),
            "p_value": effects["PR(>F)"].to_numpy(),
        }
    )


def tukey(cells: pd.DataFrame) -> pd.DataFrame:
    """One-way, between models."""
    table = _balanced(cells)
    by_model = table.groupby("model")["kappa"]
    if by_model.ngroups < 2 or not by_model.std().max() > NEGLIGIBLE:
        return pd.DataFrame()
    test = pairwise_tukeyhsd(table["kappa"], table["model"])
    pairs = pd.DataFrame(list(combinations(test.groupsunique, 2)), columns=["one", "other"])
    low, high = test.confint.T
    return pairs.assign(
        difference=test.meandiffs, difference_low=low, difference_high=high, p_value=test.pvalues
    )


def paired_bootstrap(cells: Sequence[Cell], *, seed: int) -> pd.DataFrame:
    """The difference in mean kappa, `other` less `one`, over the cells in which both have a kappa.

    Between each two models, and between the lowest and the highest temperature.
    """
    if not cells:
        return pd.DataFrame()
    drawn = case_weights(cells[0].raters.codes.shape[1], seed)
    weights = np.vstack([np.ones(drawn.shape[1]), drawn])  # the cases themselves come first
    kappas = [fleiss_of(weights @ cell.raters.kappa_terms()) for cell in cells]
    rows = []
    for factor in ("model", "temperature"):
        by_level: dict[Any, dict[Any, Floats]] = defaultdict(dict)
        for (where, _), kappa in zip(cells, kappas, strict=True):
            if np.isfinite(kappa[0]) and pd.notna(where[factor]):
                rest = tuple(str(value) for name, value in where.items() if name != factor)
                by_level[where[factor]][rest] = kappa
        levels = list(by_level)
        if factor == "temperature" and levels:
            levels = sorted({min(levels), max(levels)})
        for one, other in combinations(levels, 2):
            gaps = [
                by_level[other][key] - figure
                for key, figure in by_level[one].items()
                if key in by_level[other]
            ]
            if gaps:
                rows.append(
                    {"factor": factor, "one": str(one), "other": str(other)}
                    | _tested(np.array(gaps))
                )
    table = pd.DataFrame(rows)
    return table.assign(p_holm=multipletests(table["p_value"], method="holm")[1]) if rows else table


def _tested(gaps: Floats) -> dict[str, float]:
    known = np.isfinite(gaps).sum(axis=0)
    means = np.nansum(gaps, axis=0)[known > 0] / known[known > 0]
    observed, resampled = means[0], means[1:]
    low, high = np.quantile(resampled, [TAIL, 1 - TAIL])
    beyond = min((resampled <= 0).sum(), (resampled >= 0).sum())
    return {
        "cells": len(gaps),
        "difference": observed,
        "difference_low": low,
        "difference_high": high,
        "p_value": min(1, 2 * (beyond + 1) / (len(resampled) + 1)),
    }


def _balanced(cells: pd.DataFrame) -> pd.DataFrame:
    """A kappa for each model, temperature and field, of the fields that have all of theirs."""
    table = (
        cells.fillna({"temperature": 0}).groupby(FACTORS, as_index=False)[["kappa"]].mean().dropna()
    )
    conditions = table["model"].nunique() * table["temperature"].nunique()
    return table[table.groupby("field")["kappa"].transform("size") == conditions]
