"""What differs between two states of a dataset, such as before and after an adoption."""

from collections.abc import Iterator
from typing import NamedTuple

from extraction.fields import Field
from reviewapp.bulk import batches
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.following import rule_keys
from reviewapp.datasets.held import Held
from reviewapp.datasets.values import read_dataset
from reviewapp.steps import in_steps


class Difference(NamedTuple):
    """A value that is new has no `before`, and one that goes no `after`."""

    case: int
    field: Field
    before: Held | None
    after: Held | None


def differences(before: Dataset, after: Dataset) -> Iterator[Difference]:
    """The values whose content changes, a batch of cases at a time. The two have one schema."""
    unlike = [
        share
        for one, other in ((before, after), (after, before))
        for share in one.shares
        if share not in other.shares
    ]
    # Shares that only changed places can differ in any of their fields.
    keys = {key for share in unlike or before.shares for key in share.keys_in(after.schema)}
    keys |= rule_keys(before) | rule_keys(after)
    compared = [field for field in after.schema.fields if field.key in keys]
    every_case = after.study.cases.order_by("pk").values_list("pk", flat=True)
    for cases in in_steps("Comparing the values", list(batches(every_case))):
        was, now = (read_dataset(side, cases=cases, fields=keys) for side in (before, after))
        for field in compared:
            old, new = was[field.key], now[field.key]
            for case in cases:
                first, second = old.get(case), new.get(case)
                if (first and first.content) != (second and second.content):
                    yield Difference(case, field, first, second)
