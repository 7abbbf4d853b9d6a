from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import mcnemar

from analytics.benchmark import similarity
from analytics.benchmark.ranking import compare_runs, score_runs, sign_flip_p


def scores(**runs):
    """A word for each case and a letter for each field: Right, Wrong, Missed, Failed, Abstained."""
    return pd.DataFrame(
        {"run": run, "case": case, "field": f"f{field}", "correct": mark in "RA"}
        | {"answered": mark in "RW", "failed": mark == "F"}
        for run, cases in runs.items()
        for case, marks in enumerate(cases.split())
        for field, mark in enumerate(marks)
    )


def test_runs_are_ranked_and_a_failure_counts_apart_and_against():
    table = score_runs(scores(case="RF WM", field="RA RW", twin="RA RW"), [])
    total = table[table["field"] == "all"].set_index("run")
    assert total["rank"].to_dict() == {"field": 1, "twin": 1, "case": 3}
    counts = ["n", "correct", "failed", "tp", "fp", "tn", "fn"]
    assert list(total.loc["case", counts]) == [4, 1, 1, 1, 1, 0, 2]


@given(st.integers(0, 40), st.integers(1, 40))
def test_on_one_field_the_paired_test_is_mcnemars(gains, losses):
    theirs = mcnemar([[0, gains], [losses, 0]], exact=True).pvalue
    assert sign_flip_p(np.array([1] * gains + [-1] * losses + [0])) == pytest.approx(theirs)


@given(st.lists(st.integers(-5, 5), min_size=1, max_size=8))
def test_the_paired_test_counts_every_way_of_swapping(differences):
    sums = [abs(np.dot(signs, differences)) for signs in product([-1, 1], repeat=len(differences))]
    share = np.mean(np.array(sums) >= abs(sum(differences)))
    assert sign_flip_p(np.array(differences)) == pytest.approx(share)


def test_many_cases_get_nearly_the_exact_p():
    theirs = mcnemar([[0, 2050], [1950, 0]], exact=True).pvalue
    assert sign_flip_p(np.array([1] * 2050 + [-1] * 1950)) == pytest.approx(theirs, abs=0.005)


def test_a_lead_within_one_case_is_no_evidence_and_one_across_cases_is():
    right, rest = "R" * 8, " ".join(["R" * 8] * 7)
    table = scores(case=f"{right} {rest}", once=f"{'W' * 8} {rest}", often="WRRRRRRR " * 8)
    pairs = compare_runs(table, ["case", "once", "often"], [])
    once, often = pairs[:2].to_dict("records")
    assert once["difference"] == often["difference"] == 1 / 8
    assert (once["p_value"], often["p_value"]) == (1, 2 / 2**8)
    assert often["p_holm"] == 3 * often["p_value"]
    assert once["difference_low"] < 0 < once["difference_high"]


@pytest.mark.parametrize(
    ("answered", "given", "right", "cosine", "scenario", "cell"),
    [
        (True, True, True, 0.7, "A", "tp"),
        (True, True, False, 0.9, "B", "fp"),
        (False, False, True, 1.0, "C", "tn"),
        (True, True, True, 0.69, "D", "fp"),
        (False, True, True, 0.1, "E", "fn"),
        (False, True, False, 0.1, "F", "tn"),
        (False, False, False, 1.0, "H", "fn"),
    ],
)
def test_the_papers_scenarios(answered, given, right, cosine, scenario, cell):
    row = {"answered": answered, "reference_answered": given, "reference_right": right}
    judged = similarity.judge(pd.DataFrame([row | {"cosine": cosine, "failed": False}]), 0.7)
    assert list(judged.loc[0, ["scenario", "cell"]]) == [scenario, cell]


def test_weights_decide_the_ranking_and_the_difference_and_leave_the_counts():
    table = scores(common="RR WW WW", rare="WW RR RR")
    table["weight"] = table["case"].map({0: 12.0, 1: 1.5, 2: 1.5})
    total = score_runs(table, []).query("field == 'all'").set_index("run")
    assert total["accuracy"].to_dict() == pytest.approx({"common": 0.8, "rare": 0.2})
    assert (list(total["rank"]), list(total["correct"])) == ([1, 2], [2, 4])
    pair = compare_runs(table, ["common", "rare"], []).iloc[0]
    assert (pair["difference"], pair["only_run"]) == (pytest.approx(0.6), 2)
