"""Accuracy and speed of the built-in model on the TCGA reports: python -m benchmarks.patterns"""

import random
import time
from collections import Counter, defaultdict

from benchmarks.noise import NOISES
from benchmarks.registry import load_registry, load_reports, matches
from extraction.patterns.reader import read_case
from extraction.schema import Schema, built_in_schema
from extraction.values import Report, Text, Value

# Runs that make a careless regex go back over the text again and again.
HOSTILE = {
    "spaces": " ",
    "digits": "1",
    "one long word": "a",
    "one word": "the ",
    "one cue word": "margin ",
    "node counts": "1/2 lymph nodes ",
    "headings": "PMH: gout, ",
    "habits": "smokes ",
    "plans": "recommend CT ",
    "denials": "no PNI, ",
    "relatives": "his mother smokes ",
    "amendments": "Amended report: PNI present. ",
    "boxes": "PNI ☐ ",
}
MEGABYTE = 1_000_000
NOISE_SEED = 0


def main() -> None:
    reports = load_reports()
    started = time.process_time()
    schema = built_in_schema()
    print(f"{time.process_time() - started:.2f} s of CPU time to load the schema")
    # The first pass also compiles the patterns and meets each word for the first time.
    for name in ("first", "second"):
        started = time.process_time()
        values = {case_id: read_case(schema, [report]) for case_id, report in reports.items()}
        rate = len(reports) / (time.process_time() - started)
        print(f"{rate:.0f} reports a second of CPU time on the {name} pass")
    print()
    print_accuracy(values)
    print_noise(schema, reports)
    print_growth(schema)


def print_accuracy(values: dict[str, dict[str, Value]]) -> None:
    """The patterns were tuned on every one of these reports."""
    labels: dict[str, dict[str, str]] = defaultdict(dict)
    for case_id, labelled in load_registry().items():
        for key, label in labelled.items():
            labels[key][case_id] = label
    results = defaultdict(list)
    for key, by_case in labels.items():
        commonest = Value(Text(Counter(by_case.values()).most_common(1)[0][0]))
        for case_id, label in by_case.items():
            right = matches(key, label, values[case_id][key])
            for row in (key, "all"):
                results[row, "patterns"].append(right)
                results[row, "commonest value"].append(matches(key, label, commonest))
    columns = ("patterns", "commonest value")
    print("| field |", " | ".join(columns), "|\n|" + " --- |" * (len(columns) + 1))
    for row in (*labels, "all"):
        print(f"| {row} |", " | ".join(share(results[row, column]) for column in columns), "|")


def print_noise(schema: Schema, reports: dict[str, Report]) -> None:
    print("\n| noise added | registry matched |\n| --- | --- |")
    for name, noise in NOISES.items():
        results = []
        for case_id, labels in load_registry().items():
            report = reports[case_id]
            text = noise(report.text, random.Random(f"{NOISE_SEED}{case_id}"))
            values = read_case(schema, [Report(report.kind, text)])
            results += [matches(key, label, values[key]) for key, label in labels.items()]
        print(f"| {name} | {share(results)} |")


def share(results: list[bool]) -> str:
    return f"{sum(results) / len(results):.1%} ({sum(results)}/{len(results)})"


def print_growth(schema: Schema) -> None:
    """Four times the text should take four times as long."""
    print("\n| hostile text | seconds for 1 MB | ratio to 0.25 MB |\n| --- | --- | --- |")
    for name, run in HOSTILE.items():
        small, large = (seconds_for(schema, run, size) for size in (MEGABYTE // 4, MEGABYTE))
        print(f"| {name} | {large:.2f} | {large / small:.1f} |")


def seconds_for(schema: Schema, run: str, size: int) -> float:
    report = Report("consultation", f"Tumor size {run * (size // len(run))}.")
    started = time.process_time()
    read_case(schema, [report])
    return time.process_time() - started


if __name__ == "__main__":
    main()
