from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats import inter_rater

from analytics.coefficients import cohen_of
from analytics.stability import categories, factors, labelling, repeats, sensitivity
from analytics.stability.answers import MISSING, Answers, Truth
from analytics.stability.clusters import Stop, find_clusters, why_stop
from analytics.stability.splits import stratified_splits
from analytics.stability.verdicts import verdict_table

LIMITS = {"least_kappa": 0.8, "fewest_positives": 10}


def flag(codes, field="x", **more):
    """0 is Not inferred, 1 no and 2 yes."""
    codes = (
        np.array([list(map("-0ny".index, each)) for each in codes]) - 1
        if isinstance(codes[0], str)
        else codes
    )
    return Answers(
        field,
        np.array(codes, np.int32),
        ["silent", "no", "yes"],
        np.arange(3) == 2,
        True,
        True,
        **more,
    )


def grid(models="m", variants="a", temperatures=(0,), times=1):
    rows = [each[:3] for each in product(models, variants, temperatures, range(times))]
    return pd.DataFrame(rows, columns=["model", "variant", "temperature"])


def simulated(runs, flips, seed=0, cases=150, field="x", common=0.4):
    """`flips(run)` gives its share of wrong answers, and a key under which they recur, or None."""
    rng = np.random.default_rng(seed)
    truth, fixed, codes = rng.random(cases) < common, {}, []
    for run in runs.itertuples():
        share, key = flips(run)
        chance = rng.random(cases) if key is None else fixed.setdefault(key, rng.random(cases))
        codes.append(1 + (truth ^ (chance < share)))
    return flag(codes, field)


@given(st.lists(st.lists(st.integers(0, 2), min_size=4, max_size=4), min_size=2, max_size=15))
def test_both_kappas_match_statsmodels(rows):
    answers = flag(np.array(rows).T)
    table = np.histogram2d(*answers.codes[:2], bins=3, range=[[0, 3]] * 2)[0]
    with np.errstate(all="ignore"):
        fleiss = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(rows, n_cat=3)[0])
        cohen = inter_rater.cohens_kappa(table, return_results=False)
    assert answers.kappa() == pytest.approx(fleiss, nan_ok=True)
    assert cohen_of(answers.pair_terms(0, 1).sum(axis=0)) == pytest.approx(cohen, nan_ok=True)


def test_a_case_that_only_one_run_answered_does_not_move_kappa():
    assert flag(["y000", "n---"]).kappa() == flag(["y", "n"]).kappa() == -1


def test_silence_is_an_answer_and_a_failure_is_missing():
    assert flag(["y0y-", "y00n"]).pair_terms(0, 1).sum(axis=0)[:2].tolist() == [2, 3]
    assert flag(["y-0-", "n-y-", "ny--"]).majority().tolist() == [1, 2, 0, -1]


def test_f1_is_that_of_the_positive_answers_where_the_reference_has_one():
    right = np.eye(3, dtype=bool)[[2, 2, 2, 1, 0]]
    truth = Truth(known=np.arange(5) < 4, positive=np.arange(5) < 3, right=right)
    assert flag(["yy-yy", "yyyny"], truth=truth).mean_f1() == pytest.approx((2 / 3 + 1) / 2)


@pytest.mark.parametrize(
    ("flips", "common", "verdict"),
    [
        (lambda run: (0.005, None), 0.4, "stable"),
        (lambda run: (0.3 * (run.variant == "c"), "c"), 0.4, "wording"),
        (lambda run: (0.3 * (run.model == "n"), "n"), 0.4, "model"),
        (lambda run: (0.2 * run.temperature, None), 0.4, "temperature"),
        (lambda run: (0, None), 0.005, "rare"),
    ],
)
def test_a_planted_effect_gives_its_own_verdict(flips, common, verdict):
    runs = grid("mn", "abc", (0, 1), times=3)
    (row,) = verdict_table([simulated(runs, flips, common=common)], runs, **LIMITS).to_dict(
        "records"
    )
    assert (row["verdict"], row["also"]) == (verdict, "")


def test_a_field_is_not_stable_for_a_model_that_mostly_failed():
    runs = grid("mn", "ab")
    answers = simulated(runs, lambda run: (0, None))
    answers.codes[(runs["model"] == "n").to_numpy(), 2:] = MISSING
    assert verdict_table([answers], runs, **LIMITS)["verdict"].tolist() == ["untested"]


