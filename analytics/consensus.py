"""A panel's verdicts, counted item by item. An item is one field of one case.

A *verdict table* has a row for each reviewer who was asked about an item: `case_id`, `field`,
`reviewer`, `agrees` (nullable boolean; NA is a blank), `abstained` (the value was Not inferred),
`stratum` and `weight` (1 / the case's probability of being drawn). An optional column `settled`
(nullable boolean) says whether the value is right, where that is known apart from the votes.
"""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum

import pandas as pd

ALL_FIELDS = "all"


class Outcome(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    UNRESOLVED = "unresolved"


def majority(verdicts: pd.DataFrame, *, as_published: bool = False) -> pd.DataFrame:
    """A row for each item, sorted by case and field, with its votes and their `Outcome`.

    A majority is more than half of those who were asked, so one reviewer cannot settle an item
    that two others left blank. An unresolved item `is_tied` if all who reviewed its case voted on
    it, and divided evenly. As published, a blank is a Disagree.
    """
    agrees = verdicts["agrees"].astype("boolean")
    if as_published:
        agrees = agrees.fillna(False)
    votes = verdicts.assign(agree=agrees, disagree=~agrees, missing=agrees.isna())
    was_absent = votes.groupby(["case_id", "reviewer"], observed=True)["missing"].transform("all")
    votes["skipped"] = votes["missing"] & ~was_absent.astype(bool)
    items = (
        votes.groupby(["case_id", "field"], as_index=False, observed=True)
        .agg(
            abstained=("abstained", "first"),
            stratum=("stratum", "first"),
            weight=("weight", "first"),
            agree=("agree", "sum"),
            disagree=("disagree", "sum"),
            missing=("missing", "sum"),
            skipped=("skipped", "sum"),
        )
        .astype({"abstained": bool, "weight": float, "agree": int, "disagree": int, "missing": int})
    )
    half = (items["agree"] + items["disagree"] + items["missing"]) / 2
    items["outcome"] = pd.Series([Outcome.UNRESOLVED] * len(items), dtype=object)
    items.loc[items["agree"] > half, "outcome"] = Outcome.ACCEPTED
    items.loc[items["disagree"] > half, "outcome"] = Outcome.REJECTED
    is_even = (items["agree"] == items["disagree"]) & (items["agree"] > 0)
    items["is_tied"] = is_even & (items.pop("skipped") == 0)
    return items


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
