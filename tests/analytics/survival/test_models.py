import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lifelines.utils import concordance_index
from statsmodels.stats.multitest import multipletests

from analytics.survival import curves
from analytics.survival.added_value import compare
from analytics.survival.batched_cox import Design
from analytics.survival.bootstrap import Measure, draw_resamples
from analytics.survival.calibration import calibration
from analytics.survival.cox import CannotFit, fit
from analytics.survival.diagnostics import proportional_hazards
from analytics.survival.limits import corrected_with_limits
from analytics.survival.performance import concordance
from analytics.survival.resamples import Followed
from analytics.survival.univariate import univariate
from benchmarks.bootstrap import BASE, MODELS, batched, looped, simulate


@pytest.fixture(scope="module")
def cases():
    return simulate(300, hazard=0.015)


@pytest.mark.parametrize("penalizer", [0, 0.1])
def test_the_batched_bootstrap_gives_a_lifelines_loops_answers_under_heavy_ties(cases, penalizer):
    tied = cases.assign(months=cases["months"] // 3 * 3 + 3, age=cases["age"] // 10)
    draws = next(draw_resamples(len(tied), 3, seed=0))
    assert batched(tied, iter([draws]), penalizer) == pytest.approx(
        looped(tied, draws, penalizer), abs=1e-4
    )


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(6, 150), st.integers(2, 60))
def test_concordance_is_lifelines_on_a_resample_and_on_the_cohort(seed, size, distinct):
    rng = np.random.default_rng(seed)
    months, x = rng.integers(0, distinct, (2, size)).astype(float)
    events, drawn = rng.random(size) < 0.6, np.array([0, 1, *rng.integers(0, size, size - 2)])
    months[:2], x[:2], events[0] = [0, distinct], [0, 1], True
    followed = Followed(months, events)
    found = concordance(Design(followed, x[:, None]), np.ones((1, 1)), followed.counts_of([drawn]))
    theirs = [concordance_index(months[at], -x[at], events[at]) for at in (drawn, slice(None))]
    assert found[0] == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("column", "words"),
    [
        (lambda each: each["age"] * 2 + each["male"], "age and male and x say the same thing"),
        (lambda each: each["event"] * 1.0, "No case with x 0.0 had an event"),
        (lambda each: -each["months"], "x separates the earlier events"),
        (lambda each: 1.0, "x is 1.0 in all of these cases"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_explained(cases, column, words):
    with pytest.raises(CannotFit, match=words):
        fit(cases, cases.assign(x=column)[[*BASE, "x"]])


@pytest.mark.parametrize("size", [0, 12])
def test_too_few_events_are_explained(cases, size):
    with pytest.raises(CannotFit, match="Too few events"):
        compare(cases[:size], cases[MODELS[1]], BASE)


def test_short_follow_up_has_no_brier_score_and_failed_resamples_are_counted(cases):
    short = cases.assign(months=cases["months"] / 10, rare=0.0)
    short.loc[[*short.index[short["event"]][:2], *short.index[~short["event"]][:9]], "rare"] = 1.0
    row = compare(short, short[[*BASE, "rare"]], BASE).validated(seed=0, resamples=200)
    assert "ibs_full" not in row
    assert 10 < row["resamples_failed"] < 50  # both of its events are missed in e^-2 of them
    assert "did not converge" in row["note"]
    assert "no Brier score" in row["note"]


def test_as_published_adds_the_share_of_significant_resamples(cases):
    comparison = compare(cases, cases[MODELS[1]], BASE, penalizer=0.1)
    row = comparison.validated(seed=0, resamples=100, as_published=True)
    assert comparison.apparent()["lrt_p"] < 0.01
    assert row["share_significant"] > 0.8


def test_a_hazard_that_fades_is_caught_and_a_true_model_is_calibrated():
    big = simulate(3000, hazard=0.015)
    table = calibration(fit(big, big[MODELS[1]]), resamples=20)
    assert list(table["observed"]) == pytest.approx(list(table["predicted"]), abs=0.05)
    big["months"] = np.where(big["t34"], 30 * (big["months"] / 30) ** 2, big["months"])
    tests = proportional_hazards(fit(big, big[BASE])).set_index("variable")["p_value"]
    assert tests["t34"] < 1e-6 < 0.01 < tests["male"]


def test_univariate_adjusts_over_the_tests_that_could_be_made(cases):
    site = pd.Categorical(np.where(cases["hpv"], "b", "a"), ["a", "b", "quiet", "unused"])
    site[cases.index[~cases["event"]][:4]] = "quiet"
    predictors = cases[["age", "t34"]].assign(site=site, empty=np.nan)
    tests, ratios = univariate({"OS": cases, "early": cases[:150]}, predictors)
    made = tests.dropna(subset="p_value")
    assert len(made) == 6
    assert list(made["p_bh"]) == pytest.approx(multipletests(made["p_value"], method="fdr_bh")[1])
    age = made[made["variable"] == "age"]
    assert age["p_holm"].min() == pytest.approx(min(1, 2 * age["p_value"].min()))
    notes = ratios[ratios["endpoint"] == "OS"].set_index(["variable", "level"])["note"]
    assert (notes["site", "b"], notes["site", "quiet"]) == ("", "No events, so no hazard ratio.")
    assert "Too few events" in notes["empty", ""]


def test_a_time_of_zero_is_kept_and_a_curve_ends_with_its_last_case():
    curve = curves.kaplan_meier(pd.DataFrame({"months": [0, 1, 2, 5.0], "event": [1, 1, 1, 0]}))
    assert curves.value_at(curve, 0)["survival"] == pytest.approx(0.75)
    assert np.isnan(curves.value_at(curve, 6)["survival"])
    assert curves.median(curve)["median"] == 1.5


def test_corrected_calibration_shows_that_a_model_of_noise_predicts_little(cases):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(cases), 20)), cases.index)
    table = calibration(fit(cases, noise))
    spread = table.iloc[-1] - table.iloc[0]
    assert spread["apparent"] > 0.2
    assert abs(spread["observed"]) < spread["apparent"] / 2
    plain = calibration(fit(cases, noise), resamples=0)
    assert plain["observed"].equals(table["apparent"])


def test_a_model_with_two_risks_keeps_both_groups_when_corrected(cases):
    table = calibration(fit(cases, cases[["hpv"]]))
    assert list(table["observed"]) == pytest.approx(list(table["apparent"]), abs=0.02)
    assert len(table) == 2


def test_the_limits_of_c_allow_for_the_optimism_that_the_bootstrap_misses():
    spread = np.array([-0.03, 0, 0.03])
    fair, flattered = (Measure(0.6 + gain, 0.6 + gain + spread, 0.6 + spread) for gain in (0, 0.1))
    row = corrected_with_limits("c", fair, flattered, as_published=False)
    assert row["c_base_corrected_high"] == pytest.approx(0.6 + 1.96 * 0.03 * 2**0.5, abs=1e-4)
    assert row["c_full_corrected"] == pytest.approx(row["c_base_corrected"])
    assert row["c_full_corrected_low"] < row["c_base_corrected_low"] - 0.05
    assert row["delta_c_low"] < -0.05 < 0.05 < row["delta_c_high"]
