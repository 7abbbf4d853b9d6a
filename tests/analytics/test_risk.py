import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from analytics.risk import RiskModel, fit

DESIGN = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 1], [1, 1, 1]], float)
START = np.array([-4.0, 1.0, 0.0])


def test_with_nothing_checked_the_weights_are_the_starting_ones():
    model = fit(DESIGN[:0], np.zeros(0), np.zeros(0), start=START, spread=np.full(3, 0.5))
    assert model.weights.tolist() == START.tolist()
    assert model.covariance == pytest.approx(np.eye(3) / 4)


def test_with_a_flat_prior_it_is_logistic_regression_however_far_off_the_start_is():
    wrong, checked = np.array([300.0, 45, 9, 20]), np.array([400.0, 50, 30, 25])
    plain = sm.GLM(np.c_[wrong, checked - wrong], DESIGN, sm.families.Binomial()).fit()
    model = fit(DESIGN, wrong, checked, start=START * 3, spread=np.full(3, 1e4))
    assert model.weights == pytest.approx(plain.params, abs=1e-5)
    assert model.covariance == pytest.approx(plain.cov_params(), rel=1e-3)


def test_the_forecast_is_binomial_when_the_weights_are_sure_and_wider_when_they_are_not():
    def forecast(variance):
        model = RiskModel(np.log([0.1 / 0.9]), np.array([[variance]]))
        return model.forecast(np.ones((1, 1)), np.array([1000]))

    sure, unsure = forecast(1e-12), forecast(0.25)
    assert sure == pytest.approx((100, *stats.binom.interval(0.95, 1000, 0.1)), abs=2)
    assert unsure.low < 60 < 180 < unsure.high
