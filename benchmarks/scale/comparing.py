"""The same work at two sizes: a table in which what grew most comes first, and its summary."""

import csv
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from benchmarks.scale.bench import Bench, call
from benchmarks.scale.timing import Timing
from tests.stand_in import StandIn

MOST_GROWTH = 3
GROWS, WITHIN = "growing", f"within {MOST_GROWTH} times"


class Pair(NamedTuple):
    label: str
    visit: str
    at_small: dict[str, Any]  # all that was found of it
    at_large: dict[str, Any]

    @property
    def small(self) -> Timing:
        return Timing(*self.at_small[self.visit])

    @property
    def large(self) -> Timing:
        return Timing(*self.at_large[self.visit])

    @property
    def ratio(self) -> float:
        return self.large.processor / self.small.processor

    def __str__(self) -> str:
        stopped = "stopped at " * self.large.was_stopped
        small, large = (f"{1000 * one.processor:,.0f}" for one in (self.small, self.large))
        return f"{self.label} ({small} ms, {stopped}{large})"


def add_arguments(parser: ArgumentParser, *, limit: float) -> None:
    parser.add_argument("--only", default="", metavar="REGEX", help="of the names")
    parser.add_argument(
        "--limit", type=float, default=limit, metavar="SECONDS", help="after which one is stopped"
    )


def find(bench: Bench, options: Namespace, function: str) -> list[dict[str, Any]]:
    """At each size. `function` gives `results` by label, and what was `left_out`."""
    found: list[dict[str, Any]] = []
    with StandIn() as ollama:
        for size in options.sizes:
            with bench.site(size, OLLAMA_HOST=ollama.host, CHARTQUORUM_IDLE_MINUTES="600") as site:
                asked = options.only, options.limit, found[0] if found else {}
                found.append(call(site, function, ollama.model, *asked))
    return found


def report(
    found: list[dict[str, Any]], judge: Callable[[Pair], str], verdicts: Sequence[str]
) -> None:
    """Of the first size and the last. `verdicts` has the worst first, and `WITHIN` last."""
    small, large = found[0]["results"], found[-1]["results"]
    pairs = [
        Pair(label, visit, small[label], large[label])
        for visit in ("first", "again")
        for label in large
        if label in small and visit in large[label]
    ]
    visits = dict.fromkeys(pair.visit for pair in pairs)
    pairs.sort(key=lambda pair: (verdicts.index(judge(pair)), -pair.ratio))
    rows = [_row(pair, judge(pair)) for pair in pairs]
    table = csv.DictWriter(sys.stdout, rows[0], lineterminator="\n")
    table.writeheader()
    table.writerows(rows)
    for visit in visits:
        own = [pair for pair in pairs if pair.visit == visit]
        print(f"\n{visit}: {len(own)} in all")
        for verdict in verdicts:
            such = [pair for pair in own if judge(pair) == verdict]
            listed = f": {'; '.join(map(str, such))}" if such and verdict != WITHIN else ""
            print(f"- {len(such)} {verdict}{listed}")
    if unpaired := sorted(small.keys() ^ large.keys()):
        print(f"\nTimed at only one size: {'; '.join(unpaired)}")
    if left_out := {name: why for each in found for name, why in each["left_out"].items()}:
        sys.exit(f"Left out: {', '.join(f'{name} ({why})' for name, why in left_out.items())}")


def _row(pair: Pair, verdict: str) -> dict[str, Any]:
    row = {"what": pair.label, "visit": pair.visit, "ratio": round(pair.ratio, 1)}
    row["verdict"] = verdict
    for size, timing in (("small", pair.small), ("large", pair.large)):
        row[f"{size}_processor_ms"] = round(1000 * timing.processor)
        row[f"{size}_clock_ms"] = round(1000 * timing.clock)
        row[f"{size}_queries"] = timing.queries
    return row | {"status": "stopped" if pair.large.was_stopped else pair.at_large["status"]}
