"""Telling a reviewer who does not look from one who does, by the wrong values planted for them."""

from scipy import special

# A careful reviewer catches at least this share, and is then named at most this often.
CAREFUL, FALSE_ALARMS = 0.75, 0.01


def is_inattentive(*, planted: int, caught: int) -> bool:
    """A one-sided binomial test. Four planted values are the fewest that can name anyone."""
    return planted > 0 and bool(special.bdtr(caught, planted, CAREFUL) <= FALSE_ALARMS)
