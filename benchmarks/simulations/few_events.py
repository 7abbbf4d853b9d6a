"""How often the intervals of a corrected C and of ΔC cover, with under 50 events.

    python -m benchmarks.simulations.few_events [--seed N] [--cohorts N] [--resamples N]

The truth is the C of the very models that a cohort gave, among 30,000 new synthetic patients.
"""

import argparse
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from analytics.estimation.intervals import TAIL, Z
from analytics.survival.batched_cox import Design, fit_resamples
from analytics.survival.bootstrap import Measure, draw_resamples, validate
from analytics.survival.cox import EVENTS_FOR_EACH_TERM
from analytics.survival.limits import corrected_with_limits
from analytics.survival.performance import concordance
from analytics.survival.resamples import Followed

NEW_PATIENTS, MOST_EVENTS = 30_000, 49
BASE = [0.2, 0.1, 0.5, 0.4]  # log hazard ratios: of a number, then of yes-or-no variables
KEYS = ["c_base_corrected", "c_full_corrected", "delta_c"]


class Scenario(NamedTuple):
    cases: int
    hazard: float
    added: list[float]


SCENARIOS = {
    "3 useless added": Scenario(300, 0.0032, [0, 0, 0]),
    "3 useful added": Scenario(300, 0.003, [-0.6, 0.3, 0.4]),
    "3 useful added, small cohort": Scenario(120, 0.0045, [-0.6, 0.3, 0.4]),
    "1 strong added": Scenario(150, 0.0038, [1.6]),
    "8 added, 2 of them useful": Scenario(250, 0.0036, [0.7, -0.5, 0, 0, 0, 0, 0, 0]),
}


class Trial(NamedTuple):
    events: int
    base: Measure
    full: Measure
    truths: list[float]  # in the order of KEYS


def patients(scenario: Scenario, size: int, rng: np.random.Generator) -> list[Design]:
    """The baseline model's design, and the enhanced one's."""
    effects = np.array([*BASE, *scenario.added])
    x = (rng.random((size, len(effects))) < 0.5) - 0.5
    x[:, 0] = rng.normal(size=size).round(1)
    failing = rng.exponential(1 / (scenario.hazard * np.exp(x @ effects)))
    leaving = rng.uniform(1, 84, size)
    followed = Followed(np.minimum(failing, leaving), failing <= leaving)
    return [Design(followed, x[:, : len(BASE)]), Design(followed, x)]


def trials(scenario: Scenario, cohorts: int, resamples: int, seed: int) -> Iterator[Trial]:
    """A cohort with too many events, or one that the product would refuse, is drawn again."""
    rng = np.random.default_rng(seed)
    new = patients(scenario, NEW_PATIENTS, rng)
    while cohorts:
        designs = patients(scenario, scenario.cases, rng)
        followed = designs[0].followed
        events = len(followed.event_places)
        if not EVENTS_FOR_EACH_TERM * designs[1].width <= events <= MOST_EVENTS:
            continue
        fits = [fit_resamples(design, followed.once, np.zeros(design.width)) for design in designs]
        if not all(fit.converged[0] for fit in fits):
            continue
        draws = draw_resamples(scenario.cases, resamples, seed=int(rng.integers(2**32)))
        base, full = validate(designs, draws)
        c_base, c_full = (
            concordance(large, fit.coefficients / own.scale * large.scale, large.followed.once)
            for fit, own, large in zip(fits, designs, new, strict=True)
        )
        truths = [c_base[0, 0], c_full[0, 0], c_full[0, 0] - c_base[0, 0]]
        yield Trial(events, base.c, full.c, truths)
        cohorts -= 1


def first_release_limits(key: str, measure: Measure) -> tuple[float, float]:
    """0.1.0's: ± 1.96 bootstrap SD for a C, and the location-shifted bootstrap for ΔC."""
    if key == "delta_c":
        shifted = measure.apparent - (measure.original - measure.corrected)
        return tuple(np.quantile(shifted, [TAIL, 1 - TAIL]))
    margin = Z * measure.apparent.std(ddof=1)
    return measure.corrected - margin, measure.corrected + margin


def judged(trial: Trial) -> Iterator[dict[str, object]]:
    row = corrected_with_limits("c", trial.base, trial.full, as_published=False)
    measures = [trial.base, trial.full, trial.full - trial.base]
    for key, measure, truth in zip(KEYS, measures, trial.truths, strict=True):
        low, high = row[f"{key}_low"], row[f"{key}_high"]
        old_low, old_high = first_release_limits(key, measure)
        yield {
            "measure": key,
            "events": trial.events,
            "truth": truth,
            "bias": row[key] - truth,
            "coverage": low <= truth <= high,
            "width": high - low,
            "0.1.0 coverage": old_low <= truth <= old_high,
            "0.1.0 width": old_high - old_low,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--cohorts", type=int, default=600, help="of each scenario; default: 600")
    parser.add_argument("--resamples", type=int, default=150, help="of each cohort; default: 150")
    options = parser.parse_args()
    for place, (name, scenario) in enumerate(SCENARIOS.items()):
        made = trials(scenario, options.cohorts, options.resamples, options.seed + place)
        rows = pd.DataFrame(row for trial in made for row in judged(trial))
        print(name, rows.groupby("measure").mean().round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
