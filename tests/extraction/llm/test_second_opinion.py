import pytest

from extraction.llm.second_opinion import with_second_opinion
from extraction.parsing import parse_value
from extraction.patterns.reader import read_case
from extraction.values import Report, State, Value, load
from tests.extraction.llm.answers import flags

REPORT = Report("pathology", "Perineural invasion: not identified.\nPathologic stage: pT2 pN0.")


@pytest.mark.parametrize(
    ("key", "text", "contradicted"),
    [
        ("perineural_invasion", "present", True),
        ("perineural_invasion", "absent", False),
        ("pathological_tnm", "T3N0", True),
        ("pathological_tnm", "T2", False),
        ("pathological_tnm", "T2N0M0", False),
        ("eber_status", "positive", False),
    ],
)
def test_only_a_contradiction_is_flagged_and_no_value_changes(schema, key, text, contradicted):
    [value] = with_second_opinion(
        schema, read_case(schema, [REPORT]), {key: parse_value(schema.by_key[key], text)}
    ).values()
    assert (value.text, bool(value.flags)) == (text, contradicted)


@pytest.mark.parametrize("state", [State.FAILED, State.NOT_INFERRED])
def test_a_value_that_was_not_found_is_left_alone(schema, state):
    values = {"perineural_invasion": Value(load(schema.by_key["perineural_invasion"], "", state))}
    assert with_second_opinion(schema, read_case(schema, [REPORT]), values) == values


def test_a_run_gets_the_second_opinion(extract, ollama):
    ollama.answers["perineural_invasion"] = ["present", [1]]
    value = extract(REPORT)["perineural_invasion"]
    assert flags(value, "patterns") == ["The built-in patterns read this as absent."]
