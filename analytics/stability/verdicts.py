"""One line for each field: is it stable, and if not, to what is it sensitive?"""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np
import pandas as pd

from analytics.stability.answers import AXES, Answers, coolest, groups, runs_by


class Verdict(StrEnum):
    WORDING = "wording"
    MODEL = "model"
    TEMPERATURE = "temperature"
    RARE = "rare"
    STABLE = "stable"
    UNTESTED = "untested"


def verdict_table(
    fields: Sequence[Answers],
    grid: pd.DataFrame,
    *,
    least_kappa: float,
    fewest_positives: int,
) -> pd.DataFrame:
    """`fleiss_kappa` takes every run as a rater. Each axis has the lowest kappa along it.

    Repeats of one model and variant vote once, or repeating a run would make a rare field common.
    """
    comparisons, prompts = _comparisons(grid), runs_by(coolest(grid), ["model", "variant"])
    rows = []
    for answers in fields:
        counts = answers.counts()
        positives = int(answers.voted(prompts).positives().sum())
        compared = {
            axis: [
                answers.voted(raters) if raters[1:] else answers.of(raters[0]) for raters in each
            ]
            for axis, each in comparisons.items()
        }
        kappas = {axis: _lowest(each) for axis, each in compared.items()}
        weak = sorted((kappa, axis) for axis, kappa in kappas.items() if kappa < least_kappa)
        verdict = weak[0][1] if weak else Verdict.STABLE
        is_thin = any(_mostly_failed(one) for each in compared.values() for one in each)
        if np.isnan(list(kappas.values())).all() or (is_thin and not weak):
            verdict = Verdict.UNTESTED
        if positives < fewest_positives:
            # Answers that failed say nothing of how rare a thing is.
            is_mostly_missing = is_thin or counts.sum() < answers.codes.size / 2
            verdict, weak = Verdict.UNTESTED if is_mostly_missing else Verdict.RARE, []
        rows.append(
            {
                "field": answers.field,
                "items": int((counts.sum(axis=1) >= 2).sum()),
                "fleiss_kappa": answers.kappa(),
                "verdict": str(verdict),
                "also": " ".join(axis for _, axis in weak[1:]),
                "positive_votes": positives,
                **{f"kappa_{axis}": kappa for axis, kappa in kappas.items()},
                "failed": int(answers.codes.size - counts.sum()),
            }
        )
    return pd.DataFrame(rows)


def _comparisons(grid: pd.DataFrame) -> dict[Verdict, list[list[pd.Index]]]:
    """For each axis, what is compared: the majorities of several groups, or the runs of one."""

    def across(rows: pd.DataFrame, axis: str, fixed: list[str]) -> list[list[pd.Index]]:
        raters = (runs_by(each, [axis]) for _, each in groups(rows, fixed))
        return [each for each in raters if len(each) > 1]

    repeats = [[runs] for runs in runs_by(grid, AXES) if len(runs) > 1]
    return {
        Verdict.WORDING: across(coolest(grid), "variant", ["model"]),
        Verdict.MODEL: across(coolest(grid), "model", ["variant"]),
        Verdict.TEMPERATURE: across(grid, "temperature", ["model", "variant"]) + repeats,
    }


def _lowest(compared: list[Answers]) -> float:
    """Raters who all gave one and the same answer have no kappa, but agree."""
    made = [each for each in compared if (each.counts().sum(axis=1) >= 2).any()]
    return min((float(np.nan_to_num(each.kappa(), nan=1)) for each in made), default=np.nan)


def _mostly_failed(compared: Answers) -> bool:
    return bool((compared.counts().sum(axis=1) >= 2).mean() < 0.5)
