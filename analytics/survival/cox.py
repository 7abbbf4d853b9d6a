"""The Cox models that are reported, or the reason why one cannot be fitted.

A *survival table* has a row for each case, with `months`, `event` and its predictors. A predictor
is a float, or a categorical whose first category is the one that the others are compared with.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from analytics.estimation.arrays import Floats
from analytics.estimation.intervals import Z
from analytics.survival.batched_cox import Design
from analytics.survival.likelihood import Likelihood, Moments
from analytics.survival.resamples import Followed, Places

FEWEST_EVENTS = 5
EVENTS_FOR_EACH_TERM = 2  # below this nothing is fitted
MOST_STEPS, LONGEST_STEP, LAST_STEP = 30, 1.0, 1e-8  # lengths are in standard deviations
LEAST_INFORMATION = 1e-6


class CannotFit(Exception):
    """A plain explanation, to stand in place of the numbers."""


class Term(NamedTuple):
    """A column of the model: a number, or one level against the first."""

    variable: str
    level: str = ""
    against: str = ""

    def __str__(self) -> str:
        return f"{self.variable}: {self.level}" if self.level else self.variable


@dataclass(frozen=True)
class Model:
    """Its cases are in the order in which they were given."""

    terms: list[Term]
    months: Floats
    events: NDArray[np.bool_]
    columns: Floats
    strata: Places
    coefficients: Floats
    errors: Floats
    likelihood: float  # log partial, less any penalty
    curve: Likelihood  # of standardised coefficients, without the penalty

    @cached_property
    def scale(self) -> Floats:
        return np.asarray(self.columns.std(axis=0))

    @property
    def standardised(self) -> Floats:
        return self.coefficients * self.scale

    @cached_property
    def design(self) -> Design:
        """For predictions and resamples, which know nothing of strata."""
        return Design(Followed(self.months, self.events), self.columns)

    @property
    def influence(self) -> Floats:
        """Of each unit of each case's weight, on each coefficient."""
        return self.curve.influence(self.standardised) / self.scale

    @property
    def members(self) -> Floats:
        """Whether each case counts towards each term: its level's cases, or all for a number."""
        return np.where([bool(term.level) for term in self.terms], self.columns, 1)

    def hazard_ratios(self) -> pd.DataFrame:
        """With Wald's interval and test. A level's `n` and `events` are its own.

        A number's ratio is for `per` of its units: one, unless that is far off its spread.
        """
        members, scale = self.members, self.scale
        is_odd = [not term.level for term in self.terms] & ((scale < 0.02) | (scale > 100))
        per = np.where(is_odd, 10 ** np.floor(np.log10(scale)), 1)
        return pd.DataFrame(self.terms).assign(
            per=per,
            n=members.sum(axis=0).astype(int),
            events=members[self.events].sum(axis=0).astype(int),
            coef=self.coefficients,
            se=self.errors,
            hr=np.exp(per * self.coefficients),
            hr_low=np.exp(per * (self.coefficients - Z * self.errors)),
            hr_high=np.exp(per * (self.coefficients + Z * self.errors)),
            p_value=2 * special.ndtr(-np.abs(self.coefficients / self.errors)),
        )


