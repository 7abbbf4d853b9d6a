"""Showing that a field's accuracy in a whole cohort is above a threshold, case by case.

Cases must come in a uniformly random order. The test may then be looked at after every one, and
is still wrong at most 5% of the time: its statistic is a mixture of likelihood ratios for sampling
without replacement, which Ville's inequality bounds at any stopping time. Waudby-Smith and Ramdas
(2020), Confidence sequences for sampling without replacement, arXiv:2006.04347.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from analytics.estimation.arrays import Floats

ERROR_RATE = 0.05
# Any weights keep the error rate. These favour very accurate fields, which most are.
_POWER = 6


class Decision(StrEnum):
    CERTIFIED = "certified"
    BELOW = "below"
    UNDECIDED = "undecided"


def decide(*, cohort: int, reviewed: int, errors: int, threshold: float) -> Decision:
    """Whether the first `reviewed` cases, with `errors` wrong, settle the cohort's accuracy."""
    _check(cohort, reviewed, errors)
    if not 0 < threshold < 1:
        raise ValueError(f"A threshold is between 0 and 1, not {threshold}.")
    allowed = cohort * (1 - Fraction(str(threshold)))  # in floats, 700 * (1 - 0.95) is over 35
    if _shows_fewer(cohort, reviewed, errors, than=math.ceil(allowed)):
        return Decision.CERTIFIED
    if _shows_more(cohort, reviewed, errors, than=math.floor(allowed)):
        return Decision.BELOW
    return Decision.UNDECIDED


def accuracy_bounds(*, cohort: int, reviewed: int, errors: int) -> tuple[float, float]:
    """The accuracies that `decide` does not rule out. Each end errs at most 5% of the time."""
    _check(cohort, reviewed, errors)
    seen, possible = (cohort, reviewed, errors), range(errors, cohort - reviewed + errors + 1)
    too_many = bisect_left(possible, True, key=lambda wrong: _shows_fewer(*seen, than=wrong))
    too_few = bisect_left(possible, True, key=lambda wrong: not _shows_more(*seen, than=wrong))
    return (cohort - possible[too_many - 1]) / cohort, (cohort - possible[too_few]) / cohort


def ac1_bounds(*, cohort: int, reviewed: int, splits: int, doubted: int) -> tuple[float, float]:
    """Of Gwet's AC1 between pairs of reviewers, wherever the review stopped.

    `doubted` counts the pairs with a Disagree, and `splits` those of them with an Agree too. AC1
    falls as either share rises, so the bounds on the two shares bound it.
    """

    def ac1(agreement: float, share_of_disagree: float) -> float:
        chance = 2 * share_of_disagree * (1 - share_of_disagree)
        return (agreement - chance) / (1 - chance)

    least, most = accuracy_bounds(cohort=cohort, reviewed=reviewed, errors=splits)
    undoubted, _ = accuracy_bounds(cohort=cohort, reviewed=reviewed, errors=doubted)
    return ac1(least, min(1 - undoubted - (1 - least) / 2, 0.5)), ac1(most, (1 - most) / 2)


def usual_cap(*, cohort: int, threshold: float) -> int:
    """The fewest cases that can certify a field although two of them are wrong."""
    errors = min(2, math.ceil(cohort * (1 - Fraction(str(threshold)))) - 1)
    return _boundaries(Rule(cohort, threshold, cohort), errors)[1]


class Stop(NamedTuple):
    decision: Decision
    reviewed: int
    errors: int
    # False while further cases could still decide it.
    is_final: bool


