import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.accuracy import accuracy_table
from analytics.sampling import simple_sample, stratified_sample
from tests.analytics.tables import published

pytestmark = pytest.mark.filterwarnings("error")
PAPER_CUTOFFS = {"pathology": 20, "consultation": 10, "both": 8}
each_design = pytest.mark.parametrize("draw", [simple_sample, stratified_sample])


def frame_of(cases):
    rows = [(f"C{number:03}", *case) for number, case in enumerate(cases)]
    return pd.DataFrame(rows, columns=["case_id", "reports", "not_inferred"])


def drawn_by(sample, column):
    return sample.groupby(column)["drawn"].sum().to_dict()


@pytest.mark.parametrize(("cutoffs", "excluded"), [(None, 0), (PAPER_CUTOFFS, 538)])
def test_the_published_cohort_gives_the_published_shares(cutoffs, excluded):
    sample = stratified_sample(published("cohort"), 50, seed=0, cutoffs=cutoffs)
    assert drawn_by(sample, "reports") == {"pathology": 5, "consultation": 18, "both": 27}
    assert (sample["probability"] == 0).sum() == excluded
    assert (sample["probability"][sample["drawn"]] > 0).all()


def test_bins_share_evenly_and_the_largest_makes_up_a_shortfall():
    counts = [0, 4] * 3 + [5, 9] * 10 + [14]
    sample = stratified_sample(frame_of(("scan", count) for count in counts), 10, seed=0)
    assert drawn_by(sample, "stratum") == {
        "scan, 0 to 4 Not inferred": 3,
        "scan, 5 to 9 Not inferred": 6,
        "scan, 14 Not inferred": 1,
    }


def test_labels_too_rare_for_a_share_are_merged():
    frame = frame_of([("a", 1)] * 14 + [("b", 1)] * 2 + [("c", 1)] * 2)
    assert drawn_by(stratified_sample(frame, 4, seed=0), "stratum") == {
        "a, 1 Not inferred": 3,
        "b or c, 1 Not inferred": 1,
    }


def test_what_the_cutoffs_leave_short_comes_from_other_labels():
    frame = frame_of([("a", 9)] * 9 + [("a", 1)] + [("b", 9)] * 10 + [("c", 9)] * 10)
    sample = stratified_sample(frame, 6, seed=0, cutoffs={"a": 9, "c": 0, "absent": 1})
    assert drawn_by(sample, "reports") == {"a": 1, "b": 5, "c": 0}
    assert sample["stratum"][0] == "a, cut off at 9 Not inferred"


@each_design
@settings(max_examples=50)
@given(
    st.lists(st.tuples(st.sampled_from("aaabbcd"), st.integers(0, 30)), min_size=1, max_size=40),
    st.data(),
)
def test_every_case_has_its_exact_chance_whatever_the_size_or_order(draw, cases, data):
    frame = frame_of(cases)
    size = data.draw(st.integers(1, len(frame)))
    sample = draw(frame, size, seed=3)

    assert sample[frame.columns].equals(frame)
    assert sample["drawn"].sum() == size
    assert (sample["probability"] > 0).all()
    assert sample["probability"].equals(sample.groupby("stratum")["drawn"].transform("mean"))
    assert draw(frame.sample(frac=1, random_state=0), size, seed=3).sort_index().equals(sample)


@each_design
def test_cases_are_drawn_as_often_as_their_probability_says(draw):
    frame = frame_of([("a", count) for count in (0, 0, 1, 1, 2, 5, 9, 9)] + [("b", 3)] * 4)
    samples = [draw(frame, 5, seed=seed) for seed in range(150)]
    frequency = np.mean([sample["drawn"] for sample in samples], axis=0)
    assert frequency == pytest.approx(samples[0]["probability"], abs=0.13)


@pytest.mark.slow
def test_weighting_removes_the_bias_of_drawing_evenly_from_uneven_bins():
    rng = np.random.default_rng(0)
    frame = frame_of(("a", count) for count in rng.choice([2, 12, 22], 400, p=[0.8, 0.15, 0.05]))
    frame["agrees"] = rng.random(400) > frame["not_inferred"] / 30

    estimates = []
    for seed in range(60):
        sample = stratified_sample(frame, 45, seed=seed).query("drawn")
        verdicts = sample.assign(
            field="x", reviewer=1, abstained=False, weight=1 / sample["probability"]
        )
        estimates.append((accuracy_table(verdicts, [])["accuracy"][0], sample["agrees"].mean()))

    weighted, unweighted = np.mean(estimates, axis=0) - frame["agrees"].mean()
    assert abs(weighted) < 0.02
    assert unweighted < -0.15


@each_design
@pytest.mark.parametrize(
    ("cases", "size", "message"),
    [(3, 0, "at least 1"), (3, 4, "more than the 3 available"), (0, 1, "the 0 available")],
)
def test_an_impossible_size_is_refused(draw, cases, size, message):
    with pytest.raises(ValueError, match=message):
        draw(frame_of([("a", 1)] * cases), size, seed=0)


def test_a_size_that_the_cutoffs_make_impossible_blames_them():
    with pytest.raises(ValueError, match=r"1 available \(the cut-offs exclude 2\)"):
        stratified_sample(frame_of([("a", 1), ("a", 5), ("a", 6)]), 2, seed=0, cutoffs={"a": 5})


@each_design
def test_a_faulty_frame_is_refused(draw):
    with pytest.raises(ValueError, match="C000 is listed more than once"):
        draw(pd.concat([frame_of([("a", 1)])] * 2), 1, seed=0)
    with pytest.raises(ValueError, match="Every case needs"):
        draw(frame_of([("a", 1), ("a", None)]), 1, seed=0)
