"""A hazard ratio where reports that follow a recurrence mention the finding.

    python -m benchmarks.simulations.hindsight

Synthetic patients go through the product's rule for late reports, its reader, its clock and its
fitter. Release 0.1.0 read every report, and dropped a value whose evidence followed the event.
"""

import datetime
import os
import tempfile
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import django
import numpy as np
import pandas as pd

from analytics.survival.cox import fit
from analytics.survival.landmark import from_landmark
from extraction.patterns.reader import read_case
from extraction.schema import built_in_source, parse_schema
from extraction.values import Report

SEED, REPLICATES, CASES = 1983, 300, 350
ORIGIN, DAYS_IN_MONTH = datetime.date(2020, 1, 1), 30.4375
SCHEMA, FIELD = parse_schema(built_in_source()), "perineural_invasion"


class Scenario(NamedTuple):
    ratio: float
    # By a case's true finding: the chance of a report after its recurrence, and what that says.
    later: dict[str, tuple[float, str]]


SCENARIOS = {
    "cases with the finding repeat it": Scenario(1, {"present": (0.3, "present")}),
    "cases without it repeat that": Scenario(1, {"absent": (0.55, "absent")}),
    "the recurrence has the finding": Scenario(2, {"absent": (0.5, "present")}),
}


@cache
def extracted(findings: tuple[str, ...]) -> tuple[str, set[int]]:
    """The value from a report of each finding, and which of them it cites."""
    texts = [Report("pathology", f"Perineural invasion: {finding}.", None) for finding in findings]
    value = read_case(SCHEMA, texts)[FIELD]
    return value.content.answer, {span.report for span in value.evidence}


def replicate(scenario: Scenario, rng: np.random.Generator) -> Iterator[dict[str, object]]:
    from reviewapp.studies.landmark import is_late
    from reviewapp.studies.models import LANDMARK_DAYS

    findings = np.where(rng.random(CASES) < 0.4, "present", "absent")
    recurs = np.ceil(rng.exponential(6000 / np.where(findings == "present", scenario.ratio, 1)))
    leaves = rng.integers(365, 1700, CASES)
    days, events = np.minimum(recurs, leaves), recurs <= leaves
    at_landmark, by_old_rule = [], []
    for finding, day, event in zip(findings, days, events, strict=True):
        chance, said = scenario.later.get(finding, (0, ""))
        reports = {0: finding} | ({day + 14: said} if event and rng.random() < chance else {})
        in_time = tuple(
            text
            for written, text in reports.items()
            if not is_late(ORIGIN + datetime.timedelta(written), ORIGIN, LANDMARK_DAYS)
        )
        at_landmark.append(extracted(in_time)[0])
        answer, cited = extracted(tuple(reports.values()))
        by_old_rule.append(None if 1 in cited else answer)
    outcome = pd.DataFrame({"months": days / DAYS_IN_MONTH, "event": events})
    wait = pd.Series(LANDMARK_DAYS / DAYS_IN_MONTH, outcome.index)
    for method, times, answers in [
        ("landmark", from_landmark(outcome, wait), at_landmark),
        ("0.1.0", outcome, by_old_rule),
    ]:
        values = pd.Series(answers, dtype=pd.CategoricalDtype(["absent", "present"]))
        known = values.reindex(times.index).dropna()
        ratio = fit(times.loc[known.index], known.to_frame(FIELD)).hazard_ratios().iloc[0]
        covers = ratio["hr_low"] <= scenario.ratio <= ratio["hr_high"]
        yield {"method": method, "log_hr": np.log(ratio["hr"]), "coverage": covers}


def summary(scenario: Scenario, rng: np.random.Generator) -> pd.DataFrame:
    rows = pd.DataFrame(row for _ in range(REPLICATES) for row in replicate(scenario, rng))
    means = rows.groupby("method", sort=False).mean()
    ratios = np.exp(means.pop("log_hr"))
    return means.assign(truth=scenario.ratio, hr=ratios, bias=ratios / scenario.ratio - 1)


def main() -> None:
    rng = np.random.default_rng(SEED)
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"CHARTQUORUM_DATA": folder, "DJANGO_SETTINGS_MODULE": "reviewapp.settings"}
        os.environ["CHARTQUORUM_SECRET_KEY"] = "no page is served"
        django.setup()
        summaries = {name: summary(scenario, rng) for name, scenario in SCENARIOS.items()}
    print(pd.concat(summaries).round(4).to_string())


if __name__ == "__main__":
    main()
