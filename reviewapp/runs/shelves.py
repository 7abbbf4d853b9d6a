"""Where a result that took a pass over a study waits to be used again.

Each process has its own in memory. A large study also has a shelf in the database, which a job
stocks, so that a process that has just started finds them made. Each result carries the state
that it was made from, so one that is out of date is never used, wherever it lies.
"""

import hmac
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.metadata import version
from typing import TypeVar

from django.core.cache import caches
from django.utils.crypto import salted_hmac

from reviewapp.runs.models import Shelved

T = TypeVar("T")

_stock: ContextVar[Callable[[Shelved], object] | None] = ContextVar("stock", default=None)


def remembered(study_id: int, name: object, state: object, work: Callable[[], T]) -> T:
    """What `work` gives, which depends on `state` alone. Each is told apart by its `repr`.

    Only the latest result of each name stays, so a name should not be one of endlessly many.
    """
    key, stamp, stock = stamp_of((study_id, name)), stamp_of(state), _stock.get()
    result: T
    then, result = caches["kept"].get(key, (None, None))
    if then == stamp and not stock:
        return result
    if (packed := _from_shelf(key, stamp)) is not None:
        result = pickle.loads(packed)
    else:
        result = work()
        if stock:
            packed = pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
            stock(Shelved(key=key, stamp=stamp, seal=_seal(packed), packed=packed))
    if not stock:
        caches["kept"].set(key, (stamp, result))
    return result


@contextmanager
def stocking(store: Callable[[Shelved], object]) -> Iterator[None]:
    """Whatever is remembered meanwhile, and is not on its shelf already, is given to `store`."""
    token = _stock.set(store)
    try:
        yield
    finally:
        _stock.reset(token)


def stamp_of(thing: object) -> str:
    return _seal(repr(thing).encode())


def _from_shelf(key: str, stamp: str) -> bytes | None:
    """Unpickling runs code, so it takes only what this installation sealed, and no backup's own."""
    for seal, packed in Shelved.objects.filter(key=key, stamp=stamp).values_list("seal", "packed"):
        if hmac.compare_digest(seal.encode(), _seal(bytes(packed)).encode()):
            return bytes(packed)
    return None


def _seal(content: bytes) -> str:
    return salted_hmac(_salt(), content, algorithm="sha256").hexdigest()


@cache
def _salt() -> str:
    """Another release may work the same thing out otherwise."""
    return f"shelves {version('chartquorum')}"
