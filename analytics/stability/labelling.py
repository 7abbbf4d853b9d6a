"""A consensus of weak signals. It is never accuracy: prompts of one model share their errors.

*Votes* for one target have a row for each case and a column for each labelling function: 1 for, 0
against, and ABSTAIN.
"""

from collections.abc import Collection, Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from analytics.coefficients import cohen_of, cohen_terms
from analytics.estimation.arrays import Floats

ABSTAIN = -1
FEWEST_FUNCTIONS = 3  # for a label model
EPOCHS = 200


def by_majority(votes: pd.DataFrame) -> Floats:
    """1, 0, a half for a tie, or NaN where nobody voted."""
    lead = (votes == 1).sum(axis=1) - (votes == 0).sum(axis=1)
    return np.where((votes != ABSTAIN).any(axis=1), (np.sign(lead) + 1) / 2, np.nan)


def by_label_model(votes: pd.DataFrame, *, seed: int) -> Floats:
    """Snorkel's posterior: Ratner and colleagues (2019), AAAI 33:4763."""
    from snorkel.labeling.model import LabelModel  # an extra, since it brings PyTorch

    majority, active = by_majority(votes), votes.loc[:, (votes != ABSTAIN).any()].to_numpy()
    if active.shape[1] < FEWEST_FUNCTIONS:
        return majority
    # Snorkel would take the classes to be equally common, which clinical flags seldom are.
    share = (np.nansum(majority) + 1) / (np.isfinite(majority).sum() + 2)
    model = LabelModel(cardinality=2, verbose=False)
    model.fit(
        active, class_balance=[1 - share, share], n_epochs=EPOCHS, seed=seed, progress_bar=False
    )
    return np.where(np.isnan(majority), np.nan, model.predict_proba(active)[:, 1])


def coverage(votes: pd.DataFrame) -> Iterator[dict[str, Any]]:
    cast = votes != ABSTAIN
    shared, split = cast.sum(axis=1) > 1, (votes == 1).any(axis=1) & (votes == 0).any(axis=1)
    for name, own in cast.items():
        counts = {
            "votes": own,
            "positive": votes[name] == 1,
            "overlaps": own & shared,
            "conflicts": own & split,
        }
        yield {"function": name, "n": len(votes)} | {
            key: int(marked.sum()) for key, marked in counts.items()
        }


def overlaps(votes: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """How often one function fires where another does."""
    fired = votes == 1
    for one, other in combinations(fired.columns, 2):
        first, second = fired[one].to_numpy(int), fired[other].to_numpy(int)
        both = int(first @ second)
        yield {
            "one": one,
            "other": other,
            "both": both,
            "only_one": first.sum() - both,
            "only_other": second.sum() - both,
            "one_given_other": both / second.sum() if second.any() else np.nan,
            "other_given_one": both / first.sum() if first.any() else np.nan,
            "kappa": float(cohen_of(cohen_terms(first, second, 2).sum(axis=0))),
        }


def agreement(
    votes: pd.DataFrame, consensus: Floats, among: Collection[str], *, as_published: bool = False
) -> Iterator[dict[str, Any]]:
    """Of each function with the consensus, summed over `support` cases.

    An abstention counts as a vote against. As published it is passed over, which favours a prompt
    that answers only the easy cases.
    """
    for name in among:
        counted = np.isfinite(consensus) & ((votes[name] != ABSTAIN) | (not as_published))
        agreed = 1 - np.abs((votes[name] == 1) - consensus)
        yield {
            "function": name,
            "support": int(counted.sum()),
            "agreed": float(agreed[counted].sum()),
        }
