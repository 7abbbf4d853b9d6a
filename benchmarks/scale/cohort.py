"""First visits to a cohort's pages, beside another release, and the memory that exports take.

Each visit is made by a new process, which has opened only the list of runs before.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from benchmarks.scale.bench import Bench, Size, call
from benchmarks.scale.versions import Version

STUDY = "Head and neck example"
PAGES = ["cohort", "survival", "made_variables"]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--other", type=Path, metavar="PROGRAM", help="its `chartquorum`")
    parser.add_argument(
        "--exports", nargs="*", default=["csv"], metavar="FORMAT", help="default: csv"
    )


def measure(bench: Bench, options: Namespace) -> None:
    for size in options.sizes:
        print(f"{size} on {bench}, in processor seconds")
        with bench.site(size) as site:
            _say("cohort, with nothing shelved", *call(site, "cohort_visits.visit", "cohort"))
            print(f"  stocking the shelf: {call(site, 'cohort_visits.stock'):.2f}", flush=True)
            took = {page: call(site, "cohort_visits.visit", page) for page in PAGES}
            for page, (first, again) in took.items():
                _say(page, first, again)
            if options.other:
                _compare(replace(bench, program=options.other), size, took["cohort"][0])
            _export(Version(site.folder, **site.env), options.exports)


def _compare(other: Bench, size: Size, seconds: float) -> None:
    with other.site(Size(size.cases, 0)) as site:
        first, again = call(site, "cohort_visits.visit", "cohort", True)
    _say("cohort, in the other release", first, again)
    print(f"  a first visit is {first / seconds:.1f} times as fast", flush=True)


def _say(what: str, first: float, again: float) -> None:
    print(f"  {what}: {first:.2f}, and again {again:.2f}", flush=True)


def _export(site: Version, formats: list[str]) -> None:
    for form in formats:
        for what in ("dataset", "cohort"):
            cost = site.measure("export", STUDY, what, "--format", form, "--out", "out")
            print(f"  {what} as {form}: {cost.processor:.1f}, {cost.megabytes:.0f} MB", flush=True)
