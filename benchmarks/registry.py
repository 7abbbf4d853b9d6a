"""The TCGA head-and-neck reports, their registry labels, and what counts as a match."""

import csv
import re
from pathlib import Path

from extraction.values import Report, Value

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "tcga-hnsc"
_TNM_PART = re.compile(r"[TNM](?:is|[0-4X])[a-d]?")


def load_reports(folder: Path = DATA) -> dict[str, Report]:
    """The one report of each case, leaving out those that are blank."""
    rows = _rows(folder / "reports.csv")
    return {row["case_id"]: Report(row["kind"], row["text"]) for row in rows if row["text"].strip()}


def load_registry(folder: Path = DATA) -> dict[str, dict[str, str]]:
    """Labels by case, then by field."""
    labels: dict[str, dict[str, str]] = {}
    for row in _rows(folder / "registry.csv"):
        labels.setdefault(row["case_id"], {})[row["field"]] = row["value"]
    return labels


def matches(field_key: str, label: str, value: Value) -> bool:
    """Not inferred is a miss. Of a stage, only the parts that the label gives are compared."""
    if not value.found:
        return False
    if field_key == "pathological_tnm":
        return set(_TNM_PART.findall(label)) <= set(_TNM_PART.findall(value.text))
    # The registry pads some counts, as in "02".
    return value.text == (str(int(label)) if label.isdecimal() else label)


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