def fit(
    outcome: pd.DataFrame,
    predictors: pd.DataFrame,
    *,
    strata: Sequence[str] = (),
    penalizer: float = 0,
    weights: ArrayLike | None = None,
) -> Model:
    """Efron's ties. `outcome` has `months` and `event`, and nothing may be missing.

    `strata` names the predictors whose levels have a baseline hazard each, and no ratio.
    `penalizer` is lifelines': a ridge on standardised coefficients, for each case.
    With `weights`, the errors are not those of a sample; `influence` gives those.
    """
    months, events = outcome["months"].to_numpy(float), outcome["event"].to_numpy(bool)
    stratum = np.zeros(len(events), np.intp)
    if strata:
        stratum[:] = predictors.groupby(list(strata), observed=True).ngroup()
        predictors = predictors.drop(columns=list(strata))
    terms, columns = _coded(predictors)
    count, needed = int(events.sum()), max(FEWEST_EVENTS, EVENTS_FOR_EACH_TERM * len(terms))
    if count < needed:
        raise CannotFit(
            f"Too few events: {count} among {len(events):,} cases, where this model needs at least "
            f"{needed}. Use fewer variables, or ones that more cases have."
        )
    check_levels(events, predictors, need_events=not penalizer)
    scale = columns.std(axis=0)
    x = (columns - columns.mean(axis=0)) / scale
    _check_distinct(terms, x, stratum)
    curve = Likelihood(months, events, x, stratum, weights)
    ridge = penalizer * len(x) ** 2 / (len(x) - 1)
    best, moments = _maximum(curve, terms, ridge)
    errors = np.sqrt(np.linalg.inv(moments.information).diagonal()) / scale
    return Model(
        terms, months, events, columns, stratum, best / scale, errors, moments.likelihood, curve
    )


def check_levels(
    events: NDArray[np.bool_], predictors: pd.DataFrame, *, need_events: bool = True
) -> None:
    """Among its known values, each predictor must vary and each of its levels have an event."""
    for name, values in predictors.items():
        codes, levels = values.array.factorize()
        if len(levels) == 1:
            raise CannotFit(f"{name} is {levels[0]} in all of these cases. Leave it out.")
        if need_events and (isinstance(values.dtype, pd.CategoricalDtype) or len(levels) == 2):
            for quiet in np.setdiff1d(np.arange(len(levels)), codes[events]):
                raise CannotFit(
                    f"No case with {name} {levels[quiet]} had an event (0 of "
                    f"{(codes == quiet).sum():,}), so its hazard ratio has no limit. Leave it "
                    "out, or merge levels."
                )


def _coded(predictors: pd.DataFrame) -> tuple[list[Term], Floats]:
    terms, columns = [], []
    for name, values in predictors.items():
        if isinstance(values.array, pd.Categorical):
            codes, labels = values.array.codes, values.array.categories.tolist()
            used = np.unique(codes)
            terms += [Term(str(name), labels[code], labels[used[0]]) for code in used[1:]]
            columns += [codes == code for code in used[1:]]
        else:
            terms.append(Term(str(name)))
            columns.append(values.to_numpy())
    return terms, np.array(columns, float).T


def _check_distinct(terms: list[Term], x: Floats, strata: Places) -> None:
    means = np.array([np.bincount(strata, column) for column in x.T]) / np.bincount(strata)
    _, sizes, directions = np.linalg.svd(x - means.T[strata], full_matrices=False)
    if sizes[-1] < 1e-6 * np.sqrt(len(x)):
        parts = zip(terms, directions[-1], strict=True)
        tied = list(dict.fromkeys(term.variable for term, part in parts if abs(part) > 1e-3))
        if np.abs(x @ directions[-1]).max() > 1e-3:
            tied.append("the strata")
        raise CannotFit(
            f"{' and '.join(tied)} say the same thing in these cases, so their effects cannot be "
            "told apart. Leave one out."
        )


def _maximum(curve: Likelihood, terms: list[Term], ridge: float) -> tuple[Floats, Moments]:
    """By Newton's method. Where the data are separated, the information dwindles on the way."""
    now = np.zeros(len(terms))
    for _ in range(MOST_STEPS):
        with np.errstate(all="ignore"):
            likelihood, score, information = curve.at(now)
        score, information = score - ridge * now, information + ridge * np.eye(len(now))
        if not np.isfinite(information).all():
            break
        if np.linalg.eigvalsh(information)[0] < LEAST_INFORMATION:
            break
        step = np.linalg.solve(information, score)
        if (length := np.abs(step).max()) < LAST_STEP:
            return now, Moments(likelihood - ridge * float(now @ now) / 2, score, information)
        now = now + step / max(1, length / LONGEST_STEP)
    raise CannotFit(
        f"{terms[np.abs(now).argmax()]} separates the earlier events from the rest completely, so "
        "its hazard ratio has no limit. Leave it out, or merge levels."
    )
