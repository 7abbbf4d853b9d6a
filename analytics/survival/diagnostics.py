"""Whether a Cox model's hazards are proportional, and whether its predictions come true."""

import numpy as np
import pandas as pd
from scipy import special

from analytics.survival.cox import Model
from analytics.survival.curves import kaplan_meier, value_at
from analytics.survival.performance import HORIZON
from analytics.survival.resamples import Followed

WHOLE_MODEL = "Whole model"
MOST_GROUPS, EVENTS_FOR_EACH_GROUP = 5, 10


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


def calibration(model: Model) -> pd.DataFrame:
    """Predicted against observed risk at the horizon, in groups of about equal size."""
    design, followed, coefficients = model.design, model.design.followed, model.standardised[None]
    reached = np.searchsorted(followed.times, HORIZON, side="right")
    hazard = design.baseline(coefficients, followed.once)[0, reached]
    risk = 1 - np.exp(-hazard * design.risks(coefficients)[0])
    cases = pd.DataFrame({"months": followed.months, "event": followed.events, "risk": risk})
    early = int((followed.events & (followed.months <= HORIZON)).sum())
    count = min(MOST_GROUPS, max(2, early // EVENTS_FOR_EACH_GROUP))
    cuts = np.quantile(risk, np.arange(1, count) / count)
    rows = []
    for _, group in cases.groupby(np.searchsorted(cuts, risk)):
        seen = value_at(kaplan_meier(group), HORIZON)
        observed = {"observed": 1 - seen["survival"]}
        limits = {"observed_low": 1 - seen["high"], "observed_high": 1 - seen["low"]}
        rows.append({"n": len(group), "predicted": group["risk"].mean()} | observed | limits)
    return pd.DataFrame(rows)
