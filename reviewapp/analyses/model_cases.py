"""The cases of a Cox model, and what is done about their missing values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import pandas as pd

from analytics.survival.imputation import IMPUTATIONS, impute
from analytics.survival.sparseness import AMPLE_SHARE
from reviewapp.analyses.cohort_inputs import Inputs
from reviewapp.cohorts.columns import Column

IMPUTED, COMPLETE_CASES = "imputed", "complete_cases"
METHODS = {IMPUTED: "All cases, with imputation", COMPLETE_CASES: "Complete cases"}
IMPUTATION = (
    f"Missing values were imputed {IMPUTATIONS} times by chained equations, from the model's other "
    "variables, the event and the Nelson-Aalen cumulative hazard (White and Royston, 2009): levels "
    "by multinomial logistic regression, and numbers by predictive mean matching. This takes them "
    "to be missing at random, given those. Hazard ratios were pooled by Rubin's rules, and their "
    "95% intervals have Barnard and Rubin's degrees of freedom."
)
MISSING_LAYOUT = [
    ("Endpoint", "{endpoint}"),
    ("Variable", "{variable}|{detail}"),
    ("Imputed", "{missing:,} of {n:,}"),
]


class ModelCases:
    """Those with the endpoint, but for any in a level that the schema keeps out of models."""

    def __init__(
        self,
        inputs: Inputs,
        endpoint: str,
        *,
        seed: int,
        strata: Sequence[str] = (),
        columns: Sequence[Column] = (),
    ) -> None:
        self.endpoint, self.strata, self._seed = endpoint, strata, seed
        self.columns = columns or inputs.columns
        outcome = inputs.cohort.times(endpoint)
        for column in self.columns:
            cells = column.cells_of(list(outcome.index))
            outcome = outcome.loc[[cell not in column.outside_models for cell in cells]]
        self.outcome = outcome
        self.predictors = inputs.predictors(self.columns).reindex(outcome.index)
        self.imputations: list[pd.DataFrame] = []  # until they are wanted

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self.predictors.isna().any(axis=None))

    def of(self, method: str) -> pd.DataFrame:
        """The outcomes of the cases that a method uses."""
        if method == IMPUTED:
            return self.outcome
        return self.outcome.loc[self.predictors.notna().all(axis=1)]

    def completed(self, method: str) -> list[pd.DataFrame]:
        """Their predictors, once for each imputation. It can raise `CannotFit`."""
        if method != IMPUTED:
            return [self.predictors.dropna()]
        if not self.imputations:
            self.imputations = impute(
                self.outcome, self.predictors, seed=self._seed, strata=self.strata
            )
        return self.imputations

    def counts(self, method: str) -> dict[str, int]:
        events = self.of(method)["event"]
        return {"n": len(events), "events": int(events.sum())}

    def cautions(self) -> Iterator[str]:
        """Of imputing a variable that few cases have."""
        for label, known in self.predictors.count().items():
            if known < AMPLE_SHARE * len(self.predictors):
                yield (
                    f"{label} is known in only {known / len(self.predictors):.0%} of cases, so its "
                    "ratio holds for the rest only if they are like those."
                )

    def gaps(self) -> Iterator[dict[str, object]]:
        """A row for each variable that some case lacks."""
        for column in self.columns:
            lacking = self.predictors.index[self.predictors[column.label].isna()]
            if reasons := Counter(column.cells_of(list(lacking))):
                yield {
                    "endpoint": self.endpoint,
                    "variable": column.label,
                    "missing": reasons.total(),
                    "n": len(self.outcome),
                    "detail": "; ".join(f"{why}: {n:,}" for why, n in reasons.most_common()),
                }
