"""Disjoint sets of cases, each a small copy of the whole."""

import random
from collections import defaultdict
from collections.abc import Mapping


def stratified_splits(
    strata: Mapping[str, str], sizes: Mapping[str, int], *, seed: int
) -> dict[str, list[str]]:
    """`strata` gives each case's. The order of the cases does not matter; that of `sizes` does.

    Each stratum is shuffled and spread evenly along one line, and the splits are lengths of it.
    """
    if sum(sizes.values()) > len(strata):
        raise ValueError(f"That takes {sum(sizes.values()):,} cases, and {len(strata):,} are free.")
    rng, members = random.Random(seed), defaultdict(list)
    for case in sorted(strata):
        members[strata[case]].append(case)
    places: dict[str, float] = {}
    for cases in members.values():
        rng.shuffle(cases)
        offset = rng.random()
        places |= {case: (rank + offset) / len(cases) for rank, case in enumerate(cases)}
    line = iter(sorted(places, key=places.__getitem__))
    return {name: sorted(next(line) for _ in range(size)) for name, size in sizes.items()}
