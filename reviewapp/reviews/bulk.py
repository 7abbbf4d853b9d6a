"""Writing and reading a round of any size in bounded memory."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet, Value

T = TypeVar("T")


def batches(things: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    pending = iter(things)
    while batch := list(islice(pending, size)):
        yield batch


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
