"""Codes give what plain dictionaries would."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from reviewapp.datasets.coded import coded, joined, overlaid, paired

CASES = st.integers(1, 30)
COLUMNS = st.dictionaries(CASES, st.sampled_from(["a", "b", 1.5, 2.0]))


def of(by_case):
    return coded(by_case, lambda cell: cell)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(COLUMNS, COLUMNS, st.lists(CASES))
def test_every_operation_agrees_with_a_dictionarys(one, other, cases):
    assert of(one) == one
    assert of(one).counts == Counter(one.values())
    assert list(of(one).values_of(cases, None)) == list(map(one.get, cases))
    assert of(one).tally(cases, "a") == Counter(one.get(case, "a") for case in cases)
    assert of(one).only(str) == {case: cell for case, cell in one.items() if cell in ("a", "b")}
    assert overlaid(of(one), of(other)) == one | other
    both = {case: (one[case], other[case]) for case in one.keys() & other.keys()}
    assert paired(of(one), of(other), lambda *pair: pair) == both


def test_codes_grow_with_the_number_of_values():
    halves = [{case: float(case) for case in range(start, 512, 2)} for start in (0, 1)]
    whole = joined([of(half) for half in halves])
    assert whole == halves[0] | halves[1]
    assert list(of(halves[0]).values_of([510, 511], None)) == [510.0, None]