def cells_of(extra, seed):
    runs = grid("mn", temperatures=(0.2, 0.6, 1), times=6)

    def flips(run):
        return run.temperature * (0.1 + extra * (run.model == "n")), None

    return repeats.reproducibility(
        [simulated(runs, flips, seed * 9 + at, 60, at) for at in range(3)], runs
    )


@pytest.mark.slow
def test_the_paired_bootstrap_finds_a_planted_model_effect_and_seldom_an_absent_one():
    def found(extra, seeds):
        tables = (factors.paired_bootstrap(cells_of(extra, seed), seed=0) for seed in seeds)
        return sum(each.set_index("factor").at["model", "p_value"] < 0.05 for each in tables)

    assert found(0.08, range(10)) == 10
    assert found(0, range(40)) <= 5


def test_the_anova_and_tukey_match_sums_of_squares_and_scipy():
    table = repeats.cell_table(cells_of(0.05, 0))
    cube = table.sort_values(factors.FACTORS)["kappa"].to_numpy().reshape(2, 3, 3)
    residual = cube.copy()
    for axis in range(3):
        residual -= residual.mean(axis=axis, keepdims=True)
    between = 9 * ((cube.mean(axis=(1, 2)) - cube.mean()) ** 2).sum()
    effects = factors.anova(table).set_index("effect")
    assert len(effects) == 6
    assert effects.at["model", "f"] == pytest.approx(between / ((residual**2).sum() / 4))
    theirs = stats.tukey_hsd(*cube.reshape(2, 9)).pvalue[0, 1]
    assert factors.tukey(table)["p_value"][0] == pytest.approx(theirs, abs=1e-3)
    assert factors.anova(table.assign(kappa=1.0)).empty


def test_majorities_of_disjoint_groups_agree_more_than_single_runs():
    runs = grid(times=100)
    cells = repeats.reproducibility([simulated(runs, lambda run: (0.15, None))], runs)
    (row,) = repeats.self_consistency(cells, seed=0).to_dict("records")
    assert (row["groups"], row["group_size"]) == (10, 10)
    assert row["kappa"] == pytest.approx(0.7**2, abs=0.03)
    assert row["kappa_voted"] > 0.95


def test_collapse_removes_just_the_disagreement_between_no_and_silence():
    prompts = sensitivity.Prompts([flag(["yyyynn00y0", "yyyy00nn0y"])], grid(variants="ab"), 1)
    (row,) = sensitivity.pair_table(prompts).to_dict("records")
    assert [row[each] for each in ("soft_negative", "soft_positive", "hard")] == [4, 2, 0]
    assert row["kappa"] == pytest.approx((0.4 - 0.38) / 0.62)
    assert row["kappa_collapsed"] == pytest.approx(0.6)
    cells = categories.confusion_table(prompts).set_index(["first", "second"])["count"]
    assert (cells["yes", "yes"], cells["no", "silent"], cells.sum()) == (4, 2, 10)


def test_models_are_compared_on_the_fields_that_pass_the_filter_under_both():
    runs = grid("mn", "abc")
    better = [
        simulated(runs, lambda run: (0.15 if run.model == "m" else 0.02, None), at, field=at)
        for at in range(3)
    ]
    silent_under_one = flag(np.where(runs[["model"]] == "m", better[0].codes, 1), "rare")
    prompts = sensitivity.Prompts([*better, silent_under_one], runs, 10)
    table = (
        sensitivity.model_differences(prompts, seed=0)
        .query("schema == 'as defined'")
        .set_index("field")
    )
    assert list(table.index) == ["all", 0, 1, 2]
    assert table.at["all", "difference"] == table["difference"][1:].median()
    assert table.at["all", "difference_low"] > 0.2
    medians = sensitivity.pooled_medians(sensitivity.pair_table(prompts)).set_index("within")
    assert (medians.at["m", "cells"], medians.at["n", "cells"]) == (12, 9)
    sizes = sensitivity.by_sample_size(prompts, seed=0).query("model == 'm'")
    assert (sizes["kappa_high"] - sizes["kappa_low"]).is_monotonic_decreasing
    assert sizes["kappa"].iloc[-1] == pytest.approx(medians.at["m", "kappa"])


