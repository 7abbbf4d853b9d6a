"""Telling whoever made a run or a reference that it has not changed the dataset."""

import shlex
from collections.abc import Iterator

from reviewapp.datasets.adopting import Source
from reviewapp.datasets.dataset import Dataset


def advice_on(source: Source) -> Iterator[str]:
    """Nothing, if it is in the dataset."""
    if all(share.source != source for share in Dataset.current(source.study).shares):
        option = f"--{source._meta.model_name}"
        words = ["chartquorum", "adopt", source.study.name, option, source.name]
        yield (
            f"“{source}” is not in the dataset, so exports and analyses do not use it. To adopt "
            f"it, run this, with --dry-run to see first what would change:\n  {shlex.join(words)}"
        )
