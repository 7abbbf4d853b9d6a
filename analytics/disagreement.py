"""How a panel divided on each item, and why."""

from enum import StrEnum
from statistics import multimode

import pandas as pd

from analytics.consensus import Outcome, majority

NO_CAUSE, SEVERAL_CAUSES = "no_cause_given", "several_causes"
ITEM = ["case_id", "field"]


class Pattern(StrEnum):
    ALL_AGREED = "all_agreed"
    VERDICTS_MISSING = "verdicts_missing"  # and none of those given is a Disagree
    MINORITY_DISAGREED = "minority_disagreed"
    NO_MAJORITY = "no_majority"
    MOST_DISAGREED = "most_disagreed"
    ALL_DISAGREED = "all_disagreed"


def divisions(
    verdicts: pd.DataFrame, causes: pd.DataFrame, *, as_published: bool = False
) -> pd.DataFrame:
    """The rows of `consensus.majority`, each with its `pattern` and `cause`.

    `causes` has `case_id`, `field` and `cause` for each Disagree that gave one. An item's cause is
    the commonest of them, and is blank where nobody disagreed.
    """
    items = majority(verdicts, as_published=as_published)
    votes = items[["outcome", "agree", "disagree", "missing"]].itertuples(index=False)
    commonest = {item: _commonest(given) for item, given in causes.groupby(ITEM)["cause"]}
    return items.assign(
        pattern=[_pattern(*counts).value for counts in votes],
        cause=[
            commonest.get((case_id, field), NO_CAUSE) if disagree else ""
            for case_id, field, disagree in items[[*ITEM, "disagree"]].itertuples(index=False)
        ],
    )


def unanimity_table(items: pd.DataFrame) -> pd.DataFrame:
    """How many of the `divisions` have each pattern. Nothing is weighted."""
    counts = items["pattern"].value_counts().reindex(list(map(str, Pattern)), fill_value=0)
    table = counts.rename_axis("pattern").reset_index(name="count")
    return table.assign(n=len(items), share=table["count"] / len(items))


def flow_table(items: pd.DataFrame) -> pd.DataFrame:
    """The `divisions` that have a Disagree, counted by pattern, cause and field; largest first."""
    flows = items[items["disagree"] > 0].groupby(["pattern", "cause", "field"], observed=True)
    table = flows.size().reset_index(name="count")
    return table.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def _pattern(outcome: Outcome, agree: int, disagree: int, missing: int) -> Pattern:
    if not disagree:
        return Pattern.VERDICTS_MISSING if missing else Pattern.ALL_AGREED
    if not agree + missing:
        return Pattern.ALL_DISAGREED
    return {
        Outcome.ACCEPTED: Pattern.MINORITY_DISAGREED,
        Outcome.UNRESOLVED: Pattern.NO_MAJORITY,
        Outcome.REJECTED: Pattern.MOST_DISAGREED,
    }[outcome]


def _commonest(causes: "pd.Series[str]") -> str:
    first, *tied = multimode(causes)
    return SEVERAL_CAUSES if tied else first
