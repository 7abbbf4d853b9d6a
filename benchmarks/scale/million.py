"""One-paragraph cases with three fields, through import, `patterns`, the cohort and an export.

No two paragraphs are the same. Processor time leaves out PostgreSQL's server.
"""

import csv
import random
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from benchmarks.scale.bench import Bench
from benchmarks.scale.versions import installed
from extraction.schema.library import assemble

SCHEMA = """
format = 1
name = "three_fields"
title = "Three fields"
[[fields]]
entry = "primary_tumor_size"
[[fields]]
entry = "perineural_invasion"
[[fields]]
entry = "laterality"
"""
STEPS = {
    "import": "import_reports s reports.csv --schema schema.toml",
    "patterns": "extract s --run r --model patterns",
    "cohort": "analyze s cohort",
    "export": "export s values --run r --out values.csv",
    "export of the dataset": "export s dataset --out dataset.csv",
    "export of the cohort": "export s cohort --out cohort.csv",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--cases", type=int, nargs="+", default=[1_000_000])


def paragraphs(count: int) -> Iterator[tuple[str, str]]:
    chance = random.Random(0)
    for number in range(count):
        side, size = chance.choice(["left", "right"]), chance.randrange(3, 90) / 10
        nerves = chance.choice(["is present", "is not identified", "is absent"])
        yield (
            f"C{number:07}",
            f"Specimen S-{number}. Lateral tongue, partial glossectomy: invasive squamous cell "
            f"carcinoma. Laterality: {side}. The tumor measures {size} cm in greatest dimension. "
            f"Perineural invasion {nerves}. All margins are free of tumor.",
        )


def measure(bench: Bench, options: Namespace) -> None:
    print("cases,step,processor_s,clock_s,peak_mb")
    for cases in options.cases:
        with installed(postgres=bench.postgres) as site:
            (site.folder / "schema.toml").write_text(assemble(SCHEMA), "utf-8")
            with (site.folder / "reports.csv").open("w", newline="") as file:
                csv.writer(file).writerow(["case_id", "text"])
                csv.writer(file).writerows(paragraphs(cases))
            for step, command in STEPS.items():
                cost = site.measure(*command.split())
                print(cases, step, *(f"{figure:.1f}" for figure in cost), sep=",", flush=True)
            with (site.folder / "values.csv").open(encoding="utf-8-sig", newline="") as file:
                found = sum(row["state"] == "found" for row in csv.DictReader(file))
            if found != 3 * cases:
                raise SystemExit(f"Only {found:,} of {3 * cases:,} values were found.")
