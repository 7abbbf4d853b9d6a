import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.estimation.intervals import clustered_size, pooled_interval, wilson


@given(st.floats(0, 1), st.floats(1, 5000))
def test_wilson_matches_statsmodels(proportion, size):
    from statsmodels.stats.proportion import proportion_confint

    theirs = proportion_confint(proportion * size, size, method="wilson")
    assert wilson(proportion, size) == pytest.approx(theirs, abs=1e-9)


def test_the_clustered_size_matches_a_cluster_robust_regression():
    from scipy import stats
    from statsmodels.regression.linear_model import WLS

    rng = np.random.default_rng(0)
    cases = np.repeat(np.arange(20), 10)
    hits = rng.random(200) < rng.beta(2, 1, 20)[cases]
    weights = rng.uniform(1, 9, 20)[cases]
    fit = WLS(hits * 1.0, np.ones(200), weights).fit(cov_type="cluster", cov_kwds={"groups": cases})
    share, se = fit.params[0], fit.bse[0]

    ours = clustered_size(pd.Series(hits), pd.Series(weights), pd.Series(cases))
    few_cases = (stats.norm.ppf(0.975) / stats.t.ppf(0.975, 19)) ** 2
    assert ours == pytest.approx(share * (1 - share) / se**2 * few_cases)


@given(st.integers(0, 30), st.integers(1, 30), st.integers(1, 5))
def test_cases_that_are_all_right_or_all_wrong_get_clopper_and_pearsons(right, wrong, fields):
    from scipy.stats import binomtest

    cases = np.repeat(np.arange(right + wrong), fields)
    ours = pooled_interval((cases < right) * 2.5, np.full(len(cases), 2.5), cases)
    assert ours == pytest.approx(tuple(binomtest(right, right + wrong).proportion_ci()))
