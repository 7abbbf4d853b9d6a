import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.agreement import agreement_table
from tests.analytics.tables import any_verdict_table, expected, published_verdicts, verdict_table

pytestmark = pytest.mark.filterwarnings("error")
INTERVAL = ["ci_low", "ci_high"]


def table(**fields):
    return agreement_table(verdict_table(**fields), list(fields)).set_index("field")


def test_invariant_8_as_published_gives_the_papers_agreement():
    want = expected("agreement", as_published=True)
    got = agreement_table(published_verdicts(), list(want["field"][1:]), as_published=True)
    pd.testing.assert_frame_equal(got.iloc[:, : want.shape[1]], want, atol=1e-6, rtol=0)
    assert set(got["interval"]) == {"Gwet's t"}


def test_by_default_blanks_are_missing_and_the_pooled_interval_resamples_cases():
    want = expected("agreement", as_published=False)
    got = agreement_table(published_verdicts(), list(want["field"][1:]))

    pooled = got.iloc[0]
    assert (pooled["interval"], pooled["cases"]) == ("case bootstrap", 50)
    assert pooled["ci_low"] < want["ci_low"][0] < want["ci_high"][0] < pooled["ci_high"]
    want.loc[0, INTERVAL] = pooled[INTERVAL]
    want.loc[want["se"] == 0, INTERVAL] = float("nan")
    pd.testing.assert_frame_equal(got.iloc[:, : want.shape[1]], want, atol=1e-6, rtol=0)


def test_the_pooled_interval_depends_on_the_seed_and_not_on_row_order():
    verdicts = published_verdicts()
    first = agreement_table(verdicts, [], seed=1)
    assert first.equals(agreement_table(verdicts.sample(frac=1, random_state=0), [], seed=1))
    assert first["ci_low"][0] != agreement_table(verdicts, [], seed=2)["ci_low"][0]


def test_rows_follow_the_given_order_and_lose_no_field():
    got = agreement_table(verdict_table(a="AA", b="AA", c="AA"), ["c", "unused", "a"])
    assert list(got["field"]) == ["all", "c", "a", "b"]


def test_prevalence_is_the_share_of_agree():
    assert table(x="AAAA AD-- ----")["prevalence"]["x"] == 0.75


@pytest.mark.parametrize("votes", ["AAA AAA AA-", "DD DD", "AAA AAA A--"])
def test_identical_verdicts_give_one_with_no_interval_or_kappa(votes):
    for _, row in table(x=votes).iterrows():
        assert (row["ac1"], row["se"], row["interval"]) == (1, 0, "")
        assert row[[*INTERVAL, "p_value", "fleiss_kappa"]].isna().all()
        assert "kappa is undefined" in row["note"]
        assert "no interval" in row["note"]


def test_unanimous_verdicts_of_both_kinds_have_a_kappa():
    row = table(x="AAA DDD").loc["x"]
    assert (row["ac1"], row["fleiss_kappa"]) == (1, 1)
    assert row[INTERVAL].isna().all()


def test_as_published_unanimous_verdicts_keep_their_zero_width_interval():
    got = agreement_table(verdict_table(x="AA AA"), ["x"], as_published=True)
    assert (got[INTERVAL] == 1).all(axis=None)


@pytest.mark.parametrize(
    ("votes", "reason"),
    [
        ("", "no verdicts"),
        ("--- ---", "no verdicts"),
        ("A D A", "two reviewers"),
        ("AAD", "two cases"),
        ("AAD A--", "two cases"),
    ],
)
def test_too_few_verdicts_give_a_reason_in_place_of_a_number(votes, reason):
    got = table(x=votes, y=votes)
    assert got[["ac1", "se", *INTERVAL, "p_value", "fleiss_kappa"]].isna().all(axis=None)
    assert got["note"].str.contains(reason).all()


def test_a_small_round_is_warned_about_its_interval():
    assert "only 3 cases" in table(x="AAA AAD ADD")["note"]["all"]


@pytest.mark.slow
@settings(max_examples=40)
@given(any_verdict_table(), st.booleans())
def test_any_table_gives_figures_or_reasons(verdicts, as_published):
    got = agreement_table(verdicts, ["x", "y"], as_published=as_published)
    incomplete = got[["ac1", *INTERVAL, "fleiss_kappa"]].isna().any(axis=1)
    assert (got["note"][incomplete] != "").all()
    assert got["ac1"].dropna().between(-1, 1).all()
    assert as_published or not (got["ci_low"] >= got["ci_high"]).any()
