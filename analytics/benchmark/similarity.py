"""The benchmark of doi:10.1038/s41698-026-01521-y, where a match is a cosine above a threshold.

A *cosine table* has a row for each run and item: `run`, `case`, `field`, `cosine` (between the
run's value and the reviewed one), and the booleans `answered`, `failed`, `reference_answered` and
`reference_right` (the panel accepted the reviewed value).
"""

import numpy as np
import pandas as pd

from analytics.estimation.rates import CELLS, rates_of

THRESHOLDS = tuple(step / 100 for step in range(50, 91, 5))
# A to F are the paper's Table 10. It is silent on the last three, which are scored as errors.
SCENARIOS = {
    "A": ("tp", "A value that matches a right one"),
    "B": ("fp", "A value that matches a wrong one"),
    "C": ("tn", "Not inferred, as was rightly reviewed"),
    "D": ("fp", "A value that differs from the right answer"),
    "E": ("fn", "Not inferred, where the reviewed value was right"),
    "F": ("tn", "Not inferred, where the reviewed value was wrong"),
    "G": ("fp", "A value that differs from a wrong one (not in the paper)"),
    "H": ("fn", "Not inferred, as was wrongly reviewed (not in the paper)"),
    "I": ("fn", "A failure (not in the paper)"),
}


def judge(cosines: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """The score table that `ranking` takes, with each row's `scenario` and `cell`."""
    answered, right = cosines["answered"], cosines["reference_right"]
    given, matches = cosines["reference_answered"], cosines["cosine"] >= threshold
    conditions = {
        "I": cosines["failed"],
        "A": answered & matches & right,
        "B": answered & matches,
        "D": answered & right,
        "G": answered,
        "E": given & right,
        "F": given,
        "C": right,
    }
    scenario = pd.Series(np.select(list(conditions.values()), list(conditions), "H"), cosines.index)
    cell = scenario.map({letter: cell for letter, (cell, _) in SCENARIOS.items()})
    return cosines.assign(scenario=scenario, cell=cell, correct=cell.isin(["tp", "tn"]))


def scenario_table(judged: pd.DataFrame) -> pd.DataFrame:
    counts = judged.groupby(["run", "scenario"]).size()
    return pd.DataFrame(
        {"run": run, "scenario": letter, "meaning": meaning, "cell": cell}
        | {"count": int(counts.get((run, letter), 0))}
        for run in judged["run"].unique()
        for letter, (cell, meaning) in SCENARIOS.items()
    )


def sweep(cosines: pd.DataFrame) -> pd.DataFrame:
    """Each run's rates at each threshold."""
    return pd.DataFrame(
        {"run": run, "threshold": threshold, "n": len(rows)} | _rates(rows["cell"])
        for threshold in THRESHOLDS
        for run, rows in judge(cosines, threshold).groupby("run", sort=False)
    )


def calibration(cosines: pd.DataFrame, seeding_run: str | None) -> pd.DataFrame:
    """Two checks of each threshold.

    The paper's is how near the reviewed model comes to the F1 that the panel gave it. Ours counts
    the pairs that the cosine gets wrong, among those whose `same` is known from typed values.
    """
    known = cosines.dropna(subset=["same"])
    same = known["same"].astype(bool)
    own = cosines[cosines["run"] == seeding_run]
    panel = own.assign(cosine=1.0, answered=own["reference_answered"], failed=False)
    panel_f1 = _rates(judge(panel, 1)["cell"])["f1"]
    table = pd.DataFrame(
        {
            "threshold": threshold,
            "panel_f1": panel_f1,
            "seeding_f1": _rates(judge(own, threshold)["cell"])["f1"],
            "different_pairs": int((~same).sum()),
            "falsely_matched": int((~same & (known["cosine"] >= threshold)).sum()),
            "same_pairs": int(same.sum()),
            "falsely_parted": int((same & (known["cosine"] < threshold)).sum()),
        }
        for threshold in THRESHOLDS
    )
    return table.assign(gap=(table["seeding_f1"] - panel_f1).abs())


def _rates(cells: "pd.Series[str]") -> dict[str, float]:
    return rates_of(np.array([(cells == cell).sum() for cell in CELLS]))
