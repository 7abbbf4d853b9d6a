"""Inserting many rows. `bulk_create` spends most of its time in Python, with the lock held."""

import json
import pickle
import secrets
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db.models import Model, Q, QuerySet, Value
from django.db.models.expressions import RawSQL

T = TypeVar("T")
Columns = Sequence[Any]  # of one row, as the database takes them

MANY_KEYS, CLOSE_TOGETHER = 100, 10
ROWS_IN_A_STATEMENT = 100
_TAKEN_AS_THEY_ARE = (
    *(models.BooleanField, models.CharField, models.ForeignKey),
    *(models.IntegerField, models.TextField),
)


def among(column: str, keys: Collection[int] | None) -> Q:
    """A filter on a batch of primary keys, or with None on nothing.

    PostgreSQL expects thousands of keys to be scattered, and would rather read the whole table for
    each batch. So where they lie close together, it is told their bounds too.
    """
    if keys is None:
        return Q()
    named = Q(**{f"{column}__in": keys})
    if len(keys) >= MANY_KEYS and max(keys) - min(keys) < CLOSE_TOGETHER * len(keys):
        return named & Q(**{f"{column}__gte": min(keys), f"{column}__lte": max(keys)})
    return named


def listed(keys: Iterable[int]) -> RawSQL:
    """For `__in`, as one parameter. Django would spend longer on a list than the database does."""
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(sorted(keys))])
    return RawSQL("SELECT unnest(%s::bigint[])", [sorted(keys)])


def batches(things: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    pending = iter(things)
    while batch := list(islice(pending, size)):
        yield batch


@contextmanager
def waiting_on_disk(things: Iterable[T]) -> Iterator[Iterator[T]]:
    """All are made before the first is given back, and only one is in memory at a time."""
    with tempfile.TemporaryFile() as file:
        count = 0
        for thing in things:
            pickle.dump(thing, file)
            count += 1
        file.seek(0)
        yield (pickle.load(file) for _ in range(count))


def prepared(model: type[Model], rows: Iterable[Any]) -> Iterator[Columns]:
    """For `insert`, from objects with the model's attributes. This is slow, and needs no lock."""
    fields, database = _fields(model), connections[DEFAULT_DB_ALIAS]
    read = attrgetter(*(field.attname for field in fields))
    adapted = [
        (place, field, usual, field.get_db_prep_save(usual, database))
        for place, field in enumerate(fields)
        if not isinstance(field, _TAKEN_AS_THEY_ARE)
        for usual in [field.get_default()]
    ]
    for row in rows:
        columns = list(read(row))
        for place, field, usual, prepared_once in adapted:
            value = field.pre_save(row, True)
            columns[place] = (
                prepared_once if value == usual else field.get_db_prep_save(value, database)
            )
        yield columns


def insert_plain(model: type[Model], rows: Iterable[Mapping[str, Any]]) -> list[int]:
    """Given each row's columns by name, all of them, as texts, numbers or what JSON holds."""
    fields = _fields(model)
    read = itemgetter(*(field.attname for field in fields))
    as_json = [place for place, field in enumerate(fields) if isinstance(field, models.JSONField)]

    def columns_of(row: Mapping[str, Any]) -> Columns:
        columns = list(read(row))
        for place in as_json:
            columns[place] = json.dumps(columns[place])
        return columns

    return insert(model, map(columns_of, rows))


def insert(model: type[Model], rows: Iterable[Columns]) -> list[int]:
    """It gives their primary keys."""
    into = f"{_table(model)} ({_columns(model)})"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        if connection.vendor == "sqlite":  # where this is quicker, and gives keys in a row
            cursor.executemany(f"INSERT INTO {into} VALUES {_places(model)}", list(rows))
            count = cursor.rowcount
            (last,) = cursor.execute("SELECT last_insert_rowid()").fetchone()
            return list(range(last - count + 1, last + 1))
        keys: list[int] = []
        for values, parameters in _values(model, rows):
            cursor.execute(f"INSERT INTO {into} {values} RETURNING id", parameters)
            keys += sorted(key for (key,) in cursor.fetchall())
        return keys


class Waiting:
    """Rows in a temporary table, which takes no lock. The database can copy them in very fast."""

    def __init__(self, model: type[Model], on_conflict: str = "") -> None:
        self._model, self._on_conflict = model, on_conflict
        self._name = f"waiting_{secrets.token_hex(8)}"

    def fill(self, rows: Iterable[Model]) -> None:
        like = f"SELECT {_columns(self._model)} FROM {_table(self._model)} LIMIT 0"
        with connection.cursor() as cursor:
            cursor.execute(f"CREATE TEMPORARY TABLE {self._name} AS {like}")
            for values, parameters in _values(self._model, prepared(self._model, rows)):
                cursor.execute(f"INSERT INTO {self._name} {values}", parameters)

    def insert(self) -> None:
        into = f"{_table(self._model)} ({_columns(self._model)})"
        with connection.cursor() as cursor:
            # Without a WHERE, SQLite takes ON CONFLICT for part of a join.
            cursor.execute(
                f"INSERT INTO {into} SELECT * FROM {self._name} WHERE true {self._on_conflict}"
            )

    def drop(self) -> None:
        with connection.cursor() as cursor:
            cursor.execute(f"DROP TABLE IF EXISTS {self._name}")


def insert_for_each(source: QuerySet[Any], model: type[Model], **expressions: Any) -> None:
    """A row of `model` for each of `source`, made inside the database. The rest are defaults."""
    selected = {
        field.column: expressions.get(field.name, Value(field.get_default()))
        for field in model._meta.concrete_fields
        if field.name in expressions or field.get_default() is not None
    }
    rows = source.values(**{f"new_{column}": part for column, part in selected.items()})
    select, parameters = rows.query.sql_with_params()
    table, *columns = map(connection.ops.quote_name, [model._meta.db_table, *map(str, selected)])
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} ({', '.join(columns)}) {select}", parameters)


def gather_statistics(filled: Iterable[type[Model]]) -> None:
    """Without them PostgreSQL takes a new run or study for a few rows, and reads all of it to find
    any one. It gathers them by itself only after a minute, and only if a tenth of a table is new.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(map(_table, filled))}")


def _values(model: type[Model], rows: Iterable[Columns]) -> Iterator[tuple[str, list[Any]]]:
    places = _places(model)
    for part in batches(rows, ROWS_IN_A_STATEMENT):
        yield f"VALUES {', '.join([places] * len(part))}", list(chain.from_iterable(part))


def _table(model: type[Model]) -> str:
    return connection.ops.quote_name(model._meta.db_table)


def _columns(model: type[Model]) -> str:
    return ", ".join(connection.ops.quote_name(str(field.column)) for field in _fields(model))


def _places(model: type[Model]) -> str:
    return f"({', '.join('%s' for _ in _fields(model))})"


def _fields(model: type[Model]) -> list["models.Field[Any, Any]"]:
    return [field for field in model._meta.concrete_fields if not field.primary_key]
