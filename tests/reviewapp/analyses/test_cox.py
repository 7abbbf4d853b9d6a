import numpy as np
import pytest
from django.core.management import CommandError

from benchmarks.bootstrap import simulate
from tests import factories
from tests.commands import command

pytestmark = pytest.mark.django_db
MODEL = ["cox", "--endpoint", "OS", "--variables", "age,perineural_invasion"]


@pytest.fixture
def study():
    """Of 200 cases, 50 lack their PNI, 4 have it only suspected, and few have a smoking history."""
    cases, study = simulate(200, hazard=0.02).rename_axis("id"), factories.study(cases=0)
    cases["ward"] = np.where(cases["t34"], "=east", "NA\"); stop('west")
    factories.outcomes(study, cases[["months", "event", "age", "ward"]].to_csv())
    pni = np.where(cases["hpv"], "absent", "present").astype(object)
    pni[:50], pni[50:54] = "Not inferred", "suspected"
    smoking = ["never", "current"] * 15 + ["Not inferred"] * 170
    values = zip(cases.index, pni, smoking, strict=True)
    factories.values(
        study, {str(at): {"perineural_invasion": a, "smoking_history": b} for at, a, b in values}
    )
    return study


def test_gaps_are_imputed_and_complete_cases_stand_beside_them(study):
    rows, _ = command("analyze", study, *MODEL, "--strata", "ward")
    assert list(rows[0]) == ["method", "term", "n", "events", "hr", "low", "high"]
    pni = "perineural_invasion: Present vs Absent"
    assert [(row["method"], row["term"], row["n"]) for row in rows] == [
        ("imputed", "age", "196"),
        ("imputed", pni, "196"),
        ("complete_cases", "age", "146"),
        ("complete_cases", pni, "146"),
    ]
    analysis = study.analyses.get()
    assert analysis.table("flow").rows[-1][1:] == [
        "No usable Perineural invasion",
        4,
        196,
        "Suspected: 4",
    ]
    assert analysis.table("missing").rows == [
        ["OS", "Perineural invasion", 50, 196, "Not inferred: 50"]
    ]
    assert "stratified by ward was fitted to 196 cases" in analysis.methods[-1]
    assert "imputed 40 times" in analysis.methods[-1]

    alone, _ = command("analyze", study, *MODEL, "--strata", "ward", "--complete-cases")
    assert alone == rows[2:]
    assert "imputed" not in study.analyses.first().methods[-1]


def test_a_sparse_variable_has_a_reason_in_place_of_its_ratio(study):
    rows, said = command("analyze", study, "cox", "--variables", "smoking_history")
    assert [(row["method"], bool(row["hr"])) for row in rows] == [
        ("imputed", False),
        ("complete_cases", True),
    ]
    assert "Smoking is too sparse: 30 of 200 cases have a value" in said


def test_strata_must_be_groups_that_are_not_in_the_model(study):
    for strata, words in [("age", "age is a number"), ("perineural_invasion", "not both")]:
        with pytest.raises(CommandError, match=words):
            command(
                "analyze", study, "cox", "--variables", "perineural_invasion", "--strata", strata
            )
