"""Accuracy before and after rules corrected some of the values.

A *correction table* has a row for each item: `case_id`, `field`, `weight`, `changed` (by a rule)
and the nullable booleans `before` and `after`, which say whether it was right.
"""

from collections.abc import Sequence

import pandas as pd

from analytics.consensus import ALL_FIELDS, pooled_then_by_field
from analytics.estimation.intervals import weighted_share


def before_and_after(items: pd.DataFrame, fields: Sequence[str]) -> pd.DataFrame:
    """All fields together, and then each that a rule changed.

    Both accuracies are of the same items: those known to be right or wrong on both sides. `untold`
    counts the changed items that are left out.
    """
    return pd.DataFrame(
        _row(field, group)
        for field, group in pooled_then_by_field(items, fields)
        if field == ALL_FIELDS or group["changed"].any()
    )


def _row(field: str, items: pd.DataFrame) -> dict[str, object]:
    told = items.dropna(subset=["before", "after"])
    before, after = told["before"].astype(bool), told["after"].astype(bool)
    row: dict[str, object] = {
        "field": field,
        "n": len(told),
        "changed": int(items["changed"].sum()),
        "mended": int((~before & after).sum()),
        "broken": int((before & ~after).sum()),
        "untold": int(items["changed"].sum() - told["changed"].sum()),
    }
    cases = told["case_id"] if field == ALL_FIELDS else None
    for side, right in [("before", before), ("after", after)]:
        share, (low, high) = weighted_share(right, told["weight"], cases)
        name = f"accuracy_{side}"
        row |= {f"right_{side}": int(right.sum()), name: share}
        row |= {f"{name}_low": low, f"{name}_high": high}
    return row
