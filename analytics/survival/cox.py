"""The Cox models that are reported. lifelines fits them, once it is clear that they can be fitted.

A *survival table* has a row for each case, with `months`, `event` and its predictors. A predictor
is a float, or a categorical whose first category is the one that the others are compared with.
"""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from scipy import special

from analytics.estimation.arrays import Floats
from analytics.estimation.intervals import Z
from analytics.survival.batched_cox import Design, fit_resamples
from analytics.survival.resamples import Followed

FEWEST_EVENTS = 5
EVENTS_FOR_EACH_TERM = 2  # below this nothing is fitted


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
    terms: list[Term]
    columns: Floats  # in the order in which the cases were given
    design: Design
    coefficients: Floats
    errors: Floats
    likelihood: float  # log partial, less any penalty

    @property
    def standardised(self) -> Floats:
        return self.coefficients * self.design.scale

    def hazard_ratios(self) -> pd.DataFrame:
        """With Wald's interval and test. A level's `n` and `events` are its own.

        A number's ratio is for `per` of its units: one, unless that is far off its spread.
        """
        followed = self.design.followed
        members = np.where([bool(term.level) for term in self.terms], self.columns, 1)
        scale = self.design.scale
        is_odd = [not term.level for term in self.terms] & ((scale < 0.02) | (scale > 100))
        per = np.where(is_odd, 10 ** np.floor(np.log10(scale)), 1)
        return pd.DataFrame(self.terms).assign(
            per=per,
            n=members.sum(axis=0).astype(int),
            events=members[followed.order][followed.events].sum(axis=0).astype(int),
            coef=self.coefficients,
            se=self.errors,
            hr=np.exp(per * self.coefficients),
            hr_low=np.exp(per * (self.coefficients - Z * self.errors)),
            hr_high=np.exp(per * (self.coefficients + Z * self.errors)),
            p_value=2 * special.ndtr(-np.abs(self.coefficients / self.errors)),
        )


def fit(outcome: pd.DataFrame, predictors: pd.DataFrame, *, penalizer: float = 0) -> Model:
    """Efron's ties. `outcome` has `months` and `event`, and nothing may be missing."""
    terms, columns = _coded(predictors)
    _check(outcome["event"], predictors, terms, columns, penalizer)
    design = Design(Followed(outcome["months"], outcome["event"]), columns)
    trial = fit_resamples(design, design.followed.once, np.zeros(len(terms)), penalizer)
    if not trial.converged[0]:
        raise CannotFit(
            f"{terms[np.abs(trial.coefficients[0]).argmax()]} separates the earlier events from "
            "the rest completely, so its hazard ratio has no limit. Leave it out, or merge levels."
        )
    table = pd.DataFrame(design.x).assign(
        months=design.followed.months, event=design.followed.events
    )
    with warnings.catch_warnings(action="ignore"):  # its guesses at what the trial has settled
        # It standardises with n - 1, and takes a starting point on that scale.
        start = trial.coefficients[0] * design.x.std(axis=0, ddof=1)
        fitted = CoxPHFitter(penalizer=penalizer).fit(table, "months", "event", initial_point=start)
    coefficients = fitted.params_.to_numpy() / design.scale
    errors = fitted.standard_errors_.to_numpy() / design.scale
    return Model(terms, columns, design, coefficients, errors, float(fitted.log_likelihood_))


def _coded(predictors: pd.DataFrame) -> tuple[list[Term], Floats]:
    terms, columns = [], []
    for name, values in predictors.items():
        if isinstance(values.dtype, pd.CategoricalDtype):
            first, *others = values.cat.remove_unused_categories().cat.categories.tolist() or [""]
            terms += [Term(str(name), level, first) for level in others]
            columns += [values == level for level in others]
        else:
            terms.append(Term(str(name)))
            columns.append(values)
    return terms, np.array(columns, float).T


def _check(
    events: "pd.Series[bool]",
    predictors: pd.DataFrame,
    terms: list[Term],
    columns: Floats,
    penalizer: float,
) -> None:
    count, needed = int(events.sum()), max(FEWEST_EVENTS, EVENTS_FOR_EACH_TERM * len(terms))
    if count < needed:
        raise CannotFit(
            f"Too few events: {count} among {len(events):,} cases, where this model needs at least "
            f"{needed}. Use fewer variables, or ones that more cases have."
        )
    for name, values in predictors.items():
        if values.nunique() < 2:
            raise CannotFit(f"{name} is {values.iloc[0]} in all of these cases. Leave it out.")
        is_grouped = isinstance(values.dtype, pd.CategoricalDtype) or values.nunique() == 2
        if is_grouped and not penalizer:
            for level, group in events.groupby(values, observed=True):
                if not group.any():
                    raise CannotFit(
                        f"No case with {name} {level} had an event (0 of {len(group):,}), so its "
                        "hazard ratio has no limit. Leave it out, or merge levels."
                    )
    standardised = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    _, sizes, directions = np.linalg.svd(standardised, full_matrices=False)
    if sizes[-1] < 1e-6 * sizes[0]:
        tied = [
            term.variable
            for term, part in zip(terms, directions[-1], strict=True)
            if abs(part) > 1e-3
        ]
        raise CannotFit(
            f"{' and '.join(dict.fromkeys(tied))} say the same thing in these cases, so their "
            "effects cannot be told apart. Leave one out."
        )
