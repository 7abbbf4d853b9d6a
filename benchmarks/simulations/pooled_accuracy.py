"""How often the interval of pooled accuracy covers, when a few cases are badly misread.

    python -m benchmarks.simulations.pooled_accuracy

Each replicate reviews 30 fields of 50 synthetic cases. In an ordinary case 2% of values are wrong.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analytics.estimation.intervals import clustered_size, weighted_share, wilson

SEED, REPLICATES = 2026, 2000
CASES, FIELDS, USUAL_ERROR = 50, 30, 0.02


class Scenario(NamedTuple):
    misread: float  # the share of cases
    error: float  # the share of their values that are wrong
    heaviest: float = 1  # the weight of half of the cases; the rest have 1


SCENARIOS = {
    "none misread": Scenario(0, 0),
    "2% of cases 60% wrong": Scenario(0.02, 0.6),
    "2% of cases 60% wrong, weights 1 and 5": Scenario(0.02, 0.6, 5),
    "5% of cases wholly wrong": Scenario(0.05, 1),
    "10% of cases 80% wrong": Scenario(0.1, 0.8),
}


def replicate(scenario: Scenario, rng: np.random.Generator) -> dict[str, float]:
    truth = 1 - scenario.misread * scenario.error - (1 - scenario.misread) * USUAL_ERROR
    cases = pd.Series(np.repeat(np.arange(CASES), FIELDS))
    errors = np.where(rng.random(CASES) < scenario.misread, scenario.error, USUAL_ERROR)
    right = pd.Series(rng.random(len(cases)) >= errors[cases])
    weights = pd.Series(np.where(cases % 2, scenario.heaviest, 1.0))
    accuracy, (low, high) = weighted_share(right, weights, cases)
    old_low, old_high = wilson(accuracy, clustered_size(right, weights, cases))
    return {
        "truth": truth,
        "bias": accuracy / truth - 1,
        "coverage": low <= truth <= high,
        "width": high - low,
        "0.1.0 coverage": old_low <= truth <= old_high,
        "0.1.0 width": old_high - old_low,
    }


def main() -> None:
    rng = np.random.default_rng(SEED)
    means = {
        name: pd.DataFrame(replicate(scenario, rng) for _ in range(REPLICATES)).mean()
        for name, scenario in SCENARIOS.items()
    }
    print(pd.DataFrame(means).T.round(4).to_string())


if __name__ == "__main__":
    main()
