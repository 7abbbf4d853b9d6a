"""How many of a dataset's values each kind of source gave."""

from collections import Counter
from functools import partial

from reviewapp.bulk import batches
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.held import Origin
from reviewapp.datasets.values import read_dataset
from reviewapp.runs.shelves import remembered
from reviewapp.steps import in_steps


def count_origins(dataset: Dataset) -> dict[Origin, int]:
    """The most trusted first. It takes a pass over the study, unless no value has changed."""
    return remembered(dataset.study.pk, "origins", dataset.state, partial(_counted, dataset))


def _counted(dataset: Dataset) -> dict[Origin, int]:
    counts: Counter[Origin] = Counter()
    cases = dataset.study.cases.order_by("pk").values_list("pk", flat=True)
    for some in in_steps("Counting the values", list(batches(cases))):
        for by_case in read_dataset(dataset, cases=some).values():
            counts.update(held.origin for held in by_case.values())
    return {origin: counts[origin] for origin in Origin}
