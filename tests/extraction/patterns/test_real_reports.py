"""The public reports, read in place. The patterns were tuned on all of them, so these tests guard
against regressions and do not measure accuracy."""

import csv
from pathlib import Path

import pytest

from benchmarks.registry import load_registry, load_reports, matches
from extraction.patterns.reader import read_case
from extraction.rules.apply import apply_rules
from extraction.values import Report
from tests import needs


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return {row.pop("case_id"): row for row in csv.DictReader(file)}


# Empty is Not inferred. Where a note can be read in more than one way, | parts the answers.
LABELS = rows(Path(__file__).with_name("consultations.model-labelled.csv"))


@pytest.fixture(scope="module")
def tcga(schema):
    reports = load_reports(needs.shared("data/tcga-hnsc"))
    return {case_id: read_case(schema, [report]) for case_id, report in reports.items()}


@pytest.fixture(scope="module")
def notes():
    return rows(needs.shared("data/sample-notes/consultations.csv"))


@pytest.mark.slow
def test_agreement_with_the_registry_that_the_patterns_were_tuned_on_does_not_fall(tcga):
    registry = load_registry(needs.shared("data/tcga-hnsc"))
    results = [
        matches(key, label, values[key])
        for case_id, values in tcga.items()
        for key, label in registry[case_id].items()
    ]
    assert len(results) == 1436
    assert sum(results) >= 1339


@pytest.mark.slow
def test_no_scanned_english_report_is_taken_for_another_language(tcga):
    flags = [flag for values in tcga.values() for flag in values["sex"].flags]
    assert not [flag for flag in flags if "was not read" in flag.message]


@pytest.mark.slow
def test_no_history_is_invented_from_a_pathology_report(tcga):
    keys = ("alcohol_consumption", "charlson_score", "ecog_status", "karnofsky_status")
    keys += ("pack_years", "prior_conditions", "treatment_recommendations", "follow_up_plans")
    assert not [(k, key) for k, values in tcga.items() for key in keys if values[key].found]


def test_every_found_value_has_evidence(tcga):
    assert all(
        value.evidence for values in tcga.values() for value in values.values() if value.found
    )


@pytest.mark.parametrize("case_id", LABELS)
def test_patterns_and_rules_agree_with_the_model_labelled_consultations(schema, notes, case_id):
    values = read_case(schema, [Report(**notes[case_id])])
    values |= {key: fix.value for key, fix in apply_rules(schema, values).corrections.items()}
    wrong = {
        key: (values[key].text, values[key].detail)
        for key, label in LABELS[case_id].items()
        if values[key].text not in label.split("|")
    }
    assert not wrong
