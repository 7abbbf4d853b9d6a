"""`patterns` against the registry for three more cancers: python -m benchmarks.cancers

With `--any-cancer CANCER`, the general schema on all of one cancer's hospitals.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator

from benchmarks.holdout import CANCERS, hospital, is_held_out, is_unread
from benchmarks.patterns import share
from benchmarks.registry import DATA, load_registry, load_reports, matches
from extraction.patterns.reader import read_case
from extraction.schema import built_in_schema


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--any-cancer", choices=CANCERS)
    if cancer := parser.parse_args().any_cancer:
        print_table(cancer, {"any_cancer": list(compared("any_cancer", cancer))})
        return
    for cancer in CANCERS:
        columns = defaultdict(list)
        for result in compared(cancer, cancer):
            columns[standing(cancer, result[0])].append(result)
        print_table(cancer, dict(sorted(columns.items())))


def standing(cancer: str, case_id: str) -> str:
    if is_unread(cancer, case_id):
        return "unread"
    return "held out, then read" if is_held_out(case_id) else "tuned on"


def compared(name: str, cancer: str) -> Iterator[tuple[str, str, bool]]:
    """The case, the field and whether it matches, for each label that the schema reads."""
    folder, schema = DATA.parent / "tcga-other-cancers" / cancer, built_in_schema(name)
    reports = load_reports(folder)
    for case_id, labels in load_registry(folder).items():
        values = read_case(schema, [reports[case_id]])
        for key in labels.keys() & values.keys():
            yield case_id, key, matches(key, labels[key], values[key])


def print_table(cancer: str, columns: dict[str, list[tuple[str, str, bool]]]) -> None:
    cells: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    headings = []
    for column, results in columns.items():
        headings.append(f"{column}, {len({hospital(case) for case, _, _ in results})} hospitals")
        for _, key, right in results:
            cells[key][column].append(right)
            cells["all"][column].append(right)
    print(f"\n| {cancer} |", " | ".join(headings), "|\n|" + " --- |" * (len(columns) + 1))
    for row in sorted(cells, key=lambda row: (row == "all", row)):
        shares = (share(rights) if (rights := cells[row][name]) else "" for name in columns)
        print(f"| {row} |", " | ".join(shares), "|")


if __name__ == "__main__":
    main()
