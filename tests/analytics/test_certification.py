from collections import defaultdict
from fractions import Fraction
from math import ceil, comb, floor, perm

import pytest

from analytics.attention import inattentive_among, is_inattentive
from analytics.certification import Rule, ac1_bounds, accuracy_bounds, decide, usual_cap
from analytics.rotation import Ballot, Course, deal


def exactly(cohort, wrong, stops, cap=None):
    """Over every order of the cases: the chance of each way of stopping, and the mean length."""
    going_on, ends, length = {0: 1.0}, defaultdict(float), 0.0
    for seen in range(cap or cohort):
        length += sum(going_on.values())
        after = defaultdict(float)
        for errors, chance in going_on.items():
            error = (wrong - errors) / (cohort - seen)
            after[errors] += chance * (1 - error)
            after[errors + 1] += chance * error
        going_on = {}
        for errors, chance in after.items():
            if chance > 0 and (why := stops(seen + 1, errors)):
                ends[why] += chance
            elif chance > 0:
                going_on[errors] = chance
    return ends, length


def once(decision, cohort, threshold):
    """Looking after every case, and going on whatever else is seen."""
    return lambda reviewed, errors: (
        decision == decide(cohort=cohort, reviewed=reviewed, errors=errors, threshold=threshold)
    )


@pytest.mark.parametrize("threshold", [0.8, 0.9, 0.95])
@pytest.mark.parametrize("cohort", [1, 9, 10, 11, 20, 47, 140])
def test_neither_decision_is_wrong_more_than_one_time_in_twenty(cohort, threshold):
    allowed = cohort * (1 - Fraction(str(threshold)))
    for decision, wrong in [("certified", ceil(allowed)), ("below", floor(allowed))]:
        ends, _ = exactly(cohort, wrong, once(decision, cohort, threshold))
        assert ends[True] <= 0.05 + 1e-12


def test_a_field_that_is_99_percent_right_needs_under_45_of_882_cases():
    ends, length = exactly(882, 9, once("certified", 882, 0.9))
    assert ends[True] == pytest.approx(1)
    assert 31 < length < 45


@pytest.mark.parametrize("errors", [0, 1, 2])
def test_the_boundary_is_that_of_exact_arithmetic_where_floats_would_round_up(errors):
    def ratio(reviewed):
        likely = [perm(k, errors) * perm(700 - k, reviewed - errors) for k in range(36)]
        weights = [(35 - k) ** 6 for k in range(35)]
        mixed = sum(map(int.__mul__, weights, likely))
        return Fraction(mixed, sum(weights) * likely[35])

    first = next(reviewed for reviewed in range(errors, 700) if ratio(reviewed) >= 20)
    certifies = once("certified", 700, 0.95)
    assert (certifies(first - 1, errors), certifies(first, errors)) == (False, True)


@pytest.mark.parametrize("wrong", [1, 6, 20])
def test_each_end_of_the_interval_holds_however_often_it_is_looked_at(wrong):
    for end, sign in enumerate([1, -1]):

        def misses(reviewed, errors, end=end, sign=sign):
            bound = accuracy_bounds(cohort=50, reviewed=reviewed, errors=errors)[end]
            return sign * (bound - (50 - wrong) / 50) > 0

        assert exactly(50, wrong, misses)[0][True] <= 0.05 + 1e-12


def test_the_interval_agrees_with_the_decision_and_closes_on_a_census():
    assert accuracy_bounds(cohort=882, reviewed=30, errors=0)[0] < 0.9
    assert accuracy_bounds(cohort=882, reviewed=31, errors=0)[0] > 0.9
    assert accuracy_bounds(cohort=40, reviewed=40, errors=4) == (0.9, 0.9)
    # Agreement 0.9 and a tenth of the verdicts Disagree: (0.9 - 0.18) / (1 - 0.18).
    low, high = ac1_bounds(cohort=40, reviewed=40, splits=4, doubted=6)
    assert low == pytest.approx(0.72 / 0.82)
    assert high >= low


@pytest.mark.parametrize(
    "given", [{"errors": 6}, {"errors": -1}, {"reviewed": 11}, {"threshold": 90}, {"cohort": 0}]
)
def test_impossible_counts_are_refused(given):
    with pytest.raises(ValueError, match=r"not possible|between 0 and 1"):
        decide(**{"cohort": 10, "reviewed": 5, "errors": 0, "threshold": 0.9} | given)


def test_a_field_stops_once_it_is_decided_or_cannot_be():
    rule = Rule(882, 0.9, usual_cap(cohort=882, threshold=0.9))

    def stop(*wrong):
        return rule.follow(place in wrong for place in range(200))[:2]

    assert [stop(), stop(3), stop(3, 9)] == [("certified", n) for n in (31, 58, 80)]
    assert stop(3, 9, 40) == ("undecided", 41)
    assert stop(0, 1) == ("below", 2)


def course(cases=80):
    return Course(Rule(882, 0.9, cases), [Ballot(place) for place in range(cases)])


def test_an_open_split_holds_up_the_decision_and_goes_to_the_third():
    field = course()
    for ballot in field.ballots[:31]:
        ballot.votes = {1: True, 2: ballot.place != 4}
    assert field.stop == ("undecided", 4, 0, False)
    assert {seat: hand["x"].place for seat, hand in deal({"x": field}, [1, 2, 3]).items()} == {3: 4}
    field.ballots[4].votes[3] = True
    assert field.stop == ("certified", 31, 0, True)


def test_someone_who_works_alone_is_never_held_up_and_stops_where_the_rule_would():
    field, judged = course(), 0
    while hands := deal({"x": field}, [1]):
        hands[1]["x"].votes[1], judged = True, judged + 1
    assert judged == 31


def test_a_reviewer_who_catches_nothing_is_named_and_a_careful_one_hardly_ever():
    assert [is_inattentive(planted=count, caught=0) for count in (0, 3, 4)] == [False, False, True]
    for planted in range(1, 120):
        named = sum(
            comb(planted, caught) * 0.75**caught * 0.25 ** (planted - caught)
            for caught in range(planted + 1)
            if is_inattentive(planted=planted, caught=caught)
        )
        assert named <= 0.01


@pytest.mark.parametrize(
    ("planted", "caught", "named"),
    [
        ((1, 1, 2), (0, 0, 0), [True, True, True]),
        ((3, 3, 2), (0, 1, 2), [True, True, False]),
        ((1, 1, 0), (0, 0, 0), [False, False, False]),
        # One who does not look at all takes no colleague down with them.
        ((5, 5, 5), (0, 3, 4), [True, False, False]),
    ],
)
def test_a_panel_is_also_tested_as_a_whole(planted, caught, named):
    assert inattentive_among(planted=planted, caught=caught) == named
