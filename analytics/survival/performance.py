"""How well models predict: each on its own resample, and on the cohort itself.

Both functions give two columns, apparent and test performance, with a row for each model.
"""

import math

import numpy as np
from numpy.typing import NDArray

from analytics.estimation.arrays import Floats
from analytics.survival.batched_cox import Design
from analytics.survival.resamples import Followed, Places, ratio, running_total

HORIZON = 24  # months
GREATEST_RISK = 1e30  # single precision holds it


def concordance(design: Design, coefficients: Floats, counts: Floats) -> Floats:
    """Harrell's C (1982, JAMA 247:2543). A tie in risk counts half, and tied events not at all.

    Going back through time a block at a time, events meet the rest of their own block pair by
    pair, and all later cases through a running count of each rank.
    """
    followed, events, resamples = design.followed, design.followed.event_places, len(counts)
    ranks = _ranks(design, coefficients)
    levels = int(ranks.max()) + 1
    cells = ranks + levels * np.arange(resamples)[:, None]
    # Whole numbers of this size are exact in single precision, which is twice as fast.
    weights, against = np.ones((2, resamples, 2, followed.size), np.float32)
    weights[:, 0], against[:, 0] = counts, -ranks
    # (1, a) times (-b, 1) is a - b, and a product of matrices is far quicker than a subtraction.
    of_rank = np.ones((resamples, len(events), 2), np.float32)
    of_rank[:, :, 1] = ranks.take(events, axis=1)
    both = _paired(weights)
    # The first case that outlasted each event.
    after = (followed.starts + np.diff([*followed.firsts, len(events)]))[followed.seen[events] - 1]
    block = max(48, round(1.75 * math.sqrt(levels * followed.size / len(events))))
    later = np.zeros((resamples, levels), np.int64)
    near = np.zeros((resamples, 2, len(events)))
    below, above = np.zeros((2, resamples, len(events)), np.int64)
    for start in reversed(range(0, followed.size, block)):
        end = min(start + block, followed.size)
        mine = slice(*after.searchsorted([start, end]))
        if len(own := events[mine]):
            gaps = of_rank[:, mine] @ against[:, :, start:end]
            outlasted = (np.arange(start, end) >= after[mine, None]).astype(np.float32)
            # Ranks are whole numbers, so this is their sign, and several times faster than np.sign.
            signs = np.maximum(np.minimum(gaps, outlasted, out=gaps), -outlasted, out=gaps)
            near[:, :, mine] = weights[:, :, start:end] @ signs.swapaxes(1, 2)
            up_to, index = later.cumsum(axis=1), cells.take(own, axis=1)
            below[:, mine] = up_to.take(index - 1)
            above[:, mine] = up_to[:, -1:] - up_to.take(index)
        np.add.at(later.reshape(-1), cells[:, start:end].ravel(), both[:, start:end].ravel())
    of_events, up_to = weights.take(events, axis=2).astype(float), both.cumsum(axis=1)
    lead = (of_events * (near + _parted(below) - _parted(above))).sum(axis=2)
    pairs = (of_events * _parted(up_to[:, -1:] - up_to.take(after - 1, axis=1))).sum(axis=2)
    return np.where(pairs > 0, 0.5 + ratio(lead, pairs) / 2, np.nan)


def brier_scores(design: Design, coefficients: Floats, counts: Floats) -> Floats:
    """At each whole month up to the horizon, along a third axis.

    Graf and colleagues (1999, Statistics in Medicine 18:2529), weighted by a reverse Kaplan-Meier.
    Each case's error is in single precision, which is five times faster and good to about 1e-7.
    """
    followed, months = design.followed, np.arange(HORIZON + 1)
    risks = design.risks(coefficients)
    hazards = followed.hazard(counts, risks)
    hazards = hazards[:, np.searchsorted(followed.times, months, side="right")].astype(np.float32)
    ended = np.searchsorted(followed.months, months, side="right")
    shares = np.full((len(counts), 2, followed.size), 1 / followed.size, np.float32)
    shares[:, 0] = counts / counts.sum(axis=1, keepdims=True)
    inverse = np.empty((len(counts), 2, ended[-1] + 1), np.float32)
    inverse[:, 0] = _censoring_weights(followed, counts, ended[-1])
    inverse[:, 1] = _censoring_weights(followed, followed.once, ended[-1])
    of_events = shares[:, :, : ended[-1]] * followed.events[: ended[-1]] * inverse[:, :, :-1]

    narrow = np.minimum(risks, GREATEST_RISK).astype(np.float32)
    failed, lasted = np.empty((2, len(counts), 2, len(months)))
    errors = np.empty_like(narrow)
    is_lasting = (np.arange(followed.size) >= ended[:, None]).astype(np.float32)
    for month, gone in enumerate(ended):
        np.exp(np.multiply(-hazards[:, month, None], narrow, out=errors), out=errors)
        errors -= is_lasting[month]
        np.square(errors, out=errors)
        failed[:, :, month, None] = of_events[:, :, :gone] @ errors[:, :gone, None]
        lasted[:, :, month, None] = shares[:, :, gone:] @ errors[:, gone:, None]
    return np.asarray(failed + lasted * inverse[:, :, ended])


def integrated(scores: Floats) -> Floats:
    """The mean over months, by the trapezoid rule."""
    return np.asarray((scores[..., 1:] + scores[..., :-1]).mean(axis=-1) / 2)


def _censoring_weights(followed: Followed, counts: Floats, cases: int) -> Floats:
    """One over the chance of staying uncensored past the first 0, 1, ... `cases` cases."""
    early = counts[:, :cases]
    # Taken case by case, tied censorings give the same product, and events at that time are gone.
    left = counts.sum(axis=1, keepdims=True) - running_total(early)[:, :-1]
    staying = np.ones((len(counts), cases + 1))
    staying[:, 1:] = (1 - ratio(early * ~followed.events[:cases], left)).cumprod(axis=1)
    return ratio(np.ones(1), staying)


def _ranks(design: Design, coefficients: Floats) -> Places:
    """Each case's place by risk, from 1. Cases that lie between the same two events share one.

    Every pair has an event in it, so the order of the other cases among themselves is not needed.
    """
    scores = coefficients @ design.patterns.T
    order = scores.argsort(axis=1)
    cells = order + scores.shape[1] * np.arange(len(scores))[:, None]
    in_order = scores.take(cells)
    rises = in_order[:, 1:] > in_order[:, :-1]
    has_event = np.zeros(scores.shape[1], bool)
    has_event[design.pattern_of[design.followed.event_places]] = True
    apart = has_event.take(order)
    # A tie may have an event in its middle.
    apart[:, 1:] |= ~rises
    apart[:, :-1] |= ~rises
    steps = np.ones(scores.shape, np.intp)
    steps[:, 1:] = rises & (apart[:, 1:] | apart[:, :-1])
    ranks = np.empty(scores.size, np.intp)
    ranks[cells] = steps.cumsum(axis=1)
    return np.asarray(ranks.reshape(scores.shape).take(design.pattern_of, axis=1))


def _paired(weights: NDArray[np.float32]) -> NDArray[np.int64]:
    """The resample's count and the cohort's in the halves of one integer, so one sum adds both."""
    whole = weights.astype(np.int64)
    return np.asarray(whole[:, 0] << 32 | whole[:, 1])


def _parted(sums: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.stack([sums >> 32, sums & 0xFFFFFFFF], axis=1)
