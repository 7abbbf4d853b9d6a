"""Names for people, beside the keys that tables are stored under."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd
from django.utils.text import slugify

from analytics.consensus import ALL_FIELDS
from extraction.fields import Field


def labelled(table: pd.DataFrame, fields: Iterable[Field]) -> pd.DataFrame:
    labels = {ALL_FIELDS: "All fields"} | {field.key: field.label for field in fields}
    return table.assign(label=table["field"].map(labels))


def worded(table: pd.DataFrame) -> pd.DataFrame:
    """For a table whose rows and columns are options or variants, which have keys and no labels."""

    def words(key: object) -> str:
        return str(key).replace("_", " ")

    return table.rename(index=words, columns=words)


def output_names(prefix: str, labels: Sequence[str]) -> Iterator[str]:
    """A slug for each, no two alike."""
    seen = Counter[str]()
    for label in labels:
        name = slugify(f"{prefix} {label}")[:150]
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}--{seen[name]}"
