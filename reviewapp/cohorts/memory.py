"""Where a process holds its latest cohorts. They are too large to copy out of a cache each time."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")
Store = dict[Hashable, Any]

KEPT_COHORTS = 2


@lru_cache(maxsize=KEPT_COHORTS)
def store_of(state: Hashable) -> Store:
    """Empty until a cohort fills it."""
    return {}


def within(store: Store, name: str, most: int, state: Hashable) -> Store:
    """An inner store for one state. Only those of the latest few states stay."""
    return once(store, name, lambda: lru_cache(most)(lambda _: Store()))(state)


def once(store: Store, name: Hashable, work: Callable[[], T]) -> T:
    if name not in store:
        store[name] = work()
    result: T = store[name]
    return result
