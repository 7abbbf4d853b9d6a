"""Thirty simulated reviewers, each saving a verdict a second, in a large study during a run.

    python -m benchmarks.load --postgres postgres://postgres@127.0.0.1/postgres --cases 100000
    python -m benchmarks.load --cases 10000

The cases are synthetic, with 30 values each, and the run is on a stand-in model.
"""

import argparse
import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
import numpy as np

from benchmarks.sites import GROW, credentials, new_site, seat_panels
from tests.stand_in import StandIn

PANELS, CASES_EACH, SECONDS_A_CALL = 10, 5, 1.0
FIRST = """
    made = study(cases=100, name="s")
    run(made, name="base")
"""


def review(url: str, reviewer: dict[str, Any], seconds: int) -> list[tuple[str, int, float]]:
    """What was asked, its status and its milliseconds. Each starts somewhere else in a case."""
    timed, chance = [], random.Random(reviewer["session"])
    steps = [
        (case, at, each) for case, own in reviewer["cases"].items() for at, each in enumerate(own)
    ]
    start = time.monotonic() + chance.random()
    with httpx.Client(base_url=url, timeout=60, **credentials(reviewer)) as client:

        def ask(what: str, method: str, address: str, **more: Any) -> None:
            before = time.monotonic()
            status = client.request(method, address, **more).status_code
            timed.append((what, status, 1000 * (time.monotonic() - before)))

        for tick, (case, at, verdict) in enumerate(steps[chance.randrange(30) :][:seconds]):
            time.sleep(max(0, start + tick - time.monotonic()))
            if at == 0:
                ask("opening a case", "GET", f"/review/cases/{case}/")
            ask(
                "a save",
                "POST",
                f"/review/verdicts/{verdict}/",
                data={"verdict": "agree", "revision": 0},
            )
    return timed


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--postgres", default="", metavar="URL", help="default: SQLite")
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    with (
        StandIn(latency=SECONDS_A_CALL) as ollama,
        new_site(options.postgres, OLLAMA_HOST=ollama.host, OLLAMA_NUM_PARALLEL="2") as site,
    ):
        site.run(FIRST)
        print("Cases and values:", site.run(GROW.format(more=options.cases - 100)), flush=True)
        reviewers = seat_panels(site, PANELS, CASES_EACH)
        site.queue_run(ollama.model)
        url, _ = site.serve()
        time.sleep(5)  # for the worker to start
        with ThreadPoolExecutor(len(reviewers)) as pool:
            done = list(pool.map(lambda each: review(url, each, options.seconds), reviewers))
        took, failed = defaultdict(list), 0
        for what, status, milliseconds in (each for own in done for each in own):
            took[what].append(milliseconds)
            failed += status != 200
        for what, each in took.items():
            middle, high = np.percentile(each, [50, 95])
            print(
                f"{what}: {len(each):,} times, median {middle:.0f} ms, 95th percentile {high:.0f} "
                "ms"
            )
        errors = site.log.count("OperationalError")
        print(f"{failed} failed, {errors} lock errors logged, {len(ollama.requests)} model calls")


if __name__ == "__main__":
    main()
