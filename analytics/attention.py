"""Telling reviewers who do not look from those who do, by the wrong values planted for them."""

from collections.abc import Sequence

from scipy import special

from analytics.certification import ERROR_RATE

# A careful reviewer catches at least this share, and their own test then fails at most this often.
CAREFUL, FALSE_ALARMS = 0.75, 0.01


def is_inattentive(*, planted: int, caught: int, level: float = FALSE_ALARMS) -> bool:
    """A one-sided binomial test. Four planted values are the fewest that can name one reviewer."""
    return planted > 0 and bool(special.bdtr(caught, planted, CAREFUL) <= level)


def inattentive_among(*, planted: Sequence[int], caught: Sequence[int]) -> list[bool]:
    """For each seat of a panel.

    A short round plants too few to name any one of them, so those who pass alone are also tested
    together, at a certificate's error rate. If they fail, each who fell short is named.
    """
    seats = list(zip(planted, caught, strict=True))
    alone = [is_inattentive(planted=shown, caught=found) for shown, found in seats]
    rest = [seat for seat, is_named in zip(seats, alone, strict=True) if not is_named]
    shown, found = sum(shown for shown, _ in rest), sum(found for _, found in rest)
    if is_inattentive(planted=shown, caught=found, level=ERROR_RATE):
        return [found < CAREFUL * shown for shown, found in seats]
    return alone
