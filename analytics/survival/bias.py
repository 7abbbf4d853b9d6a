"""What a hazard ratio would be if a yes-or-no covariate had been extracted without error.

A probabilistic bias analysis (Lash, Fox and Fink, 2009, Applying Quantitative Bias Analysis to
Epidemiologic Data). Each draw takes a sensitivity and a specificity from what a reference shows of
them, resamples the cases, and fits the model that allows for those errors by stochastic EM: each
case's true value is drawn given its extracted value, its other covariates and its outcome.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from analytics.estimation.arrays import Floats
from analytics.survival.batched_cox import Design, fit_resamples
from analytics.survival.bootstrap import draw_resamples
from analytics.survival.cox import CannotFit, Model
from analytics.survival.resamples import Followed

DRAWS = 300
SETTLING_STEPS, AVERAGED_STEPS = 10, 5
FEWEST_OF_EACH = 3


@dataclass(frozen=True)
class Errors:
    """Extracted values against a reference's."""

    tp: int
    fn: int
    tn: int
    fp: int

    def check(self) -> None:
        if min(self.tp + self.fn, self.tn + self.fp) < FEWEST_OF_EACH:
            raise CannotFit(f"The reference needs at least {FEWEST_OF_EACH} cases of each level.")
        if self.tp * self.tn <= self.fp * self.fn:
            raise CannotFit("The extracted values are no better than chance.")

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Sensitivities and specificities, under Jeffreys' prior."""
        return (
            rng.beta(self.tp + 0.5, self.fn + 0.5, (count, 1)),
            rng.beta(self.tn + 0.5, self.fp + 0.5, (count, 1)),
        )


def corrected_ratios(
    model: Model,
    term: int,
    errors: Errors,
    is_certain: ArrayLike,
    *,
    seed: int,
    draws: int = DRAWS,
    done: Callable[[int], object] = int,
) -> Floats:
    """The hazard ratio of the model's 0-or-1 column `term` in each draw that could be fitted.

    Errors are taken to be unrelated to the outcome. Cases that `is_certain` keep their value.
    """
    errors.check()
    rng, followed = np.random.default_rng(seed), model.design.followed
    twins = _Twins(model, term)
    extracted, certain = model.columns[followed.order, term] > 0, np.asarray(is_certain, bool)
    found = []
    for drawn in draw_resamples(followed.size, draws, seed=seed):
        sensitivity, specificity = errors.draw(len(drawn), rng)
        if_seen, if_unseen = sensitivity / (1 - specificity), (1 - sensitivity) / specificity
        evidence = np.log(np.where(extracted, if_seen, if_unseen))
        evidence = np.where(certain[followed.order], np.where(extracted, np.inf, -np.inf), evidence)
        informative = (sensitivity + specificity)[:, 0] > 1
        coefficients = twins.fit(followed.counts_of(drawn), evidence, extracted, rng)
        found.append(coefficients[informative & np.isfinite(coefficients)])
        done(len(drawn))
    if len(fitted := np.concatenate(found)) < draws / 2:
        raise CannotFit("Most draws could not be fitted: too few events for errors this large.")
    return np.asarray(np.exp(fitted))


class _Twins:
    """Each case twice, without and with the covariate, so a draw's true values are only counts."""

    def __init__(self, model: Model, term: int) -> None:
        single = model.design.followed
        columns = np.tile(model.columns[single.order], (2, 1))
        columns[:, term] = np.repeat([0, 1], single.size)
        self.followed = Followed(np.tile(single.months, 2), np.tile(single.events, 2))
        self.design, self.term, self.events = Design(self.followed, columns), term, single.events
        self.without, self.with_ = np.split(np.argsort(self.followed.order), 2)
        self.start = model.coefficients * self.design.scale
        self.others = model.design.x.copy()
        self.others[:, term] = 1  # the intercept of the model for the true value

    def fit(
        self, counts: Floats, evidence: Floats, extracted: ArrayLike, rng: np.random.Generator
    ) -> Floats:
        """`evidence` is the log likelihood ratio that each extracted value gives for a true one."""
        chance = np.broadcast_to(np.asarray(extracted, float), counts.shape)
        coefficients = np.tile(self.start, (len(counts), 1))
        odds, kept = np.zeros_like(coefficients), []
        for _ in range(SETTLING_STEPS + AVERAGED_STEPS):
            having = rng.binomial(counts.astype(int), chance)
            both = np.hstack([counts - having, having])[:, self.followed.order]
            fits = fit_resamples(self.design, both, coefficients)
            coefficients[fits.converged] = fits.coefficients[fits.converged]
            kept.append(np.where(fits.converged, coefficients[:, self.term], np.nan))
            odds = self._refit_odds(odds, counts, chance)
            outcome = self._from_outcome(coefficients, both)
            chance = special.expit(odds @ self.others.T + evidence + outcome)
        return np.asarray(np.mean(kept[SETTLING_STEPS:], axis=0) / self.design.scale[self.term])

    def _refit_odds(self, odds: Floats, counts: Floats, chance: Floats) -> Floats:
        """One Newton step of a logistic model, with a slight ridge against separation."""
        fitted = special.expit(odds @ self.others.T)
        weighted = self.others.T * (counts * fitted * (1 - fitted))[:, None]
        information = weighted @ self.others + np.eye(odds.shape[1])
        score = (counts * (chance - fitted)) @ self.others - odds
        return np.asarray(odds + np.linalg.solve(information, score[:, :, None])[:, :, 0])

    def _from_outcome(self, coefficients: Floats, counts: Floats) -> Floats:
        """The log likelihood ratio that each case's time and event give for a true value."""
        risks = self.design.risks(coefficients)
        without, with_ = risks[:, self.without], risks[:, self.with_]
        hazard = self.design.baseline(coefficients, counts)[:, self.followed.seen[self.without]]
        return np.asarray(self.events * np.log(with_ / without) - hazard * (with_ - without))
