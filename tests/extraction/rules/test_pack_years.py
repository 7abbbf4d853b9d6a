"""The wordings are invented and their answers model-labelled."""

import pytest

from extraction.values import NO_ANSWER, NOT_INFERRED, Basis, State, Value
from tests.extraction.rules.cases import FAILED, Ruled, value

KEY = "pack_years"

WORDINGS = {
    "30": [
        "1 ppd x 30 yrs",
        "1ppd x30y",
        "a pack a day for thirty years",
        "one pack per day from age 20 to 50",
        "a pack and a half a day for 20 years",
        "one and a half packs daily for two decades",
        "1 1/2 packs/day for 20 years",
        "1½ PPD for 20 years, quit 10 years ago",
        "1-2 packs a day for 20 years",
        "20 a day for 30 years",
        "30 years of 20 cigarettes/day",
        "62-year-old, 2 packs of cigarettes per day times 15 years",
        "1 pack a day, started at 18, quit at 48",
        "1 ppd, started 40 years ago and quit 10 years ago",
        "1 ppd for 10 years, then 2 ppd for 10 years",
        "1 ppd for 10 years, then 1 ppd for 20 years",
        "1 ppd for 30 years, quit for 5 years",
        "quit after 30 years of a pack a day",
        "1 paquet par jour pendant 30 ans",
        "1 pack daily between the ages of 15 and 45",
        "600 (20 cigarettes a day for 30 years)",
        "600 pack-years [20 cigarettes per day x 30 years]",
        "45 [1 ppd for 30 years]",
        "45 pack-years (1 ppd x 30 years = 45)",
        "Not inferred (1 ppd for 30 years)",
    ],
    "25": [
        "1 ppd since 1980 until 2005",
        "a pack a day, 1980-2005",
        "two and a half packs a day for ten years",
        "2 packs and a half a day for 10 years",
    ],
    "5": [
        "half-pack per day for 10 years",
        "1/2 ppd for 10 years",
        "one-half pack a day for a decade",
        "a quarter of a pack a day for 20 years",
        "10 cigs/day (0.5 packs/day) for 10 years",
        "a pack every other day for 10 years",
        "1 pack per week for 35 years",
        "70 cigarettes a week for 10 years",
    ],
    "0.5": ["1 ppd for 6 months"],
    "40": ["40 (1-2 ppd for 20 years)", "40 pack-years (1 ppd for 30 years)", "40 (2 ppd)"],
    State.UNREADABLE: [
        "1 ppd since age 15",
        "1 ppd since 1980",
        "1 ppd, quit 10 years ago",
        "1 ppd for many years",
        "2 cigars a day for 20 years",
        "2 a day for 20 years",
        "1 ppd from age 20 until 2005",
        "2 ppd for 20 years, now 5 cigarettes a day",
    ],
}


@pytest.mark.parametrize(
    ("written", "expected"), [(each, answer) for answer in WORDINGS for each in WORDINGS[answer]]
)
def test_wording(written, expected):
    assert Ruled(imported=True, pack_years=written)[KEY] == expected


def test_the_reason_shows_the_arithmetic():
    rate = "10 cigarettes a day for 25 years"
    case = Ruled(pack_years=Value(NO_ANSWER, detail=rate, written=rate))
    assert case.corrections[KEY].reason.startswith("0.5 packs a day × 25 years = 12.5 pack-years")


def test_a_stated_number_stands_but_a_models_own_does_not():
    written = "40 (40 pack-year history; 1 ppd for 30 years)"
    stated = Ruled(pack_years=written)
    assert stated[KEY] == "40"
    assert "= 30" in stated.flagged(KEY)
    assert Ruled(pack_years=value(KEY, written, basis=Basis.INFERRED))[KEY] == "30"


def test_a_never_smoker_has_none():
    assert Ruled(pack_years="", smoking_history="never")[KEY] == "0"
    assert Ruled(pack_years="", smoking_history="former")[KEY] == NOT_INFERRED
    assert Ruled(pack_years="", smoking_history=FAILED)[KEY] == NOT_INFERRED
    assert "never smoked" in Ruled(pack_years="12", smoking_history="never").flagged(KEY)


def test_over_200_is_flagged_unless_corrected():
    assert Ruled(pack_years="201").flagged(KEY)
    assert not Ruled(pack_years="200").flags
    assert not Ruled(pack_years="800 (20 cigarettes a day for 40 years)").flags
