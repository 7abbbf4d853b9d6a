import json

import pytest

from extraction.llm.memory import Memory
from extraction.llm.pipeline import count_answers, extract_case
from extraction.llm.plan import make_plan
from extraction.schema import built_in_source, parse_schema
from extraction.values import Report, State
from tests.extraction.llm.answers import filler, on_seeing, shown
from tests.stand_in import asked_for, cut_off

PATHOLOGY = Report("pathology", "Left tonsil, a tumour of 3.2 cm.\nThe deep margin is involved.")
NOTE = Report("consultation", "He has never smoked, and drinks no alcohol.")
FIELDS = ["anatomic_site", "resection_margins", "pet_suv", "smoking_history"]


def changed(old, new):
    assert old in built_in_source()
    return parse_schema(built_in_source().replace(old, new))


@pytest.fixture
def read(schema, ollama, server):
    """Each reading has the answers of those before it, as they come back from storage."""
    notes = []

    def read(*reports, schema=schema, **settings):
        ollama.requests.clear()
        plan = make_plan(schema, server.describe(ollama.model), **{"fields": FIELDS} | settings)
        expected = count_answers(plan, schema, reports, Memory(enumerate(notes)))[1]
        memory = Memory(enumerate(notes))
        values = extract_case(plan, schema, reports, server, memory=memory)
        notes.append(json.loads(json.dumps(memory.new)))
        assert bool(expected) == bool(ollama.requests)
        return values, [key for request in ollama.requests for key in asked_for(request)]

    return read


def test_a_long_case_comes_out_the_same_with_no_call_however_it_would_be_split(read, ollama):
    ollama.answers["resection_margins"] = on_seeing(
        final_margin=["negative"], deep_margin=["positive"]
    )
    long = Report("pathology", f"{PATHOLOGY.text}\n{filler(9000)}The final margin is clear.")
    first, asked = read(long, context=4096)
    assert asked.count("resection_margins") > asked.count("anatomic_site") > 1
    assert read(long, context=4096) == (first, [])
    wordier = changed("The highest SUV", "The very highest " * 200 + "SUV")
    again, asked = read(long, context=4096, schema=wordier)
    assert set(asked) == {"pet_suv"}
    assert again["resection_margins"] == first["resection_margins"]


@pytest.mark.parametrize(
    ("old", "new", "asked"),
    [
        ("Tobacco smoking at", "Cigarette smoking at", ["smoking_history"]),
        ("Tobacco smoking at", "Tobacco   smoking at", []),
        ('short = "margins"', 'short = "edges"', []),
        ('"narrow", ', '"narrow", "tight", ', []),
        ('label = "Smoking"', 'label = "Vaping"', ["smoking_history"]),
        ('cues = ["SUV", ', 'cues = ["tonsil", "SUV", ', ["pet_suv"]),
        ("Values describe the cancer", "Values tell of the cancer", FIELDS),
    ],
)
def test_only_what_a_change_of_schema_bears_on_is_asked_again(read, old, new, asked):
    read(PATHOLOGY, NOTE)
    assert read(PATHOLOGY, NOTE, schema=changed(old, new))[1] == asked


@pytest.mark.parametrize("other", [{"seed": 1}, {"temperature": 0.5}, {"mode": 1}])
def test_other_options_share_no_answers(read, other):
    read(PATHOLOGY, NOTE)
    assert sorted(read(PATHOLOGY, NOTE, **other)[1]) == sorted(FIELDS)


def test_another_build_of_the_model_or_a_corrected_report_shares_none(read, ollama):
    read(PATHOLOGY, NOTE)
    assert read(Report("pathology", PATHOLOGY.text.replace("3.2", "3.3")), NOTE)[1] == FIELDS
    ollama.digest = "6" * 64
    assert read(PATHOLOGY, NOTE)[1] == FIELDS


def test_where_reports_are_read_apart_only_a_new_one_is_read(read, ollama):
    ollama.answers["smoking_history"] = on_seeing(never_smoked=["never"])
    read(NOTE, mode=4)
    values, _ = read(PATHOLOGY, NOTE, mode=4)
    assert {line for request in ollama.requests for line in shown(request)} == {
        *PATHOLOGY.text.splitlines()
    }
    assert [span.report for span in values["smoking_history"].evidence] == [1]


def test_a_failure_is_not_remembered(read, ollama):
    ollama.script = [None, cut_off]
    assert read(PATHOLOGY, NOTE)[0]["smoking_history"].state is State.FAILED
    assert read(PATHOLOGY, NOTE)[1] == ["smoking_history"]
