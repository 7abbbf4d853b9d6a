"""Cohen's kappa between prompts and between models, and what the schema adds to disagreement.

Everything here is on *prompts*: each model and variant at its lowest temperature, by the majority
of its repeats.
"""

import warnings
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from analytics.coefficients import cohen_of
from analytics.estimation.arrays import Floats
from analytics.estimation.intervals import TAIL
from analytics.stability.answers import MISSING, SILENT, Answers, case_weights, coolest, groups

SUBSAMPLES = 200
SIZES = (10, 25, 50, 100, 250, 500, 1000, 2500, 5000)


class Prompts:
    def __init__(
        self, fields: Sequence[Answers], grid: pd.DataFrame, fewest_positives: int
    ) -> None:
        found = list(groups(coolest(grid), ["model", "variant"]))
        self.grid = pd.DataFrame(where for where, _ in found)
        self.fields = [answers.voted([rows.index for _, rows in found]) for answers in fields]
        self.cases, self._fewest = fields[0].codes.shape[1], fewest_positives

    def pairs(self) -> Iterator[tuple[dict[str, Any], int, int]]:
        """Two variants under one model, and then two models under one variant."""
        for axis, fixed in [("variant", "model"), ("model", "variant")]:
            for where, rows in groups(self.grid, [fixed]):
                for one, other in combinations(rows.index, 2):
                    names = {"one": rows.at[one, axis], "other": rows.at[other, axis]}
                    yield {"across": axis, "within": where[fixed]} | names, one, other

    def variant_pairs(self, model: str) -> dict[frozenset[str], tuple[int, int]]:
        return {
            frozenset([where["one"], where["other"]]): (one, other)
            for where, one, other in self.pairs()
            if (where["across"], where["within"]) == ("variant", model)
        }

    def summarised(self, *models: str) -> list[Answers]:
        """The flags, if there are any, that pass the base-rate filter under each of the models."""
        flags = [answers for answers in self.fields if answers.is_flag] or self.fields
        own = [self.grid.index[self.grid["model"] == model] for model in models]
        return [
            answers
            for answers in flags
            if all(answers.of(runs).positives().sum() >= self._fewest for runs in own)
        ]


def pair_table(prompts: Prompts) -> pd.DataFrame:
    """A disagreement is soft if one side is Not inferred, and hard if both gave a value."""
    rows = []
    for where, one, other in prompts.pairs():
        models = prompts.grid.loc[[one, other], "model"]
        kept = {answers.field for answers in prompts.summarised(*models)}
        for answers in prompts.fields:
            codes, sums = answers.codes[[one, other]], answers.pair_terms(one, other).sum(axis=0)
            differ = (codes != MISSING).all(axis=0) & (codes[0] != codes[1])
            soft, positive = (
                differ & (codes == SILENT).any(axis=0),
                answers.positives()[[one, other]].any(axis=0),
            )
            collapsed = cohen_of(answers.collapsed().pair_terms(one, other).sum(axis=0))
            rows.append(
                where
                | {
                    "field": answers.field,
                    "n": int(sums[1]),
                    "agreeing": int(sums[0]),
                    "kappa": float(cohen_of(sums)),
                    "kappa_collapsed": float(collapsed) if answers.is_flag else np.nan,
                    "soft_negative": int((soft & ~positive).sum()),
                    "soft_positive": int((soft & positive).sum()),
                    "hard": int((differ & ~soft).sum()),
                    "is_summarised": answers.field in kept,
                }
            )
    return pd.DataFrame(rows)


def pooled_medians(pairs: pd.DataFrame) -> pd.DataFrame:
    """Over all summarised cells of one model's variants, or of one variant's models."""
    cells = pairs[pairs["is_summarised"]].groupby(["across", "within"], sort=False)
    medians = cells[["kappa", "kappa_collapsed"]].median()
    kinds = cells[["soft_negative", "soft_positive", "hard"]].sum()
    counts = {"fields": cells["field"].nunique(), "cells": cells["kappa"].count()}
    return medians.assign(**counts).join(kinds).reset_index()


def model_differences(prompts: Prompts, *, seed: int) -> pd.DataFrame:
    """For two models, how much more one's variants agree: by field, and for the median field."""
    weights, rows = np.vstack([np.ones(prompts.cases), case_weights(prompts.cases, seed)]), []
    for one, other in combinations(prompts.grid["model"].unique(), 2):
        first, second = prompts.variant_pairs(one), prompts.variant_pairs(other)
        shared = [(pair, second[names]) for names, pair in first.items() if names in second]
        whole = prompts.summarised(one, other) if shared else []
        collapsed = [answers.collapsed() for answers in whole if answers.is_flag]
        for schema, fields in [("as defined", whole), ("collapsed", collapsed)]:
            gaps = {
                answers.field: _median(
                    [_kappas(answers, b, weights) - _kappas(answers, a, weights) for a, b in shared]
                )
                for answers in fields
            }
            for field, gap in (
                ({"all": _median(list(gaps.values()))} | gaps).items() if gaps else ()
            ):
                named = {"one": one, "other": other, "schema": schema, "field": field}
                rows.append(named | {"difference": gap[0]} | _limits("difference", gap[1:]))
    return pd.DataFrame(rows)


def by_sample_size(prompts: Prompts, *, seed: int) -> pd.DataFrame:
    """Each model's pooled median on random subsets of the cases, with the range of 95% of them."""
    order = np.random.default_rng(seed).random((SUBSAMPLES, prompts.cases)).argsort(axis=1)
    rows = []
    for model in prompts.grid["model"].unique():
        pairs, fields = prompts.variant_pairs(model).values(), prompts.summarised(model)
        sizes = [*(size for size in SIZES if size < prompts.cases), prompts.cases]
        for size in sizes if pairs and fields else ():
            weights = (order < size).astype(float)
            medians = _median(
                [_kappas(answers, pair, weights) for answers in fields for pair in pairs]
            )
            typical = {"model": model, "cases": size, "kappa": float(_median(list(medians)))}
            rows.append(typical | _limits("kappa", medians))
    return pd.DataFrame(rows)


def _kappas(answers: Answers, pair: tuple[int, int], weights: Floats) -> Floats:
    return cohen_of(weights @ answers.pair_terms(*pair))


def _median(values: list[Any]) -> Floats:
    with warnings.catch_warnings(action="ignore"):  # where none has a kappa, nor has the median
        return np.asarray(np.nanmedian(values, axis=0))


def _limits(name: str, values: Floats) -> dict[str, float]:
    known = values[np.isfinite(values)]
    low, high = np.quantile(known, [TAIL, 1 - TAIL]) if len(known) else (np.nan, np.nan)
    return {f"{name}_low": low, f"{name}_high": high}
