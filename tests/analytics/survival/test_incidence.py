"""The expected values are from R's survival and cmprsk, on these cases:

i <- 1:60; months <- (i * 7) %% 23; group <- (i + i %/% 5) %% 3
status <- c(0, 1, 2, 1, 0, 1, 2)[(i * i + i %/% 4) %% 7 + 1]
"""

import math

import numpy as np
import pandas as pd
import pytest

from analytics.survival.balance import standardised_difference
from analytics.survival.curves import follow_up, kaplan_meier
from analytics.survival.incidence import aalen_johansen, gray_test, incidence_at

i = pd.Series(range(1, 61))
MONTHS, GROUP = (i * 7 % 23).astype(float), (i + i // 5) % 3
STATUS = pd.Series(np.array([0, 1, 2, 1, 0, 1, 2])[(i * i + i // 4) % 7])


def outcome(cause):
    competing = (STATUS > 0) & (cause != STATUS)
    return pd.DataFrame({"months": MONTHS, "event": cause == STATUS, "competing": competing})


# summary(survfit(Surv(months, factor(status)) ~ 1, conf.type = "log-log"), times = c(0, 5, 12, 22))
@pytest.mark.parametrize(
    ("cause", "months", "expected"),
    [
        (1, 0, [0, math.nan, math.nan]),
        (1, 5, [0.07018849342, 0.0225284358, 0.1555728567]),
        (1, 12, [0.27950361862, 0.1673889546, 0.4028855511]),
        (1, 22, [0.59019833296, 0.4265062262, 0.7215952167]),
        (2, 0, [0.03333333333, 0.006237536917, 0.1024415411]),
        (2, 22, [0.37703392692, 0.2341074229, 0.5192987594]),
        (2, 23, [math.nan] * 3),
    ],
)
def test_incidence_and_its_limits_are_rs(cause, months, expected):
    found = incidence_at(aalen_johansen(outcome(cause)), months)
    assert list(found.values()) == pytest.approx(expected, abs=1e-9, nan_ok=True)


# cuminc(months, status, group)$Tests, and with group > 0
@pytest.mark.parametrize(
    ("cause", "groups", "expected"),
    [
        (1, GROUP, [1.0109964861, 2, 0.6032049579]),
        (2, GROUP, [0.6136129119, 2, 0.7357929955]),
        (1, GROUP > 0, [0.5121723202, 1, 0.4741999844]),
        (1, GROUP > 2, [math.nan] * 3),
    ],
)
def test_grays_test_is_rs(cause, groups, expected):
    found = gray_test(outcome(cause), groups)
    assert list(found.values()) == pytest.approx(expected, abs=1e-8, nan_ok=True)


@pytest.mark.parametrize("seed", range(5))
def test_the_incidences_and_survival_add_up_to_one(seed):
    chance = np.random.default_rng(seed)
    months, status = chance.integers(0, 6, 3 + seed * 4), chance.integers(0, 3, 3 + seed * 4)
    first, second = (
        aalen_johansen(pd.DataFrame({"months": months, "event": one, "competing": other}))
        for one, other in [(status == 1, status == 2), (status == 2, status == 1)]
    )
    survival = kaplan_meier(pd.DataFrame({"months": months, "event": status > 0}))["survival"]
    assert np.allclose(first["incidence"] + second["incidence"] + survival, 1)


def test_follow_up_is_rs():
    # quantile(survfit(Surv(months, status == 0) ~ 1))
    expected = {"median": 22, "q1": 14, "q3": math.nan}
    assert follow_up(outcome(1)) == pytest.approx(expected, nan_ok=True)


def test_standardised_differences():
    # abs(diff(tapply(months, group > 0, mean))) / sqrt(mean(tapply(months, group > 0, var)))
    assert standardised_difference(MONTHS, GROUP > 0) == pytest.approx(0.3606017889)
    # p <- prop.table(table(group > 0, status), 1)[, -1]; s <- function(p) diag(p) - p %o% p
    # sqrt(mahalanobis(p[1, ], p[2, ], (s(p[1, ]) + s(p[2, ])) / 2))
    levels = STATUS.astype(pd.CategoricalDtype([0, 1, 2, 3]))
    assert standardised_difference(levels, GROUP > 0) == pytest.approx(0.5678078535)
    assert standardised_difference(levels, STATUS > 0) == math.inf
    assert math.isnan(standardised_difference(MONTHS, i == 1))
