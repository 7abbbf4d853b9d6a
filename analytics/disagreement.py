"""How a panel divided on each item, and why."""

from enum import StrEnum
from statistics import multimode

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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
    commonest = {item: _commonest(given) for item, given in causes.groupby(ITEM)["cause"]}
    is_doubted = items["disagree"] > 0
    doubted = items.loc[is_doubted, ITEM].itertuples(index=False)
    items["pattern"], items["cause"] = _patterns(items), ""
    items.loc[is_doubted, "cause"] = [commonest.get(item, NO_CAUSE) for item in doubted]
    return items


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


def _patterns(items: pd.DataFrame) -> NDArray[np.object_]:
    agree, disagree, missing = items["agree"], items["disagree"], items["missing"]
    first_that_holds = {
        Pattern.ALL_AGREED: disagree + missing == 0,
        Pattern.VERDICTS_MISSING: disagree == 0,
        Pattern.ALL_DISAGREED: agree + missing == 0,
        Pattern.MINORITY_DISAGREED: items["outcome"] == Outcome.ACCEPTED,
        Pattern.MOST_DISAGREED: items["outcome"] == Outcome.REJECTED,
        Pattern.NO_MAJORITY: items["outcome"] == Outcome.UNRESOLVED,
    }
    names = np.array([pattern.value for pattern in first_that_holds], dtype=object)
    return np.asarray(names[np.argmax(list(first_that_holds.values()), axis=0)])


def _commonest(causes: "pd.Series[str]") -> str:
    first, *tied = multimode(causes)
    return SEVERAL_CAUSES if tied else first
