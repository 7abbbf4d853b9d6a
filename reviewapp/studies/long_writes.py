"""Storing any number of rows, all or nothing, without keeping other writers waiting.

An operation writes them in short batches under a *shadow*, a study that nobody can see, and then
moves their parent into the real study in one small transaction:

    @long_write
    def freeze(*, actor, study):
        version = begin_writing(study).dataset_versions.create(...)
        create_in_batches(FrozenCase, ...)
        publish(version)
        record(...)  # from `publish` to the end is one transaction

Whatever locks the study in the meantime *overtakes* the write, which then starts again. So what is
published was read from the study as it still is.

Keep no `QuerySet.iterator()` open from one batch to the next: SQLite refuses a write from a
connection that is still reading the database as it was before someone else's.
"""

import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from datetime import timedelta
from functools import partial, wraps
from itertools import islice
from typing import Any, ParamSpec, TypeVar

from django.db import DatabaseError, connection, transaction
from django.db.models import CASCADE, ManyToOneRel, Model, Q, QuerySet
from django.utils import timezone

from reviewapp.bulk import Waiting, gather_statistics, insert, prepared
from reviewapp.errors import Refused
from reviewapp.steps import in_steps
from reviewapp.studies.models import Shadow, Study
from reviewapp.studies.operations import lock
from reviewapp.studies.reserving import Reserved, reserved, wait_until_free
from reviewapp.write_lock import give_way, roomy_cache

P = ParamSpec("P")
T = TypeVar("T")

BATCH_SECONDS = 0.012
SERVER_BATCH_SECONDS, SERVER_SMALLEST_BATCH = 0.1, 100
FIRST_BATCH, LARGEST_BATCH, CLEARED_AT_ONCE = 20, 5000, 500
# After that many, it keeps other changes off the study, so that a busy study cannot starve it.
TRIES = 3
MANY_ROWS = 5000
ABANDONED_AFTER = timedelta(hours=1)


class Overtaken(Refused):
    def __init__(self) -> None:
        super().__init__("The study changed in the meantime, so nothing was stored. Try it again.")


class _Write:
    def __init__(self, *, reserves: bool) -> None:
        self.reserves = reserves
        self.shadow: Shadow | None = None
        self.is_published = False
        self.along: list[Any] = []
        self.waiting: list[Waiting] = []
        self.last_step = ExitStack()  # holds the transaction that `publish` begins
        self.filled: set[type[Model]] = set()  # the tables that it has given many rows

    def advance(self) -> None:
        """The count also shows if a restore has put back the shadow with fewer of its rows."""
        assert self.shadow
        assert self.shadow.batches is not None
        row = Shadow.objects.filter(pk=self.shadow.pk, batches=self.shadow.batches)
        if not row.update(batches=self.shadow.batches + 1, written_at=timezone.now()):
            raise Overtaken
        self.shadow.batches += 1

    @property
    def is_overtaken(self) -> bool:
        if self.shadow is None or self.is_published:
            return False
        return not Shadow.objects.filter(pk=self.shadow.pk, batches__isnull=False).exists()


_current: ContextVar[_Write | None] = ContextVar("long write", default=None)


def long_write(operation: Callable[P, T]) -> Callable[P, T]:
    """It may be called several times. One that is called by another ends with that other."""

    @wraps(operation)
    def until_published(*args: P.args, **kwargs: P.kwargs) -> T:
        if _current.get():
            return operation(*args, **kwargs)
        for _ in range(TRIES):
            with suppress(Overtaken, Reserved), _attempt():
                return operation(*args, **kwargs)
        if connection.vendor == "sqlite":  # where a transaction would keep everyone waiting
            with _attempt(reserves=True):
                return operation(*args, **kwargs)
        with transaction.atomic(), _attempt():
            return operation(*args, **kwargs)

    return until_published


def begin_writing(study: Study) -> Study:
    """Call it before reading what the write depends on. It gives the shadow to write under."""
    write = _current.get()
    assert write, "The operation must be a long_write."
    assert not write.is_published, "A long write publishes once."
    if write.shadow:
        return write.shadow.hidden
    if not connection.in_atomic_block:
        wait_until_free(study)
        if write.reserves:
            write.last_step.enter_context(reserved(study))
    clear_leftovers(study)
    with transaction.atomic():
        lock(study, overtakes=False)
        key = -1 - secrets.randbelow(2**62)
        hidden = Study.objects.create(pk=key, name=f"Shadow {key}")
        write.shadow = Shadow.objects.create(hidden=hidden, study=study)
    return hidden


def shadow_of(study: Study) -> Study:
    """Where the study's new rows go. Outside a long write, that is the study itself."""
    write = _unpublished()
    return write.shadow.hidden if write and write.shadow else study


def store_along(row: Any) -> None:
    """Save a new row of the study in the shadow. It is published with whatever else is."""
    write = _unpublished()
    assert write
    row.study = shadow_of(row.study)
    row.save()
    write.along.append(row)


def in_batches(things: Iterable[T], store: Callable[[list[T]], object]) -> None:
    """Give `store` as many at a time as it can take in a moment. They are made without the lock."""
    write, pending, size = _unpublished(), in_steps("Storing rows", things), FIRST_BATCH
    timer, seconds, smallest = _pace()
    while batch := list(islice(pending, size)):
        give_way()
        with transaction.atomic(savepoint=False):
            if write:
                write.advance()
            began = timer()
            store(batch)
            took = max(timer() - began, seconds / 4)
        size = min(max(int(size * seconds / took), smallest), 4 * size, LARGEST_BATCH)


