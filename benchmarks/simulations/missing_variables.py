"""Hazard ratios and the test of added value, when many cases lack a variable.

    python -m benchmarks.simulations.missing_variables [--replicates N]

Each replicate has 350 synthetic cases. A stage with a true ratio of 1.5 is always known. HPV and
pack-years are missing at random, given the stage and the event: charts of early-stage patients who
died are the thinnest. `noise` has no effect, and shows how often added value is found falsely.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import special

from analytics.survival.cox import CannotFit, fit
from analytics.survival.imputation import impute
from analytics.survival.pooling import likelihood_ratio, pooled_ratios

SEED, REPLICATES, CASES = 2026, 200, 350
TRUE_RATIOS = {"stage": 1.5, "hpv": 0.5, "pack_years": 1.3, "noise": 1.0}  # pack-years in SDs
WITHOUT_NOISE = ["stage", "hpv", "pack_years"]


def cohort(rng: np.random.Generator, size: int = CASES) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The outcomes, and the predictors with none missing."""
    stage, pack_years = rng.random(size) < 0.5, rng.normal(size=size)
    hpv = rng.random(size) < special.expit(0.3 - 0.6 * stage - 0.5 * pack_years)
    whole = pd.DataFrame(
        {"stage": stage, "hpv": hpv, "pack_years": pack_years, "noise": rng.normal(size=size)},
        dtype=float,
    )
    failing = rng.exponential(1 / (0.008 * np.exp(whole @ np.log(list(TRUE_RATIOS.values())))))
    leaving = rng.uniform(1, 84, size)
    outcome = pd.DataFrame({"months": np.minimum(failing, leaving), "event": failing <= leaving})
    return outcome, whole


def with_gaps(outcome: pd.DataFrame, whole: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    is_thin = outcome["event"] & (whole["stage"] == 0)
    given = whole.copy()
    for name, (usual, thin) in {
        "hpv": (0.45, 0.6),
        "pack_years": (0.2, 0.3),
        "noise": (0.3, 0.3),
    }.items():
        given[name] = given[name].mask(rng.random(len(given)) < np.where(is_thin, thin, usual))
    return given


def replicate(rng: np.random.Generator) -> list[pd.DataFrame]:
    outcome, whole = cohort(rng)
    given = with_gaps(outcome, whole, rng)
    methods = {
        "nothing missing": [whole],
        "imputed": impute(outcome, given, seed=int(rng.integers(2**31))),
        "complete cases": [given.dropna()],
    }
    found = []
    for method, tables in methods.items():
        own = outcome.loc[tables[0].index]
        try:
            fulls = [fit(own, table) for table in tables]
            bases = [fit(own, table[WITHOUT_NOISE]) for table in tables]
        except CannotFit:
            continue
        _, p_value = likelihood_ratio(bases, fulls)
        counts = {"n": len(own), "events": own["event"].sum(), "false_gain": p_value < 0.05}
        found.append(pooled_ratios(fulls).assign(method=method, **counts))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=REPLICATES)
    rng = np.random.default_rng(SEED)
    rows = pd.concat(
        table for _ in range(parser.parse_args().replicates) for table in replicate(rng)
    )
    truth = rows["variable"].map(TRUE_RATIOS)
    rows = rows.assign(truth=truth, coverage=(rows["hr_low"] <= truth) & (truth <= rows["hr_high"]))
    groups = rows.groupby(["method", "variable"], sort=False)
    means = groups[["n", "events", "truth", "coef", "coverage", "false_gain"]].mean()
    means["hr"] = np.exp(means.pop("coef"))
    means["bias"], means["replicates"] = means["hr"] / means["truth"] - 1, groups.size()
    print(means.round(3).to_string())


if __name__ == "__main__":
    main()
