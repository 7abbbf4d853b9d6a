"""Whole wordings, through the patterns or the parsers and then the rules."""

import csv
from pathlib import Path

import pytest

from extraction.parsing import parse_value
from extraction.patterns.reader import read_case
from extraction.rules.apply import apply_rules
from extraction.values import NOT_INFERRED, Report, State
from tests import needs


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


# The patterns and the triggers were fitted to these. In a text, \f begins another report.
OWN = rows(Path(__file__).with_name("wordings.model-labelled.csv"))


def outcome(schema, key, kind, text):
    if kind == "answer":
        values = {key: parse_value(schema.by_key[key], text)}
    else:
        values = read_case(schema, [Report(kind, report) for report in text.split("\\f")])
    correction = apply_rules(schema, values, imported=kind == "answer").corrections.get(key)
    value = correction.value if correction else values[key]
    if value.found:
        return value.text
    return NOT_INFERRED if value.state is State.NOT_INFERRED else value.state.value


def mistakes(schema, cases):
    assert cases
    return [
        (case["text"], found)
        for case in cases
        if (found := outcome(schema, case["field"], case["kind"], case["text"]))
        not in case["expected"].split("|")
    ]


def test_every_shared_wording_is_read_rightly(schema):
    assert not mistakes(schema, rows(needs.shared("cases/wordings.csv")))


def test_every_shared_answer_is_read_rightly(schema):
    answers = rows(needs.shared("cases/answers.csv"))
    assert not mistakes(schema, [row | {"kind": "answer", "text": row["value"]} for row in answers])


@pytest.mark.parametrize("topic", dict.fromkeys(row["topic"] for row in OWN))
def test_other_wordings_of_each_kind_are_read_rightly(schema, topic):
    cases = [row | {"text": row["text"].replace("\\n", "\n")} for row in OWN]
    assert not mistakes(schema, [case for case in cases if case["topic"] == topic])
