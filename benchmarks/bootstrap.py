"""The batched bootstrap against a plain lifelines loop, on the same resamples in one run.

    python -m benchmarks.bootstrap [--looped N]

Both refit two models and give each one's apparent and test C and integrated Brier score. The loop
is timed on the first N of the 1,000 resamples, since each costs it the same.

Then the command `analyze survival` is timed, from its start to its stored tables, on those cases
with some values taken out. It imputes, resamples both models, and does so on complete cases too.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index

from analytics.survival.batched_cox import Design
from analytics.survival.bootstrap import RESAMPLES, draw_resamples, validate
from analytics.survival.performance import HORIZON
from analytics.survival.resamples import Followed

BASE = ["age", "male", "t34", "n23"]
MODELS = [BASE, [*BASE, "hpv", "smoker", "charlson"]]
MISSING = {"t34": 0.05, "n23": 0.05, "hpv": 0.5, "smoker": 0.2, "charlson": 0.1}
MONTHS = np.arange(HORIZON + 1)


def simulate(size: int, seed: int = 0, hazard: float = 0.004) -> pd.DataFrame:
    """About one case in six has an event, as in the paper, and times are whole days."""
    rng = np.random.default_rng(seed)
    cases = pd.DataFrame({"age": rng.normal(62, 10, size).round(1)})
    for name, share in zip(MODELS[1][1:], [0.75, 0.4, 0.5, 0.5, 0.65, 0.35], strict=True):
        cases[name] = (rng.random(size) < share).astype(float)
    risk = np.exp((cases - cases.mean()) @ [0.02, 0.1, 0.5, 0.4, -0.6, 0.3, 0.4])
    failing, leaving = rng.exponential(1 / (hazard * risk)), rng.uniform(1, 84, size)
    months = np.ceil(np.minimum(failing, leaving) * 30.4375) / 30.4375
    return cases.assign(months=months, event=failing <= leaving)


def looped(cases: pd.DataFrame, draws: np.ndarray, penalizer: float = 0) -> np.ndarray:
    """By model and resample: apparent C, test C, apparent IBS, test IBS."""
    results = [[], []]
    for drawn in draws:
        resample = cases.iloc[drawn].reset_index(drop=True)
        for columns, rows in zip(MODELS, results, strict=True):
            table = resample[[*columns, "months", "event"]]
            model = CoxPHFitter(penalizer=penalizer).fit(table, "months", "event")
            scores = [_scores(model, each) for each in (resample, cases)]
            rows.append(np.array(scores).T.ravel())
    return np.array(results)


def batched(cases: pd.DataFrame, draws: object, penalizer: float = 0) -> np.ndarray:
    followed = Followed(cases["months"], cases["event"])
    designs = [Design(followed, cases[columns].to_numpy()) for columns in MODELS]
    return np.array(
        [
            np.column_stack([each.c.apparent, each.c.test, each.ibs.apparent, each.ibs.test])
            for each in validate(designs, draws, penalizer=penalizer)
        ]
    )


def _scores(model: CoxPHFitter, cases: pd.DataFrame) -> tuple[float, float]:
    months, events = cases["months"].to_numpy(), cases["event"].to_numpy()
    risks = model.predict_partial_hazard(cases).to_numpy()
    # Rounded, or cases that are alike could differ in the last digit and so not tie.
    c = concordance_index(months, -np.log(risks).round(11), events)
    # lifelines would interpolate between event times.
    hazard = model.baseline_cumulative_hazard_.iloc[:, 0].asof(MONTHS.astype(float)).fillna(0)
    survival = np.exp(-np.outer(risks, hazard))
    # An event is no longer at risk of being censored at its own time.
    just_before = months - 1e-9 * events
    staying = KaplanMeierFitter().fit(just_before, ~events).survival_function_at_times
    failed = (months[:, None] <= MONTHS) & events[:, None]
    of_event = np.divide(1, staying(just_before).to_numpy(), out=np.zeros(len(cases)), where=events)
    scores = failed * survival**2 * of_event[:, None]
    scores += (months[:, None] > MONTHS) * (1 - survival) ** 2 / staying(MONTHS).to_numpy()
    by_month = scores.mean(axis=0)
    return c, (by_month[1:] + by_month[:-1]).mean() / 2


def whole_analysis(cases: pd.DataFrame, folder: Path) -> float:
    """In seconds of the processor."""

    def command(*arguments: object) -> float:
        before = os.times()
        subprocess.run(
            [sys.executable, "-m", "reviewapp", *map(str, arguments)],
            env=os.environ | {"CHARTQUORUM_DATA": str(folder / "data"), "DATABASE_URL": ""},
            check=True,
            capture_output=True,
        )
        return sum(os.times()[2:4]) - sum(before[2:4])

    rng, study, file = np.random.default_rng(0), f"n{len(cases)}", folder / "outcomes.csv"
    gaps = {name: cases[name].mask(rng.random(len(cases)) < MISSING[name]) for name in MISSING}
    cases.assign(**gaps).to_csv(file, index_label="id")
    command("import_outcomes", study, file, "--endpoint", "OS=months:event", "--unit", "months")
    added = [name for name in MODELS[1] if name not in BASE]
    return command(
        "analyze", study, "survival", "--base", ",".join(BASE), "--added", ",".join(added)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--looped", type=int, default=40, help="default: 40")
    count = parser.parse_args().looped
    print("    n  events  times faster  largest difference: C      IBS")
    hundreds = {}
    for size in (355, 3500):
        cases = simulate(size)
        start = time.process_time()
        ours = batched(cases, draw_resamples(size, seed=1))
        middle = time.process_time()
        theirs = looped(cases, np.vstack(list(draw_resamples(size, count, seed=1))))
        ratio = (time.process_time() - middle) / count * RESAMPLES / (middle - start)
        hundreds[size] = (time.process_time() - middle) / count * 100
        gaps = np.abs(ours[:, :count] - theirs)
        print(
            f"{size:5}  {cases['event'].sum():6}  {ratio:12.0f}  "
            f"{gaps[..., :2].max():21.0e}  {gaps[..., 2:].max():7.0e}"
            f"   ({middle - start:.1f} s, {ours.shape[1]} converged)"
        )
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB")
    print("    n  whole analysis  100 resamples of the loop")
    with tempfile.TemporaryDirectory() as folder:
        for size, loop in hundreds.items():
            print(
                f"{size:5}  {whole_analysis(simulate(size), Path(folder)):12.1f} s  {loop:23.1f} s"
            )


if __name__ == "__main__":
    main()
