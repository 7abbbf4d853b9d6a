"""A panel's verdicts, counted item by item. An item is one field of one case.

A *verdict table* has a row for each reviewer who was asked about an item: `case_id`, `field`,
`reviewer`, `agrees` (nullable boolean; NA is a blank), `abstained` (the value was Not inferred),
`stratum` and `weight` (1 / the case's probability of being drawn). An optional column `settled`
(nullable boolean) says whether the value is right, where that is known apart from the votes.
"""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

ALL_FIELDS = "all"


class Outcome(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    UNRESOLVED = "unresolved"


class Tables(NamedTuple):
    by_field: pd.DataFrame  # after a row for all of them
    by_group: pd.DataFrame


def majority(verdicts: pd.DataFrame, *, as_published: bool = False) -> pd.DataFrame:
    """A row for each item, sorted by case and field, with its votes and their `Outcome`.

    A majority is more than half of those who were asked, so one reviewer cannot settle an item
    that two others left blank. An unresolved item `is_tied` if all who reviewed its case voted on
    it, and divided evenly. As published, a blank is a Disagree.
    """
    agrees = verdicts["agrees"].astype("boolean")
    agree = agrees.to_numpy(bool, na_value=False)
    missing = agrees.isna().to_numpy() & (not as_published)
    case = _codes(verdicts["case_id"])
    item = _codes_of_pairs(case, _codes(verdicts["field"]))
    review = _codes_of_pairs(case, _codes(verdicts["reviewer"]))
    was_present = np.bincount(review, ~missing)[review] > 0

    def count(which: NDArray[np.bool_]) -> NDArray[np.int64]:
        return np.bincount(item, which).astype(np.int64)

    firsts = np.unique(item, return_index=True)[1]
    items = verdicts[["case_id", "field", "abstained", "stratum", "weight"]].iloc[firsts]
    items = items.reset_index(drop=True).astype({"abstained": bool, "weight": float})
    ayes, noes, blanks = count(agree), count(~agree & ~missing), count(missing)
    places = np.select([ayes > noes + blanks, noes > ayes + blanks], [0, 1], 2)  # in `Outcome`
    return items.assign(
        agree=ayes,
        disagree=noes,
        missing=blanks,
        outcome=pd.Categorical(list(Outcome), categories=list(Outcome))[places],
        is_tied=(ayes == noes) & (ayes > 0) & (count(missing & was_present) == 0),
    )


def pooled_then_by_field(
    items: pd.DataFrame, fields: Sequence[str]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """The items behind each row of a table of results.

    Fields that `fields` omits come last, so that the rows always add up to the first.
    """
    yield ALL_FIELDS, items
    groups = {str(field): group for field, group in items.groupby("field", observed=True)}
    for field in dict.fromkeys([*fields, *groups]):
        if field in groups:
            yield field, groups[field]


def by_group(items: pd.DataFrame, groups: Mapping[str, str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """The items of each group of fields, by the group's name. `groups` gives each field's."""
    for group, members in items.groupby(items["field"].map(groups), observed=True):
        yield str(group), members


def _codes(labels: "pd.Series[str]") -> NDArray[np.intp]:
    """Numbers in the order of the labels. NumPy counts by them faster than pandas groups."""
    return pd.factorize(labels, sort=True, use_na_sentinel=False)[0]


def _codes_of_pairs(first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.asarray(pd.factorize(first * (second.max(initial=0) + 1) + second, sort=True)[0])
