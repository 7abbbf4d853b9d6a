from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.accuracy import accuracy_by_group, accuracy_table
from analytics.estimation.intervals import wilson
from analytics.estimation.rates import rate_intervals, rates_of, resample_cases
from tests.analytics.tables import any_verdict_table, expected, published_verdicts, verdict_table

pytestmark = pytest.mark.filterwarnings("error")
INTERVAL = ["accuracy_low", "accuracy_high"]


def table(as_published=False, **fields):
    return accuracy_table(verdict_table(**fields), [], as_published=as_published).set_index("field")


@pytest.mark.parametrize("as_published", [False, True])
def test_invariant_8_the_published_verdicts_give_the_expected_accuracy(as_published):
    want = expected("accuracy", as_published)
    got = accuracy_table(published_verdicts(), list(want["field"][1:]), as_published=as_published)
    pd.testing.assert_frame_equal(got.iloc[:, : want.shape[1]], want, atol=1e-6, rtol=0)
    assert got["n"].equals(want[["tp", "fp", "tn", "fn"]].sum(axis=1))


@pytest.mark.parametrize("absent", ["", "-"])
def test_a_tie_stays_in_the_denominator_even_if_a_third_reviewer_never_came(absent):
    row = table(x=" ".join(f"{votes}{absent}" for votes in ["AA", "AA", "AA", "AD"])).loc["x"]
    assert list(row[["accuracy", "precision", "n", "tied"]]) == [0.75, 0.75, 4, 1]


def test_a_settled_answer_overrules_the_votes_except_as_published():
    verdicts = verdict_table(x="AAD AD DDA AAA")
    settled = verdicts["case_id"].map({"C0": False, "C1": True, "C2": True}).astype("boolean")
    default, published = (
        accuracy_table(verdicts.assign(settled=settled), [], as_published=flag).iloc[0]
        for flag in (False, True)
    )
    assert list(default[["tp", "fp", "tied"]]) == [3, 1, 0]
    assert list(published[["tp", "fp", "unresolved"]]) == [2, 1, 1]


def test_strictly_a_wrong_value_is_also_a_miss():
    row = table(x="A A A A D D ?A ?D").loc["x"]
    assert list(row[["recall", "f1"]]) == pytest.approx([4 / 5, 8 / 11])
    assert list(row[["strict_recall", "strict_f1"]]) == pytest.approx([4 / 7, 8 / 13])


def test_rates_are_weighted_and_counts_are_not():
    row = table(x="A D ?A ?D", weights=[6, 2, 1, 1]).loc["x"]
    assert list(row[["tp", "fp", "tn", "fn", "n"]]) == [1, 1, 1, 1, 4]
    assert list(row[["accuracy", "precision", "recall"]]) == pytest.approx([7 / 10, 6 / 8, 6 / 7])
    assert list(row[INTERVAL]) == pytest.approx(wilson(0.7, 10**2 / 42))


def test_equal_weights_and_as_published_are_unweighted():
    votes = {"x": "A D A", "y": "?A D D"}
    plain = table(**votes)
    pd.testing.assert_frame_equal(table(**votes, weights=[17.64] * 3), plain)
    pd.testing.assert_frame_equal(table(**votes, weights=[9, 1, 2], as_published=True), plain)


def test_fifty_of_fifty_still_allows_93_percent_however_many_fields():
    got = table(x="A " * 50, y="A " * 50, weights=[0.1 * 3] * 50)
    assert list(got["accuracy_low"]) == pytest.approx([0.929] * 3, abs=5e-4)
    assert list(got["accuracy_high"]) == [1, 1, 1]


def test_errors_that_gather_in_a_few_cases_widen_the_pooled_interval():
    def pooled(wrong):
        fields = {f"f{f}": " ".join("AD"[wrong(c, f)] for c in range(30)) for f in range(10)}
        return table(**fields).loc["all"]

    gathered, spread = pooled(lambda c, f: c < 3), pooled(lambda c, f: c % 10 == f)
    assert gathered["accuracy"] == spread["accuracy"] == 0.9
    assert list(gathered[INTERVAL]) == pytest.approx(
        [0.7347, 0.9789], abs=1e-4
    )  # binom.test(27, 30)
    assert gathered["accuracy_low"] < spread["accuracy_low"]
    assert spread["accuracy_high"] == pytest.approx(wilson(0.9, 300).high, abs=0.005)


def test_a_few_scattered_errors_promise_no_more_than_none_at_all():
    flawless = {f"f{field}": "A " * 50 for field in range(10)}
    scattered = flawless | {"f0": "D " * 5 + "A " * 45}
    lows = ["accuracy_low", "precision_low", "f1_low"]
    assert (table(**scattered).loc["all", lows] < table(**flawless).loc["all", lows]).all()


@pytest.mark.parametrize(
    ("votes", "note"),
    [
        ("", "No value has a majority."),
        ("--- A-", "No value has a majority."),
        ("AA AD", "Ties count as wrong until they are settled: 1."),
        ("AA A-", "1 value without a majority is left out."),
        ("AA D- A-", "2 values without a majority are left out."),
        ("?D", "Precision is undefined"),
        ("D", "Recall is undefined"),
    ],
)
def test_what_is_left_out_or_undefined_is_explained(votes, note):
    assert note in table(x=votes)["note"]["all"]


@pytest.mark.slow
@settings(max_examples=40)
@given(any_verdict_table(), st.booleans())
def test_any_table_gives_an_interval_around_its_accuracy_or_a_reason(verdicts, as_published):
    got = accuracy_table(verdicts, ["x", "y"], as_published=as_published)
    assert (got["note"][got.isna().any(axis=1)] != "").all()
    for row in got[got["n"] > 0].itertuples():
        assert 0 <= row.accuracy_low <= row.accuracy <= row.accuracy_high <= 1
        assert row.accuracy_low < row.accuracy_high


def test_the_intervals_of_the_other_rates_cover_a_weighted_cohort():
    rng = np.random.default_rng(0)
    chances = {"common": [0.7, 0.05, 0.2, 0.05], "rare": [0.4, 0.3, 0.1, 0.2]}
    weights, covered = {"common": 9.0, "rare": 1.0}, Counter()
    truth = rates_of(sum(np.array(chances[each]) * weights[each] for each in chances))
    strata, cases = pd.Series(np.repeat(list(chances), 20)), np.repeat(np.arange(40), 5)
    for seed in range(100):
        drawn = [rng.multinomial(1, chances[each], 5) * weights[each] for each in strata]
        resampled = resample_cases(np.sum(drawn, axis=1), strata, seed=seed)
        for name, (low, high) in rate_intervals(np.vstack(drawn), cases, resampled).items():
            covered[name] += low <= truth[name] <= high
    assert len(covered) == 6
    assert min(covered.values()) >= 90


def test_groups_of_fields_add_up_to_the_whole():
    verdicts = verdict_table(x="A D ?A", y="A A ?D", z="D D A")
    groups = accuracy_by_group(verdicts, {"x": "P1", "y": "P1", "z": "P2"}).set_index("group")
    assert groups[["tp", "fp", "tn", "fn"]].to_numpy().tolist() == [[3, 1, 1, 1], [1, 2, 0, 0]]
