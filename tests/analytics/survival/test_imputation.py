"""Imputing, and pooling as R does."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

from analytics.survival.cox import CannotFit, fit
from analytics.survival.diagnostics import proportional_hazards
from analytics.survival.imputation import impute
from analytics.survival.pooling import likelihood_ratio, pooled_proportional_hazards, pooled_ratios
from benchmarks.bootstrap import simulate


def copies():
    """Five completions of 120 cases with tied times, by arithmetic that R can repeat.

    i <- 0:119
    copies <- lapply(1:5, function(m) data.frame(
      months = (i * 7) %% 23 + 1 + 3 * (i %% 3), event = i %% 5 != 0, ward = i %% 2,
      age = (i * 11) %% 37 + (i < 30) * ((i * m) %% 9),
      grade = factor((i + (i > 80) * (i %/% m)) %% 3)))
    full <- lapply(copies, function(d) coxph(Surv(months, event) ~ age + grade + strata(ward), d))
    base <- lapply(copies, function(d) coxph(Surv(months, event) ~ age + strata(ward), d))
    """
    i = np.arange(120)
    outcome = pd.DataFrame({"months": i * 7 % 23 + 1 + 3 * (i % 3), "event": i % 5 != 0})
    for m in range(1, 6):
        age, grade = i * 11 % 37 + (i < 30) * (i * m % 9), (i + (i > 80) * (i // m)) % 3
        grades = pd.Categorical(grade.astype(str))
        yield outcome, pd.DataFrame({"ward": i % 2, "age": age * 1.0, "grade": grades})


@pytest.fixture(scope="module")
def models():
    return [fit(outcome, table, strata=["ward"]) for outcome, table in copies()]


def test_a_stratified_model_and_its_test_of_proportional_hazards_are_rs(models):
    # coef(summary(full[[1]])); cox.zph(full[[1]])
    assert models[0].coefficients == approx([-0.00300143691, -0.34107107656, -0.81403351716])
    assert models[0].errors == approx([0.00942513258, 0.25414103532, 0.27103378116])
    assert list(proportional_hazards(models[0])["chi2"]) == approx([0.1721264, 0.2787426, 0.473967])


def test_pooled_ratios_are_those_of_mice(models):
    # summary(mice::pool(mice::as.mira(full)), conf.int = TRUE, exponentiate = TRUE), mice 3.15
    found = pooled_ratios(models)
    for column, expected in {
        "hr": [0.998774451, 0.951004830, 0.563495539],
        "se": [0.0096120402, 0.3970219083, 0.3636629513],
        "hr_low": [0.979878127, 0.387510623, 0.259755599],
        "hr_high": [1.01803518, 2.33389779, 1.22240762],
        "p_value": [0.898771485, 0.902085246, 0.135367956],
    }.items():
        assert list(found[column]) == approx(expected), column


def test_the_pooled_likelihood_ratio_is_d3_of_rs_likelihoods(models):
    # mice::D3 refuses a Cox model, so this is its arithmetic on logLik() of each fit, and of
    # coxph(..., init = the pooled coefficients, iter.max = 0).
    bases = [fit(outcome, table[["age", "ward"]], strata=["ward"]) for outcome, table in copies()]
    assert likelihood_ratio(bases, models) == approx((3.003188192, 0.248949514))


def test_imputations_that_agree_give_the_tests_of_one(models):
    one = proportional_hazards(models[0])["p_value"]
    assert list(pooled_proportional_hazards(models[:1] * 5)["p_value"]) == approx(list(one))


def test_a_variable_that_is_a_stratum_in_disguise_is_explained():
    outcome, table = next(copies())
    with pytest.raises(CannotFit, match="wing and the strata say the same thing"):
        fit(outcome, table.assign(wing=table["ward"] * 2.0), strata=["ward"])


@pytest.fixture(scope="module")
def cases():
    return simulate(1500, hazard=0.02)


def test_imputing_keeps_known_values_and_mends_what_complete_cases_get_wrong(cases):
    """Early deaths with a late stage lack their HPV and age, so dropping them hides its risk."""
    whole = cases[["t34", "age"]].assign(hpv=pd.Categorical(np.where(cases["hpv"], "yes", "no")))
    rng, given = np.random.default_rng(0), whole.copy()
    for name in ("age", "hpv"):
        lacks = rng.random(len(cases)) < np.where(cases["event"] & (cases["t34"] > 0), 0.6, 0.1)
        given[name] = given[name].mask(lacks)
    completed = impute(cases, given, seed=1, imputations=8)
    for table in completed:
        assert table.where(given.notna()).equals(given)
        assert set(table["age"]) <= set(given["age"].dropna())
    assert not completed[0].equals(completed[1])
    assert completed[-1].equals(impute(cases, given, seed=1, imputations=8)[-1])

    truth, left = fit(cases, whole).coefficients, given.dropna()
    assert fit(cases.loc[left.index], left).coefficients[0] < truth[0] - 0.3
    pooled = pooled_ratios([fit(cases, table) for table in completed])
    assert ((pooled["coef"] - truth).abs() < 1.5 * pooled["se"]).all()


def test_nothing_is_imputed_that_the_known_values_cannot_support(cases):
    age = cases[["age"]].mask(cases.index.to_series() >= 250, axis=0)
    with pytest.raises(CannotFit, match="age is too sparse: 250 of 1,500 cases"):
        impute(cases, age, seed=0)
    site = pd.Series(np.where(cases["male"], "lip", "tongue"), dtype=object)
    site[:100] = None
    site[cases.index[~cases["event"]][-5:]] = "skin"
    with pytest.raises(CannotFit, match="No case with site skin had an event"):
        impute(cases, site.astype("category").to_frame("site"), seed=0)
