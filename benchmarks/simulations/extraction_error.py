"""Whether raking gives back a true hazard ratio of 2 from values that were extracted with errors.

    python -m benchmarks.simulations.extraction_error [--replicates N]

The model has the extracted yes-or-no variable, and age. Its synthetic patients have tied times.
"""

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd

from analytics.survival.cox import CannotFit, fit
from analytics.survival.imputation import impute
from analytics.survival.raking import rake

SEED, TRUTH = 2026, 2.0
IMPUTATIONS = 10  # fewer than the product's, for speed


class Scenario(NamedTuple):
    cases: int = 1000
    reviewed: int = 150
    # The share of values that are wrong: in cases without an event, and with one.
    errors: tuple[float, float] = (0.15, 0.15)
    # Where set, the cases that were read as positive are drawn this many times as often.
    oversampled: float = 1
    # The share of cases whose reports do not say, among those with an event. Others have half.
    silent: float = 0


SCENARIOS = {
    "15% wrong": Scenario(),
    "5% wrong": Scenario(errors=(0.05, 0.05)),
    "errors related to the outcome": Scenario(errors=(0.03, 0.3)),
    "the same, stratified sample": Scenario(errors=(0.03, 0.3), oversampled=3),
    "15% wrong, with gaps": Scenario(silent=0.3),
    "15% wrong, 80 of 350 reviewed": Scenario(cases=350, reviewed=80),
}


def replicate(scenario: Scenario, rng: np.random.Generator) -> dict[str, float]:
    size = scenario.cases
    age = rng.normal(size=size)
    real = rng.random(size) < 0.4 + 0.1 * np.sign(age)
    failing = rng.exponential(160 / (TRUTH**real * np.exp(0.3 * age)))
    leaving = rng.uniform(1, 84, size)
    event = failing <= leaving
    outcome = pd.DataFrame({"months": np.ceil(np.minimum(failing, leaving)), "event": event})
    read = real ^ (rng.random(size) < np.take(scenario.errors, event.astype(int)))
    said = rng.random(size) >= scenario.silent * np.where(event, 1, 0.5)
    extracted, truth = (
        pd.DataFrame({"x": np.where(said, values, np.nan), "age": age}) for values in (read, real)
    )
    weights = draw(scenario, read, rng)
    uncorrected = fit(outcome[said], extracted[said]).coefficients[0]
    try:
        sample = outcome.loc[weights.index]
        truths = impute(sample, truth, seed=int(rng.integers(2**32)), imputations=IMPUTATIONS)
        row = rake(outcome, extracted, truths, weights).ratios.iloc[0]
    except CannotFit:
        return {"uncorrected": uncorrected}
    covered = row["hr_low"] <= TRUTH <= row["hr_high"]
    return {"uncorrected": uncorrected, "raked": row["coef"], "covered": float(covered)}


def draw(scenario: Scenario, read: np.ndarray, rng: np.random.Generator) -> pd.Series:
    """The weights of a sample of a fixed size."""
    strata = read * (scenario.oversampled != 1)
    claims = np.bincount(strata, np.where(strata, scenario.oversampled, 1))
    parts = []
    for stratum, quota in enumerate(np.rint(scenario.reviewed * claims / claims.sum())):
        members = np.flatnonzero(strata == stratum)
        drawn = rng.choice(members, int(quota), replace=False)
        parts.append(pd.Series(len(members) / quota, drawn))
    return pd.concat(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=1000, help="default: 1000")
    count, rng = parser.parse_args().replicates, np.random.default_rng(SEED)
    print("scenario,uncorrected,raked,bias,coverage,refused")
    for name, scenario in SCENARIOS.items():
        rows = pd.DataFrame(replicate(scenario, rng) for _ in range(count))
        uncorrected, raked = np.exp(rows[["uncorrected", "raked"]].mean())
        print(
            f'"{name}",{uncorrected:.2f},{raked:.2f},{raked / TRUTH - 1:+.1%},'
            f"{rows['covered'].mean():.1%},{rows['raked'].isna().mean():.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
