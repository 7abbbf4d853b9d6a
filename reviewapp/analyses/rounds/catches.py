"""How many planted values each seat caught, and what that means for the round's accuracy."""

import math
from collections.abc import Iterator

import pandas as pd

from analytics.estimation.intervals import NO_INTERVAL, wilson
from reviewapp.reviews.limits import doubts_of
from reviewapp.reviews.models import Round
from reviewapp.reviews.planting import catches_of


def catch_table(round_: Round) -> pd.DataFrame:
    rows = []
    for number, catches in enumerate(catches_of(round_), start=1):
        rate = catches.caught / catches.planted if catches.planted else math.nan
        low, high = wilson(rate, catches.planted) if catches.planted else NO_INTERVAL
        rows.append(
            {
                "reviewer": f"seat {number}",
                "planted": catches.planted,
                "caught": catches.caught,
                "catch_rate": rate,
                "catch_rate_low": low,
                "catch_rate_high": high,
                "is_inattentive": catches.seat.is_inattentive,
                "reading": "Missed too many" * catches.seat.is_inattentive,
            }
        )
    return pd.DataFrame(rows)


def warnings_of(round_: Round, catches: pd.DataFrame, *, as_published: bool) -> Iterator[str]:
    yield from doubts_of(round_)
    named = catches[catches["is_inattentive"]]
    if named.empty:
        return
    missed = " ".join(
        f"{seat.capitalize()} caught {caught:,} of {planted:,} planted wrong values."
        for seat, caught, planted in named[["reviewer", "caught", "planted"]].to_numpy()
    )
    if as_published or round_.cannot_be_trusted:
        yield (
            f"{missed} So this accuracy cannot be trusted, and is likely to be too high. Have the "
            "values judged again by another panel."
        )
    else:
        yield (
            f"{missed} So its Agree does not outvote a Disagree: such a value is in dispute, and "
            "is not counted as right until it is settled."
        )
