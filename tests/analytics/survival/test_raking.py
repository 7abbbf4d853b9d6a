import numpy as np
import pandas as pd
import pytest

from analytics.survival.cox import CannotFit, fit
from analytics.survival.raking import combined, rake

pytestmark = pytest.mark.filterwarnings("error")


def cohort(size=600):
    """Times in whole quarters, so most are tied. A third of the stages are read at random."""
    rng = np.random.RandomState(1)  # whose numbers no release of NumPy changes
    stage, age, site = rng.randint(3, size=size), rng.normal(60, 9, size), rng.randint(2, size=size)
    failing = rng.exponential(90 / np.exp(0.5 * stage + 0.02 * (age - 60) + 0.5 * site))
    leaving, is_misread = rng.uniform(1, 60, size), rng.rand(size) < 1 / 3
    read = np.where(is_misread, rng.randint(3, size=size), stage)
    return pd.DataFrame(
        {
            "months": np.ceil(np.minimum(failing, leaving) / 3) * 3,
            "event": failing <= leaving,
            "age": age,
            "site": site,
            "stage": pd.Categorical(stage.astype(str)),
            "read": pd.Categorical(read.astype(str)),
        }
    )


def tables(cases, drawn, *more):
    extracted = cases[["read", "age", *more]].rename(columns={"read": "stage"})
    return cases, extracted, [cases.loc[drawn, ["stage", "age", *more]]]


def simple(cases, every):
    return pd.Series(float(every), cases.index[::every])


# With `d` as cohort(), and `drawn` and `w` as the test has them, in survey 4.1:
#   first <- coxph(Surv(months, event) ~ factor(read) + age [+ strata(site)], d)
#   d$h <- resid(first, "dfbeta")
#   design <- twophase(id = list(~1, ~1), strata = list(NULL, ~w), subset = ~drawn, data = d)
#   raked <- calibrate(design, ~h, phase = 2, calfun = "raking", epsilon = 1e-10)
#   svycoxph(Surv(months, event) ~ factor(stage) + age [+ strata(site)], raked)
SURVEY = {
    "simple sample": ([0.392187010, 0.974877607, 0.024136349], [0.262271, 0.234805, 0.007977]),
    "stratified sample": ([0.354813034, 0.535551287, 0.019662450], [0.250179, 0.267096, 0.009568]),
    "model with strata": ([0.396421795, 1.042951795, 0.029159190], [0.253748, 0.234884, 0.007945]),
}


@pytest.mark.parametrize("design", SURVEY)
def test_raking_gives_the_answers_of_rs_survey_under_ties(design):
    cases, (coefficients, errors) = cohort(), SURVEY[design]
    weights, strata = simple(cases, 3), ["site"] * (design == "model with strata")
    if design == "stratified sample":
        weights = pd.concat([simple(cases[:200], 2), simple(cases[200:], 4)])
    found = rake(*tables(cases, weights.index, *strata), weights, strata=strata).ratios
    assert list(found["coef"]) == pytest.approx(coefficients, abs=1e-7)
    # Ours allow for each case's leverage, and do not centre the residuals within strata.
    assert list(found["se"]) == pytest.approx(errors, rel=0.05)


def test_with_every_case_reviewed_it_is_the_model_of_the_true_values():
    cases = cohort()
    raked, plain = (
        rake(*tables(cases, cases.index), simple(cases, 1)),
        fit(cases, cases[["stage", "age"]]),
    )
    assert list(raked.ratios["coef"]) == pytest.approx(plain.coefficients)
    assert list(raked.ratios["se"]) == pytest.approx(plain.errors, rel=0.1)
    assert list(raked.narrowing(100, len(cases))) == [0, 0, 0]


def test_a_second_sample_narrows_the_intervals_about_as_forecast():
    cases = cohort(6000)
    first, everyone = simple(cases, 10), set(cases.index)
    second = pd.Series(5.0, cases.sample(1200, random_state=0).index)
    before = rake(*tables(cases, first.index), first)
    both = combined([(first, everyone), (second, everyone)])
    after = rake(*tables(cases, both.index), both)
    assert both.sum() == pytest.approx(6000)
    narrower = 1 - after.ratios["se"] / before.ratios["se"]
    assert list(narrower) == pytest.approx(before.narrowing(1200, 6000), abs=0.06)


def test_cases_that_only_a_later_sample_could_draw_keep_its_weight():
    early, late = pd.Series(2.0, [0, 1]), pd.Series(2.0, [1, 2, 5])
    found = combined([(early, set(range(4))), (late, set(range(6)))])
    assert found.to_dict() == {0: 1, 1: 2, 2: 1, 5: 2}


def test_gaps_in_the_extracted_values_cost_precision_and_no_case():
    cases = cohort()
    weights = simple(cases, 3)
    whole = rake(*tables(cases, weights.index), weights).ratios
    cases.loc[cases.index % 2 == 0, "read"] = None
    gappy = rake(*tables(cases, weights.index), weights).ratios
    assert gappy["n"].equals(whole["n"])
    assert (gappy["se"] > whole["se"])[:2].all()


def test_a_sample_with_few_events_gives_a_reason():
    cases = cohort()
    weights = simple(cases, 30)
    with pytest.raises(CannotFit, match=r"have \d+ of the 15 events"):
        rake(*tables(cases, weights.index), weights)
