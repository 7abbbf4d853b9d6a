"""Each long write: the longest that it holds the write lock, and a reviewer's saves meanwhile.

Each import has a row for each of the study's cases. The reviewer saves five times a second through
a real server, whether or not the last save is back. Rewriting the file stops for each save, so
there the pauses grow until it can finish.
"""

import itertools
import os
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from subprocess import CalledProcessError
from typing import Any

import httpx
import numpy as np

from benchmarks.scale.bench import Bench, call
from benchmarks.sites import credentials
from tests.stand_in import StandIn

SECONDS_APART = 0.2
REWRITE = "rewrite the file"
# Each step of a round needs the one before, and correcting needs the known cases' reports. Those
# that make the study larger come late, and the erasure has the registry's answers to copy.
WRITES = [
    *("nothing", "start a run", "add cases to a run", "start a benchmark", "try a draft"),
    *("start an experiment", "draw splits", "share checks", "release texts", "open a round"),
    *("replace a reviewer", "close a round", "freeze a reference", "freeze the dataset"),
    *("adopt a run", "apply rules", "import values", "import outcomes", "import a registry"),
    *("import codes", "import edits", "import more reports", "import corrected reports"),
    *("import new cases", "erase a case", REWRITE),
]
HEADINGS = [
    *("write", "seconds in all", "longest transaction", "its processor seconds"),
    *("saves", "failed", "95th percentile, ms", "longest save, ms"),
]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", choices=WRITES, default=WRITES, metavar="WRITE")


def measure(bench: Bench, options: Namespace) -> None:
    for size in options.sizes:
        with StandIn() as ollama, bench.site(size, OLLAMA_HOST=ollama.host) as site:
            os.sync()  # or the first commits would wait for the copy to reach the disk
            reviewer = call(site, "writing.reviewer")
            url, _ = site.serve()
            print(f"\n{size} on {bench}\n")
            _print_row(HEADINGS)
            _print_row(["---"] * len(HEADINGS))
            with httpx.Client(base_url=url, timeout=60, **credentials(reviewer)) as client:
                saves = _saves(client, reviewer["verdicts"])
                next(saves)()
                for name in options.only:
                    if name == REWRITE and bench.postgres:
                        continue
                    write = partial(call, site, "writing.do", name, size.round, ollama.model)
                    _print_row([name, *_figures(write, saves, _pauses(name))])


def _print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _saves(client: httpx.Client, verdicts: list[int]) -> Iterator[Callable[[], bool]]:
    def save(verdict: int, revision: int) -> bool:
        given = {"verdict": ("agree", "disagree")[revision % 2], "revision": revision}
        try:
            return client.post(f"/review/verdicts/{verdict}/", data=given).status_code == 200
        except httpx.TransportError:
            return False

    for revision in itertools.count():
        for verdict in verdicts:
            yield partial(save, verdict, revision)


def _pauses(name: str) -> Iterator[float]:
    growth = 1.4 if name == REWRITE else 1
    return (SECONDS_APART * growth**count for count in itertools.count())


def _figures(
    write: Callable[[], Any], saves: Iterator[Callable[[], bool]], pauses: Iterator[float]
) -> list[str]:
    def timed(save: Callable[[], bool], began: float) -> tuple[float, bool, float]:
        return began, save(), 1000 * (time.time() - began)

    with ThreadPoolExecutor(50) as pool:
        writing, sent = pool.submit(write), []
        while not writing.done():
            sent.append(pool.submit(timed, next(saves), time.time()))
            wait([writing], timeout=next(pauses))
    try:
        did = writing.result()
    except CalledProcessError:  # it has printed why, and the others can still be timed
        return ["FAILED"]
    seconds = did["ended"] - did["began"]
    figures = [f"{seconds:.1f}", f"{did['held']:.2f}", f"{did['held_processor']:.2f}"]
    during = [one for each in sent if did["began"] <= (one := each.result())[0] <= did["ended"]]
    if not during:
        return [*figures, "0", "0", "", ""]
    failed = sum(not is_saved for _, is_saved, _ in during)
    high, most = np.percentile([took for *_, took in during], [95, 100])
    return [*figures, *(f"{figure:,.0f}" for figure in (len(during), failed, high, most))]
