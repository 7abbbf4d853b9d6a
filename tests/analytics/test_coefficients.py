import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from analytics.coefficients import (
    fleiss_kappa,
    gwet_ac1,
    observed_agreement,
    resampled_ac1_intervals,
)
from analytics.consensus import majority
from tests.analytics.tables import published_verdicts

CATEGORIES = [0, 1, 2]


def ratings(choices):
    item = st.lists(st.sampled_from(choices), min_size=3, max_size=3)
    return st.lists(item.filter(lambda row: row != [None] * 3), min_size=2, max_size=12)


def count(rows, categories=CATEGORIES):
    return np.array([[row.count(category) for category in categories] for row in rows])


@pytest.mark.parametrize("categories", [[0, 1], CATEGORIES])
@pytest.mark.filterwarnings("ignore:::irrCAC")
def test_ac1_and_kappa_match_irrcac(categories):
    reference = pytest.importorskip("irrCAC.raw")

    @settings(max_examples=40)
    @given(ratings([*categories, None]))
    @example([[1, 1, 1], [1, 1, None]])
    @example([[1, 1, 1], [0, 0, 0], [1, None, None]])
    def check(rows):
        counts = count(rows, categories)
        assume(counts.sum(axis=1).max() >= 2)
        cac = reference.CAC(pd.DataFrame(rows, dtype=float), categories=categories, digits=12)
        theirs, ours = cac.gwet()["est"], gwet_ac1(counts)
        assert ours.value == pytest.approx(theirs["coefficient_value"], abs=1e-9)
        assert ours.se == pytest.approx(theirs["se"], abs=1e-9)
        low, high = theirs["confidence_interval"]
        assert ours.interval == pytest.approx((max(low, -1), high), abs=1e-7)
        assert observed_agreement(counts) == pytest.approx(theirs["pa"], abs=1e-9)
        if ours.se:
            assert ours.p_value == pytest.approx(theirs["p_value"], abs=1e-9)
        if counts.any(axis=0).sum() > 1:
            kappa = cac.fleiss()["est"]["coefficient_value"]
            assert fleiss_kappa(counts) == pytest.approx(kappa, abs=1e-9)
        else:
            assert math.isnan(fleiss_kappa(counts))

    check()


@given(ratings(CATEGORIES))
@example([[1, 1, 1], [1, 1, 1]])
def test_kappa_matches_statsmodels(rows):
    from statsmodels.stats import inter_rater

    with np.errstate(invalid="ignore"):
        theirs = inter_rater.fleiss_kappa(count(rows))
    assert fleiss_kappa(count(rows)) == pytest.approx(theirs, nan_ok=True)


def resampled_ac1_interval(counts, cases, *, seed):
    return resampled_ac1_intervals([(counts, cases)], seed=seed)[0]


def test_a_part_has_the_same_interval_alone_as_among_others():
    rng = np.random.default_rng(0)
    parts = [(rng.multinomial(3, [0.8, 0.2], 60), np.arange(60) % cases) for cases in (20, 30, 20)]
    alone = [resampled_ac1_interval(*part, seed=1) for part in parts]
    assert len(set(alone)) == 3
    assert np.allclose(resampled_ac1_intervals(parts, seed=1), alone, rtol=1e-12)


def test_resampling_the_published_cases_widens_the_published_interval():
    items = majority(published_verdicts(), as_published=True)
    counts = items[["agree", "disagree"]].to_numpy()

    assert gwet_ac1(counts).interval == pytest.approx((0.901, 0.927), abs=0.0005)
    assert fleiss_kappa(counts) == pytest.approx(0.145, abs=0.0005)
    for seed in range(5):
        interval = resampled_ac1_interval(counts, items["case_id"], seed=seed)
        assert interval == pytest.approx((0.876, 0.938), abs=0.003)


def test_repeating_the_items_of_each_case_adds_no_precision():
    counts = np.array([[3, 0]] * 12 + [[2, 1]] * 5 + [[0, 2], [1, 0], [1, 1]])
    cases = np.arange(len(counts))
    once = resampled_ac1_interval(counts, cases, seed=1)
    repeated = resampled_ac1_interval(np.tile(counts, (9, 1)), np.tile(cases, 9), seed=1)
    assert once.low < gwet_ac1(counts).value < once.high
    assert repeated == pytest.approx(once)


def test_one_case_cannot_be_resampled():
    assert np.isnan(resampled_ac1_interval(np.array([[3, 0], [2, 1]]), ["a", "a"], seed=0)).all()
