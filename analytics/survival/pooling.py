"""One answer from a model that was fitted to each imputation, as R's mice gives it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from analytics.estimation.intervals import TAIL
from analytics.survival.cox import Model


def pool(models: Sequence[Model]) -> pd.DataFrame:
    """`Model.hazard_ratios` by Rubin's rules, with Barnard and Rubin's (1999) degrees of freedom.

    A level's `n` and `events` are means over the imputations. A lone model gives its own table.
    """
    tables = [model.hazard_ratios() for model in models]
    first, count = tables[0], len(models)
    if count == 1:
        return first
    coefficients, errors, cases, events = (
        np.array([table[name] for table in tables]) for name in ("coef", "se", "n", "events")
    )
    between = (1 + 1 / count) * coefficients.var(axis=0, ddof=1)
    total = (errors**2).mean(axis=0) + between
    share = between / total
    complete = max(1, len(models[0].design.followed.event_places) - len(first))
    observed = (complete + 1) / (complete + 3) * complete * (1 - share)
    df = 1 / (share**2 / (count - 1) + 1 / observed)
    coefficient, error = coefficients.mean(axis=0), np.sqrt(total)
    margin = special.stdtrit(df, 1 - TAIL) * error
    return first.assign(
        n=cases.mean(axis=0).round().astype(int),
        events=events.mean(axis=0).round().astype(int),
        coef=coefficient,
        se=error,
        hr=np.exp(first["per"] * coefficient),
        hr_low=np.exp(first["per"] * (coefficient - margin)),
        hr_high=np.exp(first["per"] * (coefficient + margin)),
        p_value=2 * special.stdtr(df, -np.abs(coefficient) / error),
    )