@dataclass(frozen=True)
class Rule:
    """When to stop reviewing one field: once it is decided, or will not be within `cap` cases."""

    cohort: int
    threshold: float
    cap: int

    def follow(self, are_wrong: Iterable[bool], *, at_least: int = 0) -> Stop:
        """Where the rule stops on these values, in their order, or else where they end."""
        reviewed = errors = 0
        for is_wrong in are_wrong:
            reviewed, errors = reviewed + 1, errors + is_wrong
            if reviewed >= at_least and (decision := self.stops_at(reviewed, errors)):
                return Stop(decision, reviewed, errors, is_final=True)
        return Stop(Decision.UNDECIDED, reviewed, errors, is_final=False)

    def stops_at(self, reviewed: int, errors: int) -> Decision | None:
        last_below, first_certified = _boundaries(self, errors)
        if reviewed >= first_certified:
            return Decision.CERTIFIED
        if reviewed <= last_below:
            return Decision.BELOW
        if reviewed >= self.cap:
            return Decision.UNDECIDED
        if first_certified <= self.cap:
            return None
        # It can no longer be certified. Go on only if errors at this rate would show it below.
        below_by_the_cap, _ = _boundaries(self, errors * self.cap // reviewed)
        return None if below_by_the_cap == self.cap else Decision.UNDECIDED

    def chances_of_review(self, error_rate: float) -> list[float]:
        """That each case in turn is needed, if each is wrong with this probability."""
        going_on, chances = {0: 1.0}, []  # the probability of each count of errors
        for reviewed in range(1, self.cap + 1):
            chances.append(sum(going_on.values()))
            going_on = {
                errors: going_on.get(errors, 0) * (1 - error_rate)
                + going_on.get(errors - 1, 0) * error_rate
                for errors in {*going_on, *(errors + 1 for errors in going_on)}
                if not self.stops_at(reviewed, errors)
            }
        return chances


@lru_cache(maxsize=4096)
def _boundaries(rule: Rule, errors: int) -> tuple[int, int]:
    """With this many errors: the most cases that show a field below, and the fewest to certify."""

    def at(reviewed: int) -> Decision:
        return decide(
            cohort=rule.cohort, reviewed=reviewed, errors=errors, threshold=rule.threshold
        )

    counts = range(errors, rule.cap + 1)
    below = bisect_left(counts, True, key=lambda reviewed: at(reviewed) != Decision.BELOW)
    short = bisect_left(counts, True, key=lambda reviewed: at(reviewed) == Decision.CERTIFIED)
    return errors + below - 1, errors + short


def _check(cohort: int, reviewed: int, errors: int) -> None:
    if cohort < 1 or not 0 <= errors <= reviewed <= cohort:
        raise ValueError(f"{errors} errors in {reviewed} of {cohort} cases is not possible.")


def _shows_fewer(cohort: int, reviewed: int, errors: int, *, than: int) -> bool:
    if than <= errors:
        return False
    if than > cohort - reviewed + errors:  # too few cases are left to hold them
        return True
    weights = np.arange(than, 0, -1, dtype=float) ** _POWER
    likelihoods = _log_likelihoods(cohort, reviewed, errors, least=errors, most=than)
    return _outweighs(likelihoods[:-1], weights[errors:] / weights.sum(), likelihoods[-1])


def _shows_more(cohort: int, reviewed: int, errors: int, *, than: int) -> bool:
    most = cohort - reviewed + errors
    if than < errors:
        return True
    if than >= most:
        return False
    likelihoods = _log_likelihoods(cohort, reviewed, errors, least=than, most=most)
    return _outweighs(likelihoods[1:], 1 / (cohort - than), likelihoods[0])


def _outweighs(others: Floats, weights: Floats | float, null: float) -> bool:
    top = others.max()
    return bool(top + math.log((weights * np.exp(others - top)).sum() * ERROR_RATE) >= null)


def _log_likelihoods(cohort: int, reviewed: int, errors: int, *, least: int, most: int) -> Floats:
    """Of each number of wrong values in the cohort, from `least` to `most`."""
    log_factorial, wrong = _log_factorials(cohort), np.arange(least, most + 1)
    right = cohort - wrong
    return np.asarray(
        log_factorial[wrong]
        - log_factorial[wrong - errors]
        + log_factorial[right]
        - log_factorial[right - (reviewed - errors)]
    )


@lru_cache(maxsize=4)
def _log_factorials(most: int) -> Floats:
    return np.array([math.lgamma(number + 1) for number in range(most + 1)])
