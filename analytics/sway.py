"""How far seeing a model's value sways the people who judge it.

An *answer-first table* has a row for each reviewer who was asked about a value that could be drawn
for answering first: `case_id`, `answer_first` (it was drawn), `matched` (their own answer was the
model's) and `agrees`. The last two are nullable booleans.
"""

import math
from dataclasses import dataclass

import pandas as pd

from analytics.estimation.intervals import clustered_size, wilson


@dataclass(frozen=True)
class _Row:
    measure: str
    count: int | None = None
    n: int | None = None
    cases: int | None = None
    share: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    note: str = ""


def sway_table(answers: pd.DataFrame) -> pd.DataFrame:
    """Three shares, and then `sway`: `agreed_elsewhere` less `own_answer_matched`.

    Which values were answered first was left to chance, so the model is as often right in both.
    The interval of the difference is Newcombe's (1998), Statistics in Medicine 17:873, method 10.
    """
    first, others = answers[answers["answer_first"]], answers[~answers["answer_first"]]
    own = _share("own_answer_matched", first, "matched")
    afterwards = _share("agreed_afterwards", first, "agrees")
    elsewhere = _share("agreed_elsewhere", others, "agrees")
    table = pd.DataFrame([own, afterwards, elsewhere, _difference(elsewhere, own)])
    return table.astype(dict.fromkeys(["count", "n", "cases"], "Int64"))


def _share(measure: str, answers: pd.DataFrame, column: str) -> _Row:
    given = answers[answers[column].notna()]
    if given.empty:
        return _Row(measure, 0, 0, 0)
    hits, cases = given[column].astype(bool), given["case_id"]
    # A misread case that the sample lacks would lower both shares alike, so none is allowed for.
    share = float(hits.mean())
    interval = wilson(share, clustered_size(hits, pd.Series(1.0, index=hits.index), cases))
    return _Row(measure, int(hits.sum()), len(hits), cases.nunique(), share, *interval)


def _difference(elsewhere: _Row, own: _Row) -> _Row:
    if not own.n:
        return _Row("sway", note="No value was answered first, so sway cannot be measured.")
    if not elsewhere.n:
        return _Row("sway", note="No other value was judged, so there is nothing to compare with.")
    sway = elsewhere.share - own.share
    low = sway - math.hypot(elsewhere.share - elsewhere.ci_low, own.ci_high - own.share)
    high = sway + math.hypot(elsewhere.ci_high - elsewhere.share, own.share - own.ci_low)
    note = _sentence(elsewhere.share, own.share, low, high)
    return _Row("sway", share=sway, ci_low=low, ci_high=high, note=note)


def _sentence(elsewhere: float, own: float, low: float, high: float) -> str:
    difference = (
        f"by {abs(elsewhere - own) * 100:.1f} percentage points, where they saw its value first "
        f"({elsewhere:.1%}) than where they answered first ({own:.1%})"
    )
    if low > 0:
        return (
            f"Reviewers sided with the model more often, {difference}, so the round may flatter "
            "the model."
        )
    if high < 0:
        return (
            f"Reviewers sided with the model less often, {difference}, so nothing suggests that "
            "it swayed them."
        )
    return (
        "These answers do not show that seeing the model's value swayed the panel, though they "
        f"allow a sway of up to {high * 100:.1f} percentage points."
    )
