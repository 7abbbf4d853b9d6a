"""What the benchmarks of a model share: their options, their reports and their clock."""

import argparse
import csv
import os
import random
from collections.abc import Collection
from pathlib import Path

from benchmarks.registry import DATA, load_registry, load_reports
from extraction.values import Report

NOTES = DATA.parent / "sample-notes" / "consultations.csv"


def options(description: str | None, reports: int, model: str = "") -> argparse.ArgumentParser:
    """With `model`, for a benchmark that speaks to one model itself."""
    parser = argparse.ArgumentParser(description=description)
    if model:
        parser.add_argument("--host", default=os.environ.get("OLLAMA_HOST", ""))
        parser.add_argument("--model", default=model)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--reports", type=int, default=reports)
    parser.add_argument("--longest", type=int, help="draw from reports of up to these characters")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--skip", type=int, default=0, help="pass over the first that are drawn")
    return parser


def draw(arguments: argparse.Namespace, labelled: Collection[str] = ()) -> dict[str, Report]:
    """A seeded sample of the reports that are short enough and have labels for these fields."""
    reports, registry = load_reports(), load_registry()
    longest = arguments.longest or float("inf")
    eligible = sorted(
        case
        for case, report in reports.items()
        if len(report.text) <= longest and registry[case].keys() >= set(labelled)
    )
    count = arguments.skip + arguments.reports
    drawn = random.Random(arguments.seed).sample(eligible, count)[arguments.skip :]
    print(f"{len(drawn)} reports drawn from {len(eligible)}", flush=True)
    return {case: reports[case] for case in drawn}


def processor_seconds(pid: int) -> float:
    """That a process has used so far, on Linux. Its children's are not counted."""
    numbers = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(numbers[11]) + int(numbers[12])) / os.sysconf("SC_CLK_TCK")


def consultations() -> dict[str, Report]:
    with NOTES.open(encoding="utf-8", newline="") as file:
        return {row["case_id"]: Report(row["kind"], row["text"]) for row in csv.DictReader(file)}


def shortest_notes(count: int) -> dict[str, Report]:
    """The shortest that speak of smoking, so that there is something to find."""
    notes = sorted(consultations().items(), key=lambda note: len(note[1].text))
    return dict([note for note in notes if "smok" in note[1].text.lower()][:count])
