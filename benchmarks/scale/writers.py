"""Each long write: the longest that it holds the write lock, and a reviewer's saves meanwhile.

Each import has a row for each of the study's cases. The reviewer saves five times a second through
a real server, whether or not the last save is back.
"""

import itertools
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import httpx
import numpy as np

from benchmarks.scale.bench import Bench, call
from benchmarks.sites import credentials
from tests.stand_in import StandIn

SECONDS_APART = 0.2
# Correcting needs the known cases' reports, and each step of a round the one before.
WRITES = [
    *("nothing", "reports of new cases", "reports of known cases", "corrected reports", "values"),
    *("outcomes", "registry", "edits", "codes", "start a run", "add cases to a run"),
    *("start a benchmark", "open a round", "replace a reviewer", "close a round"),
    *("freeze a reference", "freeze the dataset", "adopt a run", "apply rules", "erase"),
]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", choices=WRITES, default=WRITES, metavar="WRITE")


def measure(bench: Bench, options: Namespace) -> None:
    for size in options.sizes:
        print(f"{size} on {bench}. Seconds are by the clock, with the processor's in brackets.")
        with StandIn() as ollama, bench.site(size, OLLAMA_HOST=ollama.host) as site:
            reviewer = call(site, "writing.reviewer")
            url, _ = site.serve()
            with httpx.Client(base_url=url, timeout=60, **credentials(reviewer)) as client:
                saves = _saves(client, reviewer["verdicts"])
                next(saves)()
                for name in options.only:
                    _report(name, partial(call, site, "writing.do", name, size.round), saves)


def _saves(client: httpx.Client, verdicts: list[int]) -> Iterator[Callable[[], int]]:
    def save(verdict: int, revision: int) -> int:
        given = {"verdict": ("agree", "disagree")[revision % 2], "revision": revision}
        return client.post(f"/review/verdicts/{verdict}/", data=given).status_code

    for revision in itertools.count():
        for verdict in verdicts:
            yield partial(save, verdict, revision)


def _report(name: str, write: Callable[[], Any], saves: Iterator[Callable[[], int]]) -> None:
    def timed(save: Callable[[], int]) -> tuple[float, int, float]:
        began = time.time()
        return began, save(), 1000 * (time.time() - began)

    with ThreadPoolExecutor(50) as pool:
        writing, sent = pool.submit(write), []
        while not writing.done():
            sent.append(pool.submit(timed, next(saves)))
            time.sleep(SECONDS_APART)
    did = writing.result()
    during = [one for each in sent if did["began"] <= (one := each.result())[0] <= did["ended"]]
    print(
        f"  {name}: {did['ended'] - did['began']:.1f} s ({did['processor']:.1f}); longest "
        f"transaction {did['held']:.2f} s ({did['held_processor']:.2f})",
        end="",
    )
    if during:
        middle, high, most = np.percentile([took for *_, took in during], [50, 95, 100])
        failed = sum(status != 200 for _, status, _ in during)
        print(
            f"; {len(during)} saves, {failed} failed, median {middle:.0f} ms, 95th percentile "
            f"{high:.0f}, longest {most:.0f}",
            end="",
        )
    print(flush=True)
