"""The same work at each size, as one table in which what grew most comes first."""

import csv
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import Any

from benchmarks.scale.bench import Bench, call
from benchmarks.scale.timing import Timing
from tests.stand_in import StandIn

MOST_GROWTH = 3
GROWS, BACKGROUND, WITHIN = VERDICTS = "growing", "with progress", f"within {MOST_GROWTH} times"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--only", default="", metavar="REGEX", help="of the names")
    parser.add_argument(
        "--limit", type=float, default=10, metavar="SECONDS", help="after which one is stopped"
    )


def compare(bench: Bench, options: Namespace, function: str) -> None:
    """`function` gives `results` by label, and what was `left_out`."""
    found = []
    with StandIn() as ollama:
        for size in options.sizes:
            with bench.site(size, OLLAMA_HOST=ollama.host, CHARTQUORUM_IDLE_MINUTES="600") as site:
                asked = options.only, options.limit, found[0] if found else {}
                found.append(call(site, function, ollama.model, *asked))
    report(found)


def report(found: list[dict[str, Any]]) -> None:
    small, large = found[0]["results"], found[-1]["results"]
    rows = [
        _row(label, visit, small[label], large[label])
        for label in large
        for visit in ("first", "again")
        if label in small and visit in large[label]
    ]
    table = csv.DictWriter(sys.stdout, rows[0], lineterminator="\n")
    table.writeheader()
    table.writerows(sorted(rows, key=lambda row: (VERDICTS.index(row["verdict"]), -row["ratio"])))
    for visit in dict.fromkeys(row["visit"] for row in rows):
        counts = Counter(row["verdict"] for row in rows if row["visit"] == visit)
        said = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS)
        print(f"{visit}: of {counts.total()}, {said}", file=sys.stderr)
    if left_out := {name: why for each in found for name, why in each["left_out"].items()}:
        sys.exit(f"Left out: {', '.join(f'{name} ({why})' for name, why in left_out.items())}")


def _row(label: str, visit: str, *results: dict[str, Any]) -> dict[str, Any]:
    small, large = (Timing(*result[visit]) for result in results)
    ratio = large.processor / small.processor
    verdict = GROWS if large.was_stopped or ratio > MOST_GROWTH else WITHIN
    row = {"what": label, "visit": visit, "ratio": round(ratio, 1)}
    row["verdict"] = BACKGROUND if large.shows_progress else verdict
    for size, timing in (("small", small), ("large", large)):
        row[f"{size}_processor_ms"] = round(1000 * timing.processor)
        row[f"{size}_clock_ms"] = round(1000 * timing.clock)
        row[f"{size}_queries"] = timing.queries
    return row | {"status": "stopped" if large.was_stopped else results[-1]["status"]}
