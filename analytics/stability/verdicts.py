"""One line for each field: is it stable, and if not, to what is it sensitive?"""

from collections.abc import Sequence
from enum import StrEnum
from itertools import chain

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
            axis: [_as_compared(answers, raters) for raters in on_axis]
            for axis, on_axis in comparisons.items()
        }
        kappas = {axis: _lowest(axis_answers) for axis, axis_answers in compared.items()}
        weak = sorted((kappa, axis) for axis, kappa in kappas.items() if kappa < least_kappa)
        verdict = weak[0][1] if weak else Verdict.STABLE
        is_thin = any(map(_mostly_failed, chain.from_iterable(compared.values())))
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
        raters = (runs_by(group, [axis]) for _, group in groups(rows, fixed))
        return [compared for compared in raters if len(compared) > 1]

    repeats = [[runs] for runs in runs_by(grid, AXES) if len(runs) > 1]
    return {
        Verdict.WORDING: across(coolest(grid), "variant", ["model"]),
        Verdict.MODEL: across(coolest(grid), "model", ["variant"]),
        Verdict.TEMPERATURE: across(grid, "temperature", ["model", "variant"]) + repeats,
    }


def _as_compared(answers: Answers, raters: list[pd.Index]) -> Answers:
    """The majority of each group of runs, or the runs themselves if there is one group."""
    return answers.voted(raters) if len(raters) > 1 else answers.of(raters[0])


def _lowest(compared: list[Answers]) -> float:
    """Raters who all gave one and the same answer have no kappa, but agree."""
    made = [answers for answers in compared if (answers.counts().sum(axis=1) >= 2).any()]
    return min((float(np.nan_to_num(answers.kappa(), nan=1)) for answers in made), default=np.nan)


def _mostly_failed(compared: Answers) -> bool:
    return bool((compared.counts().sum(axis=1) >= 2).mean() < 0.5)
