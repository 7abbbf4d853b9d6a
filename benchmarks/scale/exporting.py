"""`patterns` and every export of its values, against another version.

The reports are TCGA's, under the head-and-neck schema, and repeat only once all have been used.
Each ratio is of processor time, with the command's start and without. The start is what the same
command takes for one case.
"""

import csv
from argparse import ArgumentParser, Namespace
from itertools import cycle
from pathlib import Path

from benchmarks.registry import DATA, load_reports
from benchmarks.scale.bench import Bench
from benchmarks.scale.versions import Both, Cost, Version, side_by_side

FORMATS = ["csv", "xlsx", "fhir", "redcap"]  # 0.1.0 had no export for R
FETCH = """
from time import process_time
from rest_framework.test import APIClient
from reviewapp.access.actors import SYSTEM
from reviewapp.access.roles import Role
from reviewapp.studies.operations import add_member

run, client = Run.objects.get(study__name="all"), APIClient(SERVER_NAME="localhost")
roles = [Role.COORDINATOR]
user = add_member(actor=SYSTEM, study=run.study, username="a", name="A", roles=roles)
client.force_authenticate(user)
address = f"/api/studies/{run.study_id}/runs/{run.pk}/values/?page_size="
client.get(address + "1")
began, page = process_time(), address + "1000"
while page:
    page = client.get(page).json()["next"]
print(process_time() - began)
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("other", type=Path, help="the `chartquorum` program of the other version")
    parser.add_argument("--cases", type=int, default=1000)


def measure(bench: Bench, options: Namespace) -> None:
    with side_by_side(options.other, bench.postgres) as both:
        for version in (both.this, both.other):
            _write_reports(version.folder / "one.csv", 1)
            _write_reports(version.folder / "all.csv", options.cases)
        print("what,this_s,other_s,ratio,ratio_without_start,this_clock_s,this_mb,other_mb")
        extract = ["extract", "{}", "--run", "r", "--model", "patterns"]
        _compare(both, "import and patterns", ["import_reports", "{}", "{}.csv"], extract)
        for form in FORMATS:
            export = ["export", "{}", "values", "--run", "r", "--format", form, "--out", "out"]
            _compare(both, form, export)
        this, other = map(_seconds_to_fetch, (both.this, both.other))
        print(f"api,{this:.1f},{other:.1f},,{other / this:.1f},,,")


def _write_reports(path: Path, cases: int) -> None:
    folders = [DATA, *sorted((DATA.parent / "tcga-other-cancers").glob("*/"))]
    reports = cycle([report for folder in folders for report in load_reports(folder).values()])
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = (
            (f"C{n}", one.kind, one.text) for n, one in zip(range(cases), reports, strict=False)
        )
        csv.writer(file).writerows([("case_id", "kind", "text"), *rows])


def _compare(both: Both, name: str, *commands: list[str]) -> None:
    def cost(version: Version, study: str) -> Cost:
        costs = [version.measure(*(word.format(study) for word in each)) for each in commands]
        processor, clock, megabytes = zip(*costs, strict=True)
        return Cost(sum(processor), sum(clock), max(megabytes))

    (start, this), (its_start, other) = (
        (cost(version, "one"), cost(version, "all")) for version in (both.this, both.other)
    )
    without = (other.processor - its_start.processor) / (this.processor - start.processor)
    figures = [this.processor, other.processor, other.processor / this.processor, without]
    figures += [this.clock, this.megabytes, other.megabytes]
    print(name, *(f"{figure:.1f}" for figure in figures), sep=",", flush=True)


def _seconds_to_fetch(version: Version) -> float:
    version.measure("shell", "-v", "0", "-c", FETCH)
    return float(version.printed.read_text())
