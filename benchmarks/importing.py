"""The time and memory that `import_reports` takes, at two sizes.

    python -m benchmarks.importing [--sizes 10000 100000] [--forms csv zip]

The reports are synthetic, and as long as the median TCGA report.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

LENGTH = 5800
SENTENCE = "Sections show invasive carcinoma, 3 × 2 cm, with a clear margin.\n"

FORMS = {"csv": "reports.csv", "zip": "reports.zip", "lines": "lines.csv"}


def reports(count: int) -> Iterator[tuple[str, str]]:
    for number in range(count):
        yield f"{number:07}", f"Specimen {number}.\n" + SENTENCE * (LENGTH // len(SENTENCE))


def write(path: Path, count: int) -> None:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for case_id, text in reports(count):
                archive.writestr(f"{case_id}_pathology.txt", text)
        return
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        if path.stem == "lines":  # every note's last line first
            table.writerow(["PAT_MRN_ID", "NOTE_ID", "LINE", "NOTE_TEXT"])
            for line in (3, 2, 1):
                for case_id, text in reports(count):
                    cuts = [len(text) * part // 3 for part in (line - 1, line)]
                    table.writerow([case_id, f"N{case_id}", line, text[slice(*cuts)]])
            return
        table.writerow(["case_id", "text", "date", "index_date"])
        table.writerows([*each, "2019-04-03", "2019-03-01"] for each in reports(count))


def measure(folder: Path, *arguments: object) -> tuple[float, float]:
    """Seconds and megabytes."""
    start, command = time.monotonic(), [sys.executable, "-m", "reviewapp", *map(str, arguments)]
    environment = os.environ | {"CHARTQUORUM_DATA": str(folder)}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The command failed.")
    return time.monotonic() - start, usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    options = parser.parse_args()
    for form in options.forms:
        first = None
        for size in options.sizes:
            with tempfile.TemporaryDirectory() as name:
                write(path := Path(name, FORMS[form]), size)
                measure(Path(name), "migrate")
                seconds, megabytes = measure(Path(name), "import_reports", "s", path)
            first = first or seconds
            print(f"{form}, {size:,}: {seconds:.1f} s ({seconds / first:.1f}×), {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
