"""Whether the riskiest fifth of values holds the errors of `patterns`: python -m benchmarks.risk

It takes TCGA reports through the commands, with no review, and compares the dataset with the
registry. The fifth is of all the values of the registry's fields, whether it labels them or not.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from analytics.risk import fit
from benchmarks.registry import DATA, load_registry, load_reports, matches
from benchmarks.sites import new_site
from extraction.values import NO_ANSWER, Text, Value
from extraction.values.signs import Sign
from reviewapp.checking.weights import ASSUMED, FITTED

# Every second hospital in the order of size, fixed before any of their values was looked at.
HELD_OUT = {"CN", "BB", "QK", "MT", "MZ", "RS", "WA", "HL"}
OTHER_CANCERS = DATA.parent / "tcga-other-cancers"
SHARES = (0.05, 0.1, 0.2, 0.4)
# What was expected of each weight before the fit, which is held to these with a deviation of 0.5.
EXPECTED_BASELINE, SPREAD = -4.0, 0.5
EXPECTED = dict.fromkeys(FITTED, 0.5) | {
    Sign.UNMENTIONED: -2.0,
    Sign.BESIDE_A_CUE: 1.5,
    **dict.fromkeys([Sign.USUALLY_FOUND, Sign.RIVALLED, Sign.COUNTED], 1.0),
    **dict.fromkeys([Sign.PART_OF_A_STAGE, Sign.UNUSUAL], 1.0),
}


class Scored(NamedTuple):
    risk: float
    signs: int
    is_wrong: bool | None  # None where the registry has no label


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--fit", action="store_true", help="print weights, from the other hospitals")
    which.add_argument("--cancer", choices=["colorectal", "prostate", "kidney"])
    parser.add_argument("--schema", help="default: the built-in one for the cancer")
    options = parser.parse_args()
    schema = options.schema or options.cancer or "head_and_neck"
    if options.cancer:
        scored = score(OTHER_CANCERS / options.cancer, schema, lambda _: True)
    else:
        scored = score(DATA, schema, lambda site: (site in HELD_OUT) != options.fit)
    print_shares(scored)
    if options.fit:
        print_weights(scored)


def score(folder: Path, schema: str, is_wanted: Callable[[str], bool]) -> list[Scored]:
    reports = {
        case: report
        for case, report in load_reports(folder).items()
        if is_wanted(case.split("-")[1])
    }
    registry = load_registry(folder)
    fields = {key for labels in registry.values() for key in labels}
    with new_site("") as site:
        file = site.folder / "reports.csv"
        with file.open("w", encoding="utf-8", newline="") as out:
            rows = [(case, report.kind, report.text) for case, report in reports.items()]
            csv.writer(out).writerows([("case_id", "kind", "text"), *rows])
        site.table("import_reports", "TCGA", file, "--schema", schema)
        site.table("extract", "TCGA", "--model", "patterns", "--run", "Patterns")
        values = site.table("export", "TCGA", "dataset")
        listed = site.table("checking", "TCGA", "risks")
    signs = {
        (row["case_id"], row["field"]): sum(Sign[name.upper()] for name in row["signs"].split())
        for row in listed
    }
    print(f"{len(reports)} reports from {len({case.split('-')[1] for case in reports})} hospitals")
    return [
        Scored(
            float(row["risk"]), signs[case, key], not matches(key, label, value) if label else None
        )
        for row in values
        for case, key in [(row["case_id"], row["field"])]
        if key in fields
        for label in [registry.get(case, {}).get(key)]
        for value in [Value(Text(row["value"]) if row["state"] == "found" else NO_ANSWER)]
    ]


def held_by_riskiest(scored: list[Scored], share: float) -> float:
    """How many errors. Equal risks across the cut count in proportion, as a random order would."""
    sizes = Counter(value.risk for value in scored)
    errors = Counter(value.risk for value in scored if value.is_wrong)
    room, held = share * len(scored), 0.0
    for risk in sorted(sizes, reverse=True):
        taken = min(room, sizes[risk])
        room, held = room - taken, held + errors[risk] * taken / sizes[risk]
    return held


def print_shares(scored: list[Scored]) -> None:
    labelled = [value for value in scored if value.is_wrong is not None]
    errors = sum(bool(value.is_wrong) for value in labelled)
    print(f"{len(scored)} values, {len(labelled)} labelled, {errors} of which differ")
    print(f"The risks of the labelled add up to {sum(value.risk for value in labelled):.1f}")
    print("\n| riskiest | disagreements held |\n| --- | --- |")
    for share in SHARES:
        held = held_by_riskiest(scored, share)
        print(f"| {share:.0%} | {held / errors:.1%} ({held:.1f}/{errors}) |")


def print_weights(scored: list[Scored]) -> None:
    """A label was kept only if the report has the topic, so an abstention with none is right."""
    known = [
        value
        for value in scored
        if value.is_wrong is not None or value.signs & Sign.ABSTAINED
        if not any(value.signs & sign for sign in ASSUMED)
    ]
    design = np.array(
        [[1, *(bool(value.signs & sign) for sign in FITTED)] for value in known], float
    )
    model = fit(
        design,
        np.array([bool(value.is_wrong) for value in known], float),
        np.ones(len(known)),
        start=np.array([EXPECTED_BASELINE, *EXPECTED.values()]),
        spread=np.full(len(FITTED) + 1, SPREAD),
    )
    print("\n| sign | values | weight |\n| --- | --- | --- |")
    names = ["BASELINE", *(sign.name for sign in FITTED)]
    for name, count, weight in zip(names, design.sum(axis=0), model.weights, strict=True):
        print(f"| {name} | {count:.0f} | {weight:.2f} |")


if __name__ == "__main__":
    main()
