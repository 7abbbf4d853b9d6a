"""What would make a round that certifies vain, however well its panel judged."""

from collections.abc import Collection

from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.gaps import Gap, gap_of, gaps_in
from reviewapp.datasets.joins import Join, join_in, join_of
from reviewapp.runs.models import Run

Obstacle = Gap | Join


def obstacle_of(dataset: Dataset, run: Run, field_keys: Collection[str] = ()) -> Obstacle | None:
    """In all its fields, or in those with these keys of its own."""
    return gap_of(dataset, run, field_keys) or join_of(dataset, run, field_keys)


def obstacles_in(dataset: Dataset, keys: Collection[str]) -> list[Obstacle]:
    """Gaps come first, since closing one can end a join too."""
    join = join_in(dataset, keys)
    return [*gaps_in(dataset, keys), *([join] if join else [])]
