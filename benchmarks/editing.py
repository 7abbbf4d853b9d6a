"""Editing values in a large study while a run of all its cases is previewed and adopted.

    python -m benchmarks.editing --cases 100000
    python -m benchmarks.editing --cases 100000 --postgres postgres://postgres@127.0.0.1/postgres

The cases are synthetic, with 30 values each. An edit goes to a real server as the page sends it,
and changes the conditions, so that the reply holds a Charlson score that was worked out again.
"""

import argparse
import json
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from typing import Any

import httpx
import numpy as np

from benchmarks.sites import GROW, credentials, new_site

EDITS = 100
FIRST = """
    import json
    from django.test import Client
    made = study(cases=100, name="s")
    run(made, name="base")
    (client := Client()).force_login(member(made, "coordinator"))
    print(json.dumps({"session": client.cookies["sessionid"].value}))
"""
# Another run of every case, which gives one field otherwise.
SECOND = """
    from reviewapp.runs.models import Run, Value
    base = Run.objects.get()
    second = run(base.study, name="second", fields=["sex"], limit=1)
    others = base.study.cases.filter(pk__gt=1).values_list("pk", flat=True)
    done = {"status": "done", "finished_at": second.created_at}
    read = RunCase.objects.bulk_create(RunCase(run=second, case_id=pk, **done) for pk in others)
    male = {"field": "sex", "state": "found", "text": "male"}
    Value.objects.bulk_create(Value(run_case=run_case, **male) for run_case in read)
"""
ROW = re.compile(r'data-key="(\w+)" data-rest="(\w+)".*?name="stamp" value="(\w+)"', re.DOTALL)
KEY = "prior_conditions"


def edits(client: httpx.Client, cases: Iterator[int]) -> Iterator[float]:
    """The milliseconds that each took."""
    for case in cases:
        page = f"/studies/1/dataset/cases/{case}/"
        rows = {key: (stamp, rest) for key, rest, stamp in ROW.findall(client.get(page).text)}
        stamp, _ = rows.pop(KEY)
        shown = " ".join(map(".".join, rows.values()))
        typed = {"key": KEY, "answer": "COPD; dementia", "reason": "Synthetic"}
        start = time.monotonic()
        reply = client.post(f"{page}edit/", data=typed | {"stamp": stamp, "shown": shown})
        took = 1000 * (time.monotonic() - start)
        assert reply.json()["outcome"] == "done", reply.text
        yield took


def report(what: str, milliseconds: list[float]) -> None:
    middle, high = np.percentile(milliseconds, [50, 95])
    print(
        f"{what}: {len(milliseconds)} edits, median {middle:.0f} ms, 95th percentile {high:.0f} "
        f"ms, slowest {max(milliseconds):.0f} ms",
        flush=True,
    )


def timed(work: Callable[[], Any]) -> float:
    start = time.monotonic()
    work()
    return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--postgres", default="", metavar="URL", help="default: SQLite")
    parser.add_argument("--cases", type=int, default=100_000)
    options = parser.parse_args()
    with new_site(options.postgres) as site:
        person = json.loads(site.run(FIRST))
        url, _ = site.serve()
        with httpx.Client(base_url=url, timeout=600, **credentials(person)) as client:
            report("100 cases", list(edits(client, iter(range(1, EDITS + 1))))[1:])
            print("Cases and values:", site.run(GROW.format(more=options.cases - 100)), flush=True)
            site.run(SECOND)
            cases = count(101)
            report(f"{options.cases:,} cases", list(islice(edits(client, cases), EDITS)))
            with ThreadPoolExecutor(1) as pool:
                adopting = pool.submit(timed, lambda: site.table("adopt", "s", "--run", "second"))
                during = []
                for took in edits(client, cases):
                    during.append(took)
                    if adopting.done():
                        break
            report(f"while `adopt` took {adopting.result():.1f} s", during)
            report("after it", list(islice(edits(client, cases), EDITS)))


if __name__ == "__main__":
    main()
