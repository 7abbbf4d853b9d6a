"""How well models predict: each on its own resample, and on the cohort itself.

Both functions give two columns, apparent and test performance, with a row for each model.
"""

import math

import numpy as np
from numpy.typing import NDArray

from analytics.estimation.arrays import Floats
from analytics.survival.batched_cox import Design
from analytics.survival.resamples import Followed, ratio, running_total

HORIZON = 24  # months


def concordance(design: Design, coefficients: Floats, counts: Floats) -> Floats:
    """Harrell's C (1982, JAMA 247:2543). A tie in risk counts half, and tied events not at all.

    Going back through time a block at a time, events meet the rest of their own block pair by
    pair, and all later cases through a running count of each rank.
    """
    followed, rows = design.followed, np.arange(2 * len(counts)).reshape(-1, 2, 1)
    ranks = _ranks(coefficients @ design.patterns.T)[:, design.pattern_of]
    levels, events = len(design.patterns), followed.event_places
    weights = np.stack([counts, np.ones_like(counts)], axis=1).astype(np.int32)
    # The first case that outlasted each event.
    after = (followed.starts + np.diff([*followed.firsts, len(events)]))[followed.seen[events] - 1]
    block = max(32, round(1.25 * math.sqrt(levels * followed.size / len(events))))
    later, lead = np.zeros((len(counts), 2, levels), np.int32), np.zeros((len(counts), 2))
    narrow = ranks.astype(np.float32)  # exact for whole numbers, and twice as fast
    for start in reversed(range(0, followed.size, block)):
        end = min(start + block, followed.size)
        mine = (start <= after) & (after < end)
        if len(own := events[mine]):
            gaps = narrow[:, own, None] - narrow[:, None, start:end]
            outlasted = (np.arange(start, end) >= after[mine, None]).astype(np.float32)
            # Ranks are whole numbers, so this is their sign, and several times faster than np.sign.
            signs = np.maximum(np.minimum(gaps, outlasted, out=gaps), -outlasted, out=gaps)
            near = weights[:, :, start:end].astype(np.float32) @ signs.swapaxes(1, 2)
            up_to, index = later.cumsum(axis=2, dtype=np.int32), ranks[:, None, own]
            level, reached = (np.take_along_axis(each, index, 2) for each in (later, up_to))
            far = 2 * reached - level - up_to[:, :, -1:]  # those below, less those above
            lead += (weights[:, :, own] * (near + far)).sum(axis=2)
        cells = rows * levels + ranks[:, None, start:end]
        np.add.at(later.reshape(-1), cells.ravel(), weights[:, :, start:end].ravel())
    before = running_total(weights.astype(float))
    pairs = (weights[:, :, events] * (before[:, :, -1:] - before[:, :, after])).sum(axis=2)
    return np.where(pairs > 0, 0.5 + ratio(lead, pairs) / 2, np.nan)


def brier_scores(design: Design, coefficients: Floats, counts: Floats) -> Floats:
    """At each whole month up to the horizon, along a third axis.

    Graf and colleagues (1999, Statistics in Medicine 18:2529), weighted by a reverse Kaplan-Meier.
    """
    followed, months = design.followed, np.arange(HORIZON + 1)
    hazards = design.baseline(coefficients, counts)
    hazards = hazards[:, np.searchsorted(followed.times, months, side="right")]
    ended = np.searchsorted(followed.months, months, side="right")
    risks = design.risks(coefficients)
    sides = [_censoring_weights(followed, each, ended) for each in (counts, followed.once)]
    scores, errors = np.empty((len(counts), 2, len(months))), np.empty_like(risks)
    for month, gone in enumerate(ended):
        np.exp(np.multiply(-hazards[:, [month]], risks, out=errors), out=errors)
        errors[:, gone:] -= 1
        np.square(errors, out=errors)
        failed, lasted = errors[:, :gone], errors[:, gone:]
        for side, (share, of_event, of_month) in enumerate(sides):
            scores[:, side, month] = _dots(failed, of_event[:, :gone])
            scores[:, side, month] += _dots(lasted, share[:, gone:]) * of_month[:, month]
    return scores


def integrated(scores: Floats) -> Floats:
    """The mean over months, by the trapezoid rule."""
    return np.asarray((scores[..., 1:] + scores[..., :-1]).mean(axis=-1) / 2)


def _dots(values: Floats, weights: Floats) -> Floats:
    return np.asarray((values[:, None, :] @ weights[:, :, None])[:, 0, 0])


def _censoring_weights(
    followed: Followed, counts: Floats, ended: NDArray[np.intp]
) -> tuple[Floats, Floats, Floats]:
    """Each case's share, each event's weighted share, and each month's weight."""
    share = counts / counts.sum(axis=1, keepdims=True)
    # Taken case by case, tied censorings give the same product, and events at that time are gone.
    left = counts[:, ::-1].cumsum(axis=1)[:, ::-1]
    staying = (1 - ratio(counts * ~followed.events, left)).cumprod(axis=1)
    inverse = ratio(np.ones(1), np.concatenate([np.ones((len(counts), 1)), staying], axis=1))
    return share, share * followed.events * inverse[:, :-1], inverse[:, ended]


def _ranks(scores: Floats) -> NDArray[np.intp]:
    order = scores.argsort(axis=1)
    rises = np.diff(np.take_along_axis(scores, order, 1), axis=1, prepend=np.nan) != 0
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, rises.cumsum(axis=1) - 1, 1)
    return ranks