def create_in_batches(model: type[Model], rows: Iterable[Any]) -> list[int]:
    """As `bulk_create`, in batches. It gives their primary keys."""
    keys: list[int] = []
    in_batches(prepared(model, rows), lambda batch: keys.extend(insert(model, batch)))
    if len(keys) >= MANY_ROWS and (write := _current.get()):
        write.filled.add(model)
    return keys


def create_on_publishing(model: type[Model], rows: Iterable[Model], on_conflict: str = "") -> None:
    """For small rows that have no parent to hide under. They lengthen the last step."""
    write = _unpublished()
    assert write
    write.waiting.append(waiting := Waiting(model, on_conflict))
    waiting.fill(rows)


def publish(*parents: Any) -> None:
    """Move these, and any new cases, into the study. It stays locked until the operation ends."""
    write = _unpublished()
    assert write
    assert write.shadow
    study, hidden = write.shadow.study, write.shadow.hidden
    give_way()
    write.last_step.enter_context(roomy_cache())
    write.last_step.enter_context(transaction.atomic())
    lock(study, overtakes=False)
    write.advance()
    write.is_published = True
    lock(study)
    hidden.cases.update(study=study)
    for parent in (*write.along, *parents):
        parent.study = study
        parent.save()
    for waiting in write.waiting:
        waiting.insert()
    write.last_step.push(partial(_drop_empty, hidden))


def is_published() -> bool:
    return not _unpublished()


def keep_nothing() -> None:
    """End a long write as a preview. Call it last, since it allows no further query."""
    if (write := _current.get()) and write.is_published:
        transaction.set_rollback(True)


def abandon_all() -> None:
    Shadow.objects.update(batches=None)
    clear_leftovers()


def clear_leftovers(study: Study | None = None, *, seconds: float = float("inf")) -> bool:
    """Of writes that were killed or overtaken. It says whether it got through them in time."""
    until = time.monotonic() + seconds
    is_over = Q(batches=None) | Q(written_at__lt=timezone.now() - ABANDONED_AFTER)
    shadows = Shadow.objects.filter(is_over, **({"study": study} if study else {}))
    return all(_clear(pk, until) for pk in shadows.values_list("pk", flat=True))


def _pace() -> tuple[Callable[[], float], float, int]:
    """What times a batch, the seconds that it should take, and the size that it may shrink to."""
    if connection.vendor == "sqlite":
        # By the clock, a busy machine would shrink batches until they were all overhead.
        return time.thread_time, BATCH_SECONDS, FIRST_BATCH
    # Only the clock shows the server's work. It has no one write lock, so batches can be longer.
    return time.monotonic, SERVER_BATCH_SECONDS, SERVER_SMALLEST_BATCH


def _unpublished() -> _Write | None:
    write = _current.get()
    return write if write and write.shadow and not write.is_published else None


@contextmanager
def _attempt(*, reserves: bool = False) -> Iterator[None]:
    write = _Write(reserves=reserves)
    token = _current.set(write)
    is_nested = connection.in_atomic_block  # so a failure must be undone as a savepoint is
    try:
        with transaction.atomic() if is_nested else nullcontext(), write.last_step:
            yield
        if write.filled:
            transaction.on_commit(lambda: gather_statistics(write.filled), robust=True)
    except Exception as error:
        # It can have tripped over what an erasure took away, or been refused for what has changed.
        if not is_nested and write.is_overtaken:
            raise Overtaken from error
        raise
    finally:
        _current.reset(token)
        for waiting in write.waiting:
            with suppress(DatabaseError):  # it goes with the connection
                waiting.drop()
        if write.shadow:
            with suppress(DatabaseError):  # the sweep will
                _clear(write.shadow.pk)


def _drop_empty(hidden: Study, error_type: object, *_: object) -> None:
    """Without the cascade, so that the database refuses a write that left any row behind."""
    if error_type or transaction.get_rollback():
        return
    Shadow.objects.filter(pk=hidden.pk).delete()
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {Study._meta.db_table} WHERE id = %s", [hidden.pk])


def _clear(key: int, until: float = float("inf")) -> bool:
    for rows in _leaves_first(Study._base_manager.filter(pk=key)):
        if time.monotonic() > until:
            return False
        give_way()
        with transaction.atomic():
            Shadow.objects.filter(pk=key).update(batches=None)
            rows.delete()
    return True


def _leaves_first(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    """A cascade, in small parts. Delete each before asking for the next."""
    relations = [
        relation.field
        for relation in rows.model._meta.get_fields(include_hidden=True)
        if isinstance(relation, ManyToOneRel)
        and relation.on_delete is CASCADE
        and relation.related_model is not Shadow
    ]
    while keys := list(rows.order_by().values_list("pk", flat=True)[:CLEARED_AT_ONCE]):
        for key in reversed(relations):  # a later app's rows can protect an earlier app's
            yield from _leaves_first(key.model._base_manager.filter(**{f"{key.name}__in": keys}))
        yield rows.model._base_manager.filter(pk__in=keys)
