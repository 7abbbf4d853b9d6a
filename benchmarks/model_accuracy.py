"""Real models and `patterns` on the same seeded TCGA reports, against the registry.

    CHARTQUORUM_DATA=DIR python -m benchmarks.model_accuracy [--model NAME ...] [--notes 5]

It drives the product's own commands in that data directory, so it can be stopped and resumed, and
its runs can be opened in the browser afterwards.
"""

import argparse
import csv
import io
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.registry import DATA, load_registry
from benchmarks.samples import draw, options, shortest_notes
from extraction.values import Report

MODELS = ["smollm2:1.7b-q4_K_M", "smollm2:135m-q8_0"]
NOTE_FIELDS = ["smoking_history", "pack_years", "alcohol_consumption"]
NOTE_FIELDS += ["ecog_status", "karnofsky_status", "charlson_score"]
# A pathology report almost never speaks of these, so a found value counts as invented.
NOT_COVERED = [*NOTE_FIELDS, "pet_suv", "treatment_recommendations", "follow_up_plans"]
Rows = list[dict[str, str]]


def chartquorum(*arguments: object) -> Rows:
    command = [sys.executable, "-m", "reviewapp", *map(str, arguments)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    return list(csv.DictReader(io.StringIO(printed)))


def write(path: Path, rows: list[tuple[str, ...]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def extract(
    study: str, reports: dict[str, Report], arguments: argparse.Namespace, folder: Path
) -> dict[str, Rows]:
    """Each model's values."""
    rows = [(case, report.kind, report.text) for case, report in reports.items()]
    chartquorum(
        "import_reports", study, write(folder / "a.csv", [("case_id", "kind", "text"), *rows])
    )
    settings = ["--variant", arguments.variant]
    settings += ["--threads", arguments.threads] if arguments.threads else []
    values = {}
    for model in ["patterns", *arguments.model]:
        chartquorum("extract", study, "--run", model, "--model", model, *settings)
        values[model] = chartquorum("export", study, "values", "--run", model)
    return values


def rank(arguments: argparse.Namespace, folder: Path) -> None:
    reports = draw(arguments)
    values = extract("tcga", reports, arguments, folder)
    chartquorum("import_reference", "tcga", DATA / "registry.csv", "--reference", "registry")
    labels = Counter(pair for each in load_registry().values() for pair in each.items())
    commonest = {key: label for (key, label), _ in reversed(labels.most_common())}
    always = [(case, *pair) for case in reports for pair in commonest.items()]
    table = write(folder / "b.csv", [("case_id", "field", "value"), *always])
    chartquorum("import_values", "tcga", table, "--run", "commonest")
    runs = ["--run", *values, "commonest"]
    chartquorum("analyze", "tcga", "benchmark", "--reference", "registry", *runs, "--out", folder)
    for name in ("ranking", "pairs"):
        print((folder / f"{name}.csv").read_text("utf-8"))
    for model, rows in values.items():
        uncovered = [row for row in rows if row["field"] in NOT_COVERED]
        invented = [row for row in uncovered if row["original"] not in ("", "Not inferred")]
        flagged = sum(bool(row["flags"]) for row in invented)
        print(
            f"{model} invented {len(invented)} of {len(uncovered)}, of which {flagged} are flagged"
        )


def read_notes(arguments: argparse.Namespace, folder: Path) -> None:
    for model, rows in extract("notes", shortest_notes(arguments.notes), arguments, folder).items():
        for row in (each for each in rows if each["field"] in NOTE_FIELDS):
            print(model, row["case_id"], row["field"], row["value"], row["flags"], sep="\t")


def main() -> None:
    parser = options(__doc__, reports=20)
    parser.add_argument("--model", nargs="+", default=MODELS)
    parser.add_argument("--variant", default="every_field", help="or standard, for short replies")
    parser.add_argument("--notes", type=int, help="read this many consultation notes instead")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (read_notes if arguments.notes else rank)(arguments, Path(folder))


if __name__ == "__main__":
    main()
