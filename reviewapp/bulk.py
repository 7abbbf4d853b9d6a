"""Inserting many rows. `bulk_create` spends most of its time in Python, with the lock held."""

import json
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.models import Model, QuerySet, Value

T = TypeVar("T")
Columns = Sequence[Any]  # of one row, as the database takes them

ROWS_IN_A_STATEMENT = 100
_TAKEN_AS_THEY_ARE = (
    *(models.BooleanField, models.CharField, models.ForeignKey),
    *(models.IntegerField, models.TextField),
)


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


def prepared(model: type[Model], rows: Iterable[Model]) -> Iterator[Columns]:
    """For `insert`. This is the slow part, and needs no lock."""
    fields, database = _fields(model), connections[DEFAULT_DB_ALIAS]
    read = attrgetter(*(field.attname for field in fields))
    adapted = [pair for pair in enumerate(fields) if not isinstance(pair[1], _TAKEN_AS_THEY_ARE)]
    for row in rows:
        columns = list(read(row))
        for place, field in adapted:
            columns[place] = field.get_db_prep_save(field.pre_save(row, True), database)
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


def insert(model: type[Model], rows: Iterable[Columns], on_conflict: str = "") -> list[int]:
    """It gives their primary keys."""
    table, *names = map(
        connection.ops.quote_name,
        [model._meta.db_table, *(str(field.column) for field in _fields(model))],
    )
    places, keys = f"({', '.join(['%s'] * len(names))})", list[int]()
    with connection.cursor() as cursor:
        for part in batches(rows, ROWS_IN_A_STATEMENT):
            cursor.execute(
                f"INSERT INTO {table} ({', '.join(names)}) "
                f"VALUES {', '.join([places] * len(part))} {on_conflict} RETURNING id",
                list(chain.from_iterable(part)),
            )
            keys += sorted(key for (key,) in cursor.fetchall())
    return keys


@contextmanager
def ready_to_insert(
    model: type[Model], rows: Iterable[Model], on_conflict: str = ""
) -> Iterator[Callable[[], object]]:
    """For rows that must all go into one transaction. They wait on disk, prepared, until called."""
    with waiting_on_disk(batches(prepared(model, rows), ROWS_IN_A_STATEMENT)) as parts:
        yield partial(insert, model, chain.from_iterable(parts), on_conflict)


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


def _fields(model: type[Model]) -> list["models.Field[Any, Any]"]:
    return [field for field in model._meta.concrete_fields if not field.primary_key]
