"""Where one prompt variant departs from all the others, and when to stop mending that."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

MOST_ITERATIONS = 5
LEAST_GAIN = 0.02
SMALLEST_CLUSTER = 50

# By variant, and then by case and field. A failed value is not in it.
Given = Mapping[str, Mapping[tuple[int, str], str]]


@dataclass(frozen=True)
class Cluster:
    variant: str
    field: str
    its_answer: str
    their_answer: str
    cases: tuple[int, ...]


class Stop(StrEnum):
    ITERATIONS = "iterations"
    NO_GAIN_TWICE = "no_gain_twice"
    SMALL_GAIN = "small_gain"
    SMALL_CLUSTERS = "small_clusters"


def find_clusters(given: Given) -> list[Cluster]:
    """Largest first. It takes three variants to tell which one is the odd one."""
    found: dict[tuple[str, str, str, str], list[int]] = defaultdict(list)
    for variant, answers in given.items():
        others = [their_answers for name, their_answers in given.items() if name != variant]
        for item, answer in answers.items():
            theirs = [other[item] for other in others if item in other]
            if len(theirs) > 1 and len(set(theirs)) == 1 and theirs[0] != answer:
                found[variant, item[1], answer, theirs[0]].append(item[0])
    clusters = [Cluster(*key, tuple(sorted(cases))) for key, cases in sorted(found.items())]
    return sorted(clusters, key=lambda cluster: -len(cluster.cases))


def why_stop(rates: Sequence[float], largest: int, smallest: int = SMALLEST_CLUSTER) -> Stop | None:
    """`rates` has the disagreement at the start and after each iteration.

    An iteration with no gain gets one more try, or the rule for two of them could never apply.
    """
    gains = [before - after for before, after in pairwise(rates)]
    if largest <= smallest:
        return Stop.SMALL_CLUSTERS
    if len(gains) >= 2 and max(gains[-2:]) <= 0:
        return Stop.NO_GAIN_TWICE
    if gains and 0 < gains[-1] < LEAST_GAIN:
        return Stop.SMALL_GAIN
    return Stop.ITERATIONS if len(gains) >= MOST_ITERATIONS else None
