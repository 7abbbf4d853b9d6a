import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.sway import sway_table

MARKS = {"y": True, "n": False, "-": None}


def sway(first="", afterwards="", elsewhere="", cases=None):
    """A mark for each answer or verdict, each in a case of its own unless `cases` says so."""
    pairs = zip(first, afterwards.ljust(len(first), "-"), strict=False)
    rows = [(True, MARKS[own], MARKS[then]) for own, then in pairs]
    rows += [(False, None, MARKS[mark]) for mark in elsewhere]
    table = pd.DataFrame(rows, columns=["answer_first", "matched", "agrees"])
    table = table.astype({"answer_first": bool, "matched": "boolean", "agrees": "boolean"})
    table["case_id"] = range(len(rows)) if cases is None else cases
    return sway_table(table).set_index("measure")


def test_invariant_5_blanks_are_in_no_denominator():
    table = sway(first="yyn-", afterwards="y---", elsewhere="yyyn--")
    assert table[["count", "n"]].iloc[:3].to_numpy().tolist() == [[2, 3], [1, 1], [3, 4]]
    assert table.loc["sway", "share"] == pytest.approx(3 / 4 - 2 / 3)


def test_the_interval_is_newcombes_when_answers_are_independent():
    proportion = pytest.importorskip("statsmodels.stats.proportion")
    found = sway(first="y" * 480 + "n" * 320, elsewhere="y" * 1600 + "n" * 400).loc["sway"]
    expected = proportion.confint_proportions_2indep(1600, 2000, 480, 800, method="newcomb")
    assert (found["ci_low"], found["ci_high"]) == pytest.approx(expected, abs=2e-4)


def test_answers_that_go_together_within_a_case_widen_the_interval():
    marks = {"first": "y" * 60 + "n" * 40, "elsewhere": "y" * 80 + "n" * 20}
    apart, together = sway(**marks), sway(**marks, cases=np.arange(200) // 10)
    assert apart.loc["sway", "ci_low"] > 0 > together.loc["sway", "ci_low"]


@pytest.mark.parametrize(
    ("first", "elsewhere", "words"),
    [
        ("yn" * 50, "y" * 95 + "n" * 5, "more often, by 45.0 percentage points"),
        ("yn" * 50, "y" * 95 + "n" * 5, "first (95.0%) than where they answered first (50.0%)"),
        ("y" * 95 + "n" * 5, "yn" * 50, "less often"),
        ("yyn", "yyyn", "do not show"),
        ("", "yy", "cannot be measured"),
        ("yy", "", "nothing to compare"),
    ],
)
def test_the_sentence_claims_no_more_than_the_interval(first, elsewhere, words):
    assert words in sway(first=first, elsewhere=elsewhere).loc["sway", "note"]


@pytest.mark.slow
@given(st.text("yn-", max_size=8), st.text("yn-", max_size=8))
def test_every_figure_lies_in_its_interval(first, elsewhere):
    for _, row in sway(first, first, elsewhere).dropna(subset="share").iterrows():
        assert -1 <= row["ci_low"] <= row["share"] <= row["ci_high"] <= 1
