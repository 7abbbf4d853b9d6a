"""The same work at each size, as one table in which what grew most comes first."""

import csv
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from benchmarks.scale.bench import Bench, call
from benchmarks.scale.timing import Timing
from tests.stand_in import StandIn

MOST_GROWTH = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--only", default="", metavar="REGEX", help="of the names")
    parser.add_argument(
        "--limit", type=float, default=60, metavar="SECONDS", help="after which one is stopped"
    )


def compare(bench: Bench, options: Namespace, function: str) -> None:
    """`function` gives `results` by label, and what was `left_out`."""
    found = []
    with StandIn() as ollama:
        for size in options.sizes:
            with bench.site(size, OLLAMA_HOST=ollama.host, CHARTQUORUM_IDLE_MINUTES="600") as site:
                found.append(call(site, function, ollama.model, options.only, options.limit))
    small, large = found[0]["results"], found[-1]["results"]
    rows = [
        _row(label, visit, small[label], large[label])
        for label in large
        for visit in ("first", "again")
        if label in small and visit in large[label]
    ]
    table = csv.DictWriter(sys.stdout, rows[0], lineterminator="\n")
    table.writeheader()
    table.writerows(sorted(rows, key=lambda row: -row["ratio"]))
    for visit in dict.fromkeys(row["visit"] for row in rows):
        ratios = [row["ratio"] for row in rows if row["visit"] == visit]
        within = sum(ratio <= MOST_GROWTH for ratio in ratios)
        print(f"{visit}: {within} of {len(ratios)} within {MOST_GROWTH} times", file=sys.stderr)
    if left_out := {name: why for each in found for name, why in each["left_out"].items()}:
        sys.exit(f"Left out: {', '.join(f'{name} ({why})' for name, why in left_out.items())}")


def _row(label: str, visit: str, *results: dict[str, Any]) -> dict[str, Any]:
    small, large = (Timing(*result[visit]) for result in results)
    row = {"what": label, "visit": visit, "ratio": round(large.processor / small.processor, 1)}
    for size, timing in (("small", small), ("large", large)):
        row[f"{size}_processor_ms"] = round(1000 * timing.processor)
        row[f"{size}_clock_ms"] = round(1000 * timing.clock)
        row[f"{size}_queries"] = timing.queries
    return row | {"status": "stopped" if large.was_stopped else results[-1]["status"]}
