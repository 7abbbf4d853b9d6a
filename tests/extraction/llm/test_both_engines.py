"""A model that reads each report rightly ends with the value that `patterns` gives."""

import datetime

import pytest

from extraction.patterns.reader import read_case
from extraction.values import Report

RESECTION = "Glossectomy: squamous cell carcinoma. "
CONFLICTS = [
    (
        "pathological_tnm",
        "pathology",
        [("Stage: pT2 pN1.", "T2N1"), ("Stage: pT4a pN0.", "T4aN0")],
        "T4aN1",
    ),
    (
        "clinical_tnm",
        "consultation",
        [("Staged cT2 N0 M0.", "T2N0M0"), ("Staged cT3 N0 M0.", "T3N0M0")],
        "T3N0M0",
    ),
    (
        "smoking_history",
        "consultation",
        [("He is a former smoker.", "former"), ("He smokes.", "current")],
        "current",
    ),
    (
        "p16_status",
        "pathology",
        [("p16: negative.", "negative"), ("p16: positive.", "positive")],
        "positive",
    ),
    (
        "tumor_differentiation",
        "pathology",
        [
            ("Biopsy: poorly differentiated carcinoma.", "poor"),
            (f"{RESECTION}Well differentiated.", "well"),
        ],
        "well",
    ),
]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("key", "kind", "said", "expected"), CONFLICTS)
def test_two_reports_that_differ_give_one_answer(
    schema, extract, ollama, key, kind, said, expected, order
):
    said = said[::order]
    reports = [
        Report(kind, text, datetime.date(2020, month, 1))
        for month, (text, _) in enumerate(said, start=1)
    ]
    basis = ["stated"] if schema.by_key[key].prompt == "P2" else []
    answers = iter([answer, [1], *basis] for _, answer in said)
    ollama.answers[key] = lambda message: next(answers)

    for value in (read_case(schema, reports)[key], extract(*reports, mode=3, fields=[key])[key]):
        assert value.text == expected
        assert [flag.source for flag in value.flags if flag.source == "merge"] == ["merge"]
        kept = [(one.value.text, one.source.kind, one.source.date) for one in value.candidates]
        assert kept == [
            (answer, kind, report.date) for (_, answer), report in zip(said, reports, strict=True)
        ]
