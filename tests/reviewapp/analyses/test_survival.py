import json

import numpy as np
import pytest
from django.conf import settings
from django.core.management import CommandError

from benchmarks.bootstrap import simulate
from reviewapp.example.outcomes import Course
from reviewapp.example.synthetic import make_cases
from tests import factories, needs, references
from tests.commands import command

pytestmark = pytest.mark.django_db
EXAMPLE = settings.ASSETS / "fixtures" / "example"


def test_the_command_gives_rs_answers():
    folder = needs.shared("data/survival-reference")
    r = json.loads((folder / "expected.json").read_text())
    endpoint = ["--id", "id", "--endpoint", "OS=months:event", "--unit", "months"]
    command("import_outcomes", "r", folder / "input.csv", *endpoint)
    models = ["--base", "age,male,pt34,pn23", "--added", "margin_pos,ever_smoker,grade34"]
    (row,), _ = command("analyze", "r", "survival", "--complete-cases", *models)
    expected = {
        "n": (r["complete_cases"], 0),
        "events": (r["events"], 0),
        **{f"c_{name}": (each["concordance"], 2e-4) for name, each in r["models"].items()},
        **{
            f"c_{name}_corrected": (each["validate_B1000"]["mean"], 0.0035)
            for name, each in r["models"].items()
        },
        "lrt_chi2": (r["lrt"]["chisq"], 1e-6),
        "lrt_p": (r["lrt"]["p"], 1e-6),
    }
    assert list(row)[:9] == ["endpoint", *expected]
    for column, (value, tolerance) in expected.items():
        assert float(row[column]) == pytest.approx(value, abs=tolerance), column

    (row,), _ = command("analyze", "r", "survival", *models, "--as-published")
    base, full = (each["penalizer_0.1"]["loglik_penalised"] for each in r["models"].values())
    assert float(row["lrt_chi2"]) == pytest.approx(2 * (full - base), abs=1e-5)
    assert 0 < float(row["share_significant"]) < 0.5


@pytest.fixture
def simulated():
    """A study whose HPV is extracted, wrongly in every sixth case, and checked in the first 80."""
    cases, study = simulate(240, hazard=0.02).rename_axis("id"), factories.study(cases=0)
    factories.outcomes(study, cases[["months", "event", "age", "male"]].to_csv())
    right = np.where(cases["hpv"], "positive", "negative")
    read = np.where((cases["hpv"] > 0) != (cases.index % 6 == 0), "positive", "negative")
    written = {str(at): {"hpv_status": each} for at, each in enumerate(read)}
    factories.values(study, written | {"239": {"hpv_status": "Not inferred"}})
    references.adopted(study, {(str(at), "hpv_status"): each for at, each in enumerate(right[:80])})
    return study


def test_a_model_is_refitted_on_each_layer(simulated):
    command("analyze", simulated, "survival", "--base", "age", "--added", "HPV")
    analysis = simulated.analyses.get()
    assert analysis.table("missing").rows == [["OS", "HPV", 1, 240, "Not inferred: 1"]]
    (_, hpv) = analysis.table("refitted-ratios").records
    assert hpv["raw"] == hpv["corrected"] != hpv["best"]


def test_what_cannot_be_fitted_or_found_is_said_plainly(simulated):
    factories.outcomes(simulated, "id,PFS days,PFS\n1,10,1\n2,20,0")
    rows, said = command("analyze", simulated, "survival", "--base", "age", "--added", "male")
    assert [(row["endpoint"], row["n"], bool(row["lrt_p"])) for row in rows] == [
        ("OS", "240", True),
        ("PFS", "2", False),
    ]
    assert "PFS: Too few events: 1 among 2 cases" in said
    for flags, words in [
        (["--base", "age", "--added", "shoe"], "no variable shoe. To choose from: hpv_status, age"),
        (["--base", "age", "--added", "age"], "cannot be added too"),
        (["--base", "age", "--added", "male", "--endpoint", "DFS"], "no endpoint DFS"),
    ]:
        with pytest.raises(CommandError, match=words):
            command("analyze", simulated, "survival", *flags)


def test_the_examples_outcomes_give_back_the_ratios_that_made_them():
    """On the values that the reports support, and more cases than the example, to be precise."""
    course, study = Course.load(EXAMPLE / "outcomes.toml"), factories.study(cases=0)
    cases = make_cases(1500, seed=1, phrases=EXAMPLE, facts=course.facts)
    factories.outcomes(study, course.table(cases, seed=1).stream.read().decode())
    fields = ("hpv_status", "smoking_history", "charlson_score")
    factories.values(
        study, {each.case_id: {key: each.truth[key] for key in fields} for each in cases}
    )
    _, said = command("analyze", study, "cox", "--endpoint", "DFS")
    assert "HPV is known in only 37% of cases" in said
    found = {row["contrast"]: row for row in study.analyses.get().table("hazard-ratios").records}
    ratios = {each.of: each.ratio for each in course.effects}
    for contrast, ratio in {
        "Age": ratios["age"],
        "cT: T3 vs T0-1": ratios["t"],
        "cN: N2-3 vs N0": ratios["cn"],
        "HPV: Positive vs Negative": ratios["hpv_status"],
        "Smoking: Ever vs Never": ratios["smoking"],
        "Charlson score: 2 or more vs 0-1": ratios["charlson"],
    }.items():
        assert found[contrast]["hr_low"] < ratio < found[contrast]["hr_high"], contrast
