import csv

from extraction.parsing import parse_value
from extraction.values import State
from tests import needs


def test_every_shared_comparison_holds(schema):
    with needs.shared("cases/comparisons.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert rows
    for row in rows:
        field = schema.by_key[row["field"]]
        reference, candidate = (
            parse_value(field, row[side]) for side in ("reference", "candidate")
        )
        assert State.UNREADABLE not in (reference.state, candidate.state), row
        assert reference.content.matches(candidate.content) == (row["match"] == "yes"), row


def test_every_registry_value_is_readable(schema):
    with needs.shared("data/tcga-hnsc/registry.csv").open(encoding="utf-8") as file:
        answers = {(row["field"], row["value"]) for row in csv.DictReader(file)}
    assert answers
    assert all(parse_value(schema.by_key[key], written).found for key, written in answers)
