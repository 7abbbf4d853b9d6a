"""Drawing an earlier round's cases again, so that its verdicts can be carried over."""

from typing import TYPE_CHECKING

from reviewapp.reviews.frames import cases_at_opening
from reviewapp.reviews.models import Round

if TYPE_CHECKING:
    import pandas as pd

ADDED = "cases added since"


def drawn_again(cases: "pd.DataFrame", earlier: Round, *, seed: int) -> "pd.DataFrame":
    """Each of its cases keeps the stratum and probability that it was drawn with.

    Those that it could not have drawn make a stratum of their own, sampled as densely as the rest.
    So every case has a known chance, and the estimates stand for the cohort as it is now.
    """
    from analytics.sampling import simple_sample  # pandas is slow to import

    rows = earlier.cases.values_list("run_case__case__identifier", "stratum", "probability")
    strata = {case_id: stratum for case_id, stratum, _ in rows}
    chances = {case_id: probability for case_id, _, probability in rows}
    then = {*cases_at_opening(earlier).values_list("identifier", flat=True), *strata}
    density = max(len(strata), 1) / max(len(then), 1)
    ids = cases["case_id"]
    sample = cases.assign(
        stratum=[strata.get(case_id, "") for case_id in ids],
        probability=[chances.get(case_id, density) for case_id in ids],
        drawn=ids.isin(strata),
    )
    if len(added := cases[~ids.isin(then)]):
        # Two, so that the stratum has a variance.
        size = min(len(added), max(2, round(density * len(added))))
        sample.loc[added.index] = simple_sample(added, size, seed=seed).assign(stratum=ADDED)
    return sample
