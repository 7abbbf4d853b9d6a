"""Multiple imputation of a Cox model's predictors, by chained equations.

Each incomplete variable is drawn in turn from the others, the event and the Nelson-Aalen hazard:
White and Royston (2009), Statistics in Medicine 28:1982. The imputers of statsmodels and
scikit-learn would take the levels of a category for numbers.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import linalg, special

from analytics.estimation.arrays import Floats
from analytics.survival.cox import CannotFit, check_levels
from analytics.survival.resamples import Followed, Places, running_total
from analytics.survival.sparseness import why_too_sparse

IMPUTATIONS = 40
# Rounds of the one chain: before its first imputation, and from each to the next.
WARM_UP, SPACING = 10, 3
DONORS = 5
# A normal prior keeps the odds finite where a predictor settles a level. Its SD is 2.5.
PRIOR_PRECISION = 1 / 2.5**2
MOST_STEPS, LAST_STEP = 25, 0.05


def impute(
    outcome: pd.DataFrame,
    predictors: pd.DataFrame,
    *,
    seed: int,
    strata: Sequence[str] = (),
    imputations: int = IMPUTATIONS,
) -> list[pd.DataFrame]:
    """Completed copies of `predictors` for the cases of `outcome`, or one if they have no gap."""
    predictors = predictors.reindex(outcome.index)
    for name, known in predictors.count().items():
        if why := why_too_sparse(known, len(predictors)):
            raise CannotFit(f"{name} is too sparse: {why}. Leave it out.")
    if predictors.notna().all(axis=None):
        return [predictors]
    if outcome["event"].any():
        # Or a level's only events could be imputed ones.
        check_levels(outcome["event"].to_numpy(bool), predictors.drop(columns=list(strata)))

    rng = np.random.default_rng(seed)
    variables = [_Variable(values, rng) for _, values in predictors.items()]
    incomplete = [variable for variable in variables if len(variable.missing)]
    given = np.column_stack([np.ones(len(outcome)), outcome["event"], _nelson_aalen(outcome)])
    completed = []
    for rounds in [WARM_UP, *[SPACING] * (imputations - 1)]:
        # A lone variable's draws do not depend on its earlier ones.
        for variable in incomplete * (rounds if incomplete[1:] else 1):
            others = [other.columns for other in variables if other is not variable]
            variable.draw(np.hstack([given, *others]), rng)
        completed.append(pd.concat([variable.completed() for variable in variables], axis=1))
    return completed


class _Variable:
    """Every case has a donor: itself if its value is known, or else a case whose value it takes."""

    def __init__(self, values: "pd.Series[float]", rng: np.random.Generator) -> None:
        self.values = values
        self.known, self.missing = np.flatnonzero(values.notna()), np.flatnonzero(values.isna())
        self.donors = np.arange(len(values))
        self.donors[self.missing] = rng.choice(self.known, len(self.missing))
        codes, levels = pd.factorize(values, sort=True)
        self._is_grouped = isinstance(values.dtype, pd.CategoricalDtype) or len(levels) <= 2
        if self._is_grouped:
            self._coded = (codes[:, None] == np.arange(1, len(levels))).astype(float)
            self._of_level = self.known[np.unique(codes[self.known], return_index=True)[1]]
        else:
            self._coded = ((values - values.mean()) / values.std()).to_numpy(float)[:, None]
        self.columns = self._coded[self.donors]
        self._odds: Floats | None = None

    def draw(self, x: Floats, rng: np.random.Generator) -> None:
        if not self._coded.size:  # a lone stratum
            return
        known, missing, y = x[self.known], x[self.missing], self._coded[self.known]
        if self._is_grouped:
            self._odds, root = _multinomial(known, y, self._odds)
            scores = _scores(missing, _drawn(self._odds, root, rng))
            chosen = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
            self.donors[self.missing] = self._of_level[chosen]
        else:
            self.donors[self.missing] = self.known[_matches(known, y[:, 0], missing, rng)]
        self.columns = self._coded[self.donors]

    def completed(self) -> "pd.Series[float]":
        return self.values.take(self.donors).set_axis(self.values.index)


def _nelson_aalen(outcome: pd.DataFrame) -> Floats:
    """The cumulative hazard at each case's own time, standardised."""
    followed = Followed(outcome["months"], outcome["event"])
    hazard = np.zeros(followed.size)
    if len(followed.times):
        steps = followed.failing(followed.once[0]) / followed.at_risk(followed.once[0])
        hazard[followed.order] = running_total(steps)[followed.seen]
    return np.asarray((hazard - hazard.mean()) / (hazard.std() or 1))


def _matches(known: Floats, y: Floats, missing: Floats, rng: np.random.Generator) -> Places:
    """Predictive mean matching: one of the known cases whose prediction is nearest."""
    root = linalg.cholesky(known.T @ known + 1e-4 * np.eye(known.shape[1]))
    slopes = linalg.cho_solve((root, False), known.T @ y)
    fitted = known @ slopes
    spread = np.sqrt(((y - fitted) ** 2).sum() / rng.chisquare(max(1, len(y) - len(slopes))))
    wanted = missing @ _drawn(slopes, root / max(spread, 1e-9), rng)
    order = fitted.argsort()
    ranked = fitted[order]
    first = np.clip(np.searchsorted(ranked, wanted) - DONORS, 0, len(y) - 2 * DONORS)
    near = first[:, None] + np.arange(2 * DONORS)
    nearest = np.abs(ranked[near] - wanted[:, None]).argsort(axis=1)
    matched = ranked[first + nearest[np.arange(len(near)), rng.integers(DONORS, size=len(near))]]
    # Cases that are alike have the same prediction, and the same chance of giving their value.
    alike = np.searchsorted(ranked, matched), np.searchsorted(ranked, matched, side="right")
    return np.asarray(order[rng.integers(*alike)])


def _multinomial(x: Floats, y: Floats, start: Floats | None) -> tuple[Floats, Floats]:
    """Each level's log odds against the first, by Newton's method, and their information's root."""
    levels, width = y.shape[1], x.shape[1]
    odds = np.zeros((levels, width)) if start is None else start
    prior = PRIOR_PRECISION * np.eye(odds.size)
    for _ in range(MOST_STEPS):
        chances = special.softmax(_scores(x, odds), axis=1)[:, 1:]
        weighted = (chances[:, :, None] * x[:, None, :]).reshape(len(x), -1)
        own = linalg.block_diag(*(weighted.T @ x).reshape(levels, width, width))
        root = linalg.cholesky(own - weighted.T @ weighted + prior)
        score = (y - chances).T @ x - PRIOR_PRECISION * odds
        step = linalg.cho_solve((root, False), score.ravel())
        length = np.abs(step).max()
        odds = odds + step.reshape(odds.shape) / max(1, length)
        if length < LAST_STEP:
            break
    return odds, root


def _scores(x: Floats, odds: Floats) -> Floats:
    return np.column_stack([np.zeros(len(x)), x @ odds.T])


def _drawn(estimate: Floats, root: Floats, rng: np.random.Generator) -> Floats:
    """From about its posterior, which carries the doubt in the estimate into the imputations."""
    noise = linalg.solve_triangular(root, rng.standard_normal(estimate.size))
    return np.asarray(estimate + noise.reshape(estimate.shape))
