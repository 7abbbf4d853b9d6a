"""The five-year incidence of a failure that death can forestall.

    python -m benchmarks.simulations.competing_risks

Hazards are constant, so the true incidence is known. Times are whole days, and can be tied.
"""

import math

import numpy as np
import pandas as pd

from analytics.survival.curves import kaplan_meier, value_at
from analytics.survival.incidence import aalen_johansen, incidence_at

SEED, REPLICATES, CASES, MONTHS = 1978, 500, 350, 60
DAYS_IN_MONTH = 30.4375
# The monthly hazards of the failure and of death.
SCENARIOS = {"deaths are common": (0.005, 0.012), "the failure is rare": (0.001, 0.006)}


def replicate(failure: float, death: float, rng: np.random.Generator) -> dict[str, float]:
    truth = failure / (failure + death) * (1 - math.exp(-(failure + death) * MONTHS))
    fails, dies = rng.exponential(1 / failure, CASES), rng.exponential(1 / death, CASES)
    end = np.minimum.reduce([fails, dies, rng.uniform(24, 120, CASES)])
    months = np.ceil(end * DAYS_IN_MONTH) / DAYS_IN_MONTH
    outcome = pd.DataFrame({"months": months, "event": end == fails, "competing": end == dies})
    now, old = (
        incidence_at(aalen_johansen(outcome), MONTHS),
        value_at(kaplan_meier(outcome), MONTHS),
    )
    return {
        "truth": truth,
        "bias": now["incidence"] / truth - 1,
        "coverage": now["low"] <= truth <= now["high"],
        "0.1.0 bias": (1 - old["survival"]) / truth - 1,
        "0.1.0 coverage": old["low"] <= 1 - truth <= old["high"],
    }


def main() -> None:
    rng = np.random.default_rng(SEED)
    means = {
        name: pd.DataFrame(replicate(*hazards, rng) for _ in range(REPLICATES)).mean()
        for name, hazards in SCENARIOS.items()
    }
    print(pd.DataFrame(means).T.round(4).to_string())


if __name__ == "__main__":
    main()
