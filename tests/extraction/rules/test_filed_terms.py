"""A term that is filed in the dictionary scores, however it is written and wherever it was."""

import pytest

from extraction.editing.terms import file_terms
from extraction.parsing import parse_value
from extraction.rules.case import Case
from extraction.rules.charlson.tally import tally_conditions
from extraction.schema import built_in_source, parse_schema

COMPOUNDS = [
    "Kussmaul and Maier disease",
    "Parkinsonism, vascular",
    "overlap syndrome (Sharp)",
    "(pre)sclerosis",
    "Cogan's: atypical, late & severe",
    "St. Vitus dance",
]


@pytest.fixture(scope="module")
def compounds():
    return filed(dict.fromkeys(COMPOUNDS, "connective_tissue_disease"))


def filed(filings, source=None):
    return file_terms(source or built_in_source(), filings).source


def score(source, written, reasoning=False):
    schema = parse_schema(source)
    rule = schema.rules.charlson
    text = written if reasoning else parse_value(schema.by_key[rule.conditions], written).text
    return tally_conditions(rule, Case(schema.by_key, {}, False), text, reasoning=reasoning).total


@pytest.mark.parametrize("term", COMPOUNDS)
@pytest.mark.parametrize(
    ("written", "reasoning", "total"),
    [
        ("{}", False, 1),
        ("COPD, {}, dementia", False, 3),
        ("COPD; {} since 2010; dementia", False, 3),
        ("COPD; no {}; dementia", False, 2),
        ("2 [1 point for {}, 1 point for COPD]", True, 2),
    ],
)
def test_a_term_with_and_a_comma_or_brackets_scores(compounds, term, written, reasoning, total):
    assert score(compounds, written.format(term), reasoning) == total


@pytest.mark.parametrize(
    ("written", "total"),
    [
        ("KUSSMAUL & MAIER DISEASE", 1),
        ("parkinsonism (vascular, mild); COPD", 2),
        ("overlap syndrome, Sharp", 1),
        ("parkinsonism; vascular surgery", 0),
    ],
)
def test_other_punctuation_means_the_same_term_but_another_item_does_not(compounds, written, total):
    assert score(compounds, written) == total


@pytest.mark.slow
def test_look_alikes_and_headings_can_be_moved_and_moved_back():
    conditions = "hypertension; coronary artery disease"
    assert score(built_in_source(), conditions) == 0
    moved = filed(
        {"Hypertension": "heart_failure", "coronary artery disease": "myocardial_infarction"}
    )
    assert score(moved, conditions) == 2
    back = filed({"hypertension": "non_scoring", "heart failure": "non_scoring"}, moved)
    assert score(back, f"{conditions}; heart failure") == 1
    assert filed({"hypertension": "non_scoring"}) == built_in_source()


@pytest.mark.slow
def test_a_term_scores_though_it_holds_a_word_that_its_category_excepts():
    term = "transient renal failure"
    assert score(built_in_source(), term) == 0
    assert score(filed({term: "renal_disease"}), term) == 2
