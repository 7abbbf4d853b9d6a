"""Thirty simulated reviewers, each saving a verdict a second, in a large study during a run.

    python -m benchmarks.load --postgres postgres://postgres@127.0.0.1/postgres --cases 100000
    python -m benchmarks.load --cases 10000

The cases are synthetic, with 30 values each, and the run is on a stand-in model. Before the load it
counts the queries of each list page, first at 100 cases.
"""

import argparse
import json
import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
import numpy as np

from benchmarks.sites import GROW, credentials, new_site, seat_panels
from tests.installation import Installation
from tests.stand_in import StandIn

PANELS, CASES_EACH, SECONDS_A_CALL = 10, 5, 1.0
FIRST = """
    made = study(cases=100, name="s")
    run(made, name="base")
    member(made, "coordinator", name="Counter")
"""
COUNT = """
    import json, re, time
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext
    from reviewapp.access.models import User
    (client := Client(HTTP_HOST="localhost")).force_login(User.objects.get(name="Counter"))
    pages = "cases/ runs/ runs/1/ runs/1/rules/ runs/1/rules/flags/ rounds/ references/ benchmarks/"
    pages = ["", *pages.split(), "stability/", "people/", "cohort/", "cohort/?page=2"]
    pages.append("../../audit/")
    found = {}
    client.get("/")
    for page in pages:
        start = time.monotonic()
        with CaptureQueriesContext(connection) as queries:
            address = f"/studies/1/{page}".replace("/studies/1/../..", "")
            assert client.get(address).status_code == 200, page
        # The sign-in is renewed by the clock, whatever the page.
        own = [each for each in queries if not re.search("^BEGIN|^COMMIT|_session", each["sql"])]
        found[address] = [len(own), round(time.monotonic() - start, 2)]
    print(json.dumps(found))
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


def count_queries(site: Installation, cases: int) -> None:
    site.run(FIRST)
    few = json.loads(site.run(COUNT))
    print("Cases and values:", site.run(GROW.format(more=cases - 100)), flush=True)
    for page, (queries, seconds) in json.loads(site.run(COUNT)).items():
        print(f"{page}: {few[page][0]} queries, then {queries} in {seconds} s", flush=True)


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
        count_queries(site, options.cases)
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
