"""A true hazard ratio of 1, where reports written after a recurrence restate the finding.

Synthetic patients go through the product's reader, its choice of reports, its clock and its fitter.
"""

import datetime
import os
from functools import cache

import django
import numpy as np
import pandas as pd

from analytics.survival.cox import fit
from analytics.survival.landmark import from_landmark
from extraction.patterns.reader import read_case
from extraction.schema import built_in_source, parse_schema
from extraction.values import Report

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reviewapp.settings")
django.setup()

from reviewapp.cohorts.outcomes.mapping import Unit  # noqa: E402
from reviewapp.studies.landmark import is_late  # noqa: E402
from reviewapp.studies.models import LANDMARK_DAYS  # noqa: E402

SEED, REPLICATES, CASES = 1983, 300, 350
ORIGIN = datetime.date(2020, 1, 1)
SCHEMA, FIELD = parse_schema(built_in_source()), "perineural_invasion"
# The chance that a case's recurrence is followed by a report that restates its finding.
SCENARIOS = {
    "late reports of cases with the finding": {"present": 0.3, "absent": 0.0},
    "late reports of cases without it": {"present": 0.0, "absent": 0.55},
}


@cache
def extracted(finding: str, reports: int) -> tuple[str, set[int]]:
    """The value from so many reports, and which of them it cites."""
    texts = [Report("pathology", f"Perineural invasion: {finding}.", None)] * reports
    value = read_case(SCHEMA, texts)[FIELD]
    return value.content.answer, {span.report for span in value.evidence}


def replicate(chance: np.random.Generator, restated: dict[str, float]) -> dict[str, pd.DataFrame]:
    """The hazard ratio by each method."""
    recurs, leaves = np.ceil(chance.exponential(6000, CASES)), chance.integers(365, 1700, CASES)
    days, events = np.minimum(recurs, leaves), recurs <= leaves
    outcome = pd.DataFrame({"months": days * Unit.DAYS.months, "event": events})
    at_landmark, by_old_rule = [], []
    for day, event in zip(days, events, strict=True):
        finding = "present" if chance.random() < 0.4 else "absent"
        written = [0] + [int(day) + 14] * int(event and chance.random() < restated[finding])
        dates = [ORIGIN + datetime.timedelta(offset) for offset in written]
        in_time = [date for date in dates if not is_late(date, ORIGIN, LANDMARK_DAYS)]
        at_landmark.append(extracted(finding, len(in_time))[0])
        answer, cited = extracted(finding, len(written))
        by_old_rule.append(None if any(written[report] > day for report in cited) else answer)
    wait = pd.Series(LANDMARK_DAYS * Unit.DAYS.months, outcome.index)
    return {
        "landmark": hazard_ratio(from_landmark(outcome, wait), at_landmark),
        "0.1.0": hazard_ratio(outcome, by_old_rule),
    }


def hazard_ratio(outcome: pd.DataFrame, answers: list[str | None]) -> pd.DataFrame:
    values = pd.Series(answers, dtype=pd.CategoricalDtype(["absent", "present"]))
    known = values.reindex(outcome.index).dropna()
    return fit(outcome.loc[known.index], known.to_frame(FIELD)).hazard_ratios()


def main() -> None:
    chance = np.random.default_rng(SEED)
    print("scenario,method,hazard_ratio,bias,coverage")
    for scenario, restated in SCENARIOS.items():
        results = [replicate(chance, restated) for _ in range(REPLICATES)]
        for method in results[0]:
            ratios = pd.concat(result[method] for result in results)
            mean = np.exp(np.log(ratios["hr"]).mean())
            coverage = ((ratios["hr_low"] <= 1) & (ratios["hr_high"] >= 1)).mean()
            print(f"{scenario},{method},{mean:.2f},{mean - 1:+.1%},{coverage:.1%}")


if __name__ == "__main__":
    main()