def test_jaccard_and_catch_alls():
    sets = [frozenset(each.split()) for each in ("", "aki", "aki gi_other", "other")]
    codes = np.array([[0, 1, 2, 3], [0, 2, 2, -1]], np.int32)
    answers = Answers("x", codes, list("abcd"), np.arange(4) > 0, tags=sets)
    prompts = sensitivity.Prompts([answers], grid(variants="ab"), 0)
    assert categories.jaccard_table(prompts)["jaccard"][0] == pytest.approx((1 + 0.5 + 1) / 3)
    assert list(categories.catch_all_table(categories.tag_table(prompts))["share"]) == [
        2 / 4,
        2 / 4,
    ]


def test_a_worked_consensus():
    votes = pd.DataFrame(
        {"a": [1, 1, 0, -1, -1], "b": [1, 0, 0, -1, -1], "icd": [1, -1, -1, 1, -1]}
    )
    consensus = labelling.by_majority(votes)
    assert consensus == pytest.approx([1, 0.5, 0, 1, np.nan], nan_ok=True)
    assert next(labelling.coverage(votes)) == {
        "function": "a",
        "n": 5,
        "votes": 3,
        "positive": 2,
        "overlaps": 3,
        "conflicts": 1,
    }
    pair = list(labelling.overlaps(votes))[2]
    assert (pair["one_given_other"], pair["other_given_one"]) == (0.5, 1)
    for as_published, support in [(False, 4), (True, 3)]:
        (row,) = labelling.agreement(votes, consensus, ["a"], as_published=as_published)
        assert (row["agreed"], row["support"]) == (2.5, support)


def test_a_cluster_is_one_variant_against_all_the_others():
    said = {"a": "yyyn", "b": "yyny", "c": "nn0y"}
    given = {
        name: {(case, "x"): each for case, each in enumerate(answers)}
        for name, answers in said.items()
    }
    found = [
        (each.variant, each.its_answer, each.their_answer, each.cases)
        for each in find_clusters(given)
    ]
    assert found == [("c", "n", "y", (0, 1)), ("a", "n", "y", (3,))]


@pytest.mark.parametrize(
    ("rates", "largest", "stop"),
    [
        ([0.5], 51, None),
        ([0.5, 0.5], 99, None),
        ([0.5], 50, Stop.SMALL_CLUSTERS),
        ([0.5, 0.49], 99, Stop.SMALL_GAIN),
        ([0.5, 0.4, 0.4, 0.4], 99, Stop.NO_GAIN_TWICE),
        ([0.9, 0.8, 0.7, 0.6, 0.5, 0.4], 99, Stop.ITERATIONS),
    ],
)
def test_the_stop_rules(rates, largest, stop):
    assert why_stop(rates, largest) == stop


@given(st.lists(st.integers(1, 40), min_size=1, max_size=4), st.integers(0, 99))
def test_splits_are_disjoint_proportional_and_the_same_in_any_order(counts, seed):
    strata = {
        f"{stratum}-{at}": str(stratum)
        for stratum, count in enumerate(counts)
        for at in range(count)
    }
    sizes = {"a": len(strata) // 2, "b": len(strata) // 3}
    splits = stratified_splits(strata, sizes, seed=seed)
    assert splits == stratified_splits(dict(reversed(strata.items())), sizes, seed=seed)
    assert len({*splits["a"], *splits["b"]}) == sum(sizes.values())
    for name, (stratum, count) in product(sizes, enumerate(counts)):
        drawn = sum(strata[each] == str(stratum) for each in splits[name])
        assert abs(drawn - sizes[name] * count / len(strata)) < 1 + len(counts) * count / len(
            strata
        )


@pytest.mark.parametrize("runs", [grid("mn", "ab"), grid("m", "a")])
@pytest.mark.parametrize("answered", [0, 2])
def test_a_field_whose_calls_failed_is_not_called_rare(runs, answered):
    answers = simulated(runs, lambda run: (0, None))
    answers.codes[:, answered:] = MISSING
    assert verdict_table([answers], runs, **LIMITS)["verdict"].tolist() == ["untested"]
