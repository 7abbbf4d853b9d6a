"""Whether a Cox model's hazards are proportional."""

import numpy as np
import pandas as pd
from scipy import special

from analytics.survival.cox import Model
from analytics.survival.resamples import Followed

WHOLE_MODEL = "Whole model"


def proportional_hazards(model: Model) -> pd.DataFrame:
    """The score test of R's `cox.zph`, on the Kaplan-Meier scale of time, for each variable.

    Grambsch and Therneau (1994), Biometrika 81:515. lifelines has only an approximation of it.
    """
    followed = Followed(model.months, model.events)
    (failing,), (at_risk,) = followed.failing(followed.once), followed.at_risk(followed.once)
    time = 1 - np.concatenate([[1], (1 - failing / at_risk).cumprod()[:-1]])
    time -= np.average(time, weights=failing)
    (*_, plain), (_, score, once), (*_, twice) = (
        model.curve.at(model.standardised, (followed.times, time**power)) for power in range(3)
    )
    variance = twice - once @ np.linalg.solve(plain, once)
    names = np.array([term.variable for term in model.terms])
    tested = [(name, names == name) for name in dict.fromkeys(names.tolist())]
    rows = []
    for name, own in [*tested, (WHOLE_MODEL, np.ones(len(names), bool))]:
        chi2 = float(score[own] @ np.linalg.pinv(variance[np.ix_(own, own)]) @ score[own])
        df = int(own.sum())
        rows.append({"variable": name, "chi2": chi2, "df": df, "p_value": special.chdtrc(df, chi2)})
    return pd.DataFrame(rows)
