"""Repeating records scored one by one, since a whole list is wrong for a single slip."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from extraction.fields import FieldType
from extraction.values import Content, Records
from reviewapp.analyses.benchmark.items import Pair
from reviewapp.analyses.findings import NamedTable

LAYOUT = [
    ("Run", "{run}"),
    ("Field", "{label}"),
    ("In the reference", "{in_reference:,}"),
    ("Right", "{right:,}"),
    ("Other dates", "{misdated:,}"),
    ("Missed", "{missed:,}"),
    ("Not in the reference", "{extra:,}"),
    ("Recall", "{recall:.1%}"),
    ("Precision", "{precision:.1%}"),
]


def record_tables(pairs: Sequence[Pair], *, partial: bool) -> Iterator[NamedTable]:
    """None unless there is a field of records."""
    counts: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        if pair.field.type is FieldType.RECORDS:
            tally = _tally(_records(pair.right), _records(pair.given.content), partial=partial)
            counts[pair.run.name, pair.field.key, pair.field.label].update(tally)
    rows = [
        {"run": run, "field": key, "label": label, **tally}
        for (run, key, label), tally in counts.items()
    ]
    if rows:
        table = pd.DataFrame(rows)
        table["recall"] = table["right"] / table["in_reference"]
        table["precision"] = table["right"] / table[["right", "misdated", "extra"]].sum(axis=1)
        yield NamedTable("records", "Record by record", table, LAYOUT)


def _tally(right: Records, given: Records, *, partial: bool) -> dict[str, int]:
    if partial:
        same = right.count_in(given)
    else:
        same = len(
            {one.identity for one in right.records} & {one.identity for one in given.records}
        )
    undated = Records(tuple(replace(one, start=None, end=None) for one in right.records))
    named = undated.count_in(given)
    return {
        "in_reference": len(right.records),
        "right": same,
        "misdated": named - same,
        "missed": len(right.records) - named,
        "extra": len(given.records) - named,
    }


def _records(content: Content) -> Records:
    return content if isinstance(content, Records) else Records(())
