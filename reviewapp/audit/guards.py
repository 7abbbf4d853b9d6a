"""Triggers by which the database itself refuses to change or delete the audit record.

They are put up after every `migrate`, and not by a migration, because SQLite loses a table's
triggers whenever a later migration rebuilds it.
"""

from django.db import connection, transaction

from reviewapp.audit.models import ONLY_ADDED_TO, Event, Subject

TABLES = (Event._meta.db_table, Subject._meta.db_table)
# PostgreSQL keeps a function when its tables are dropped, so a restore has to drop it too.
DROP_FUNCTION = "DROP FUNCTION IF EXISTS audit_refuse_change CASCADE"


def put_up() -> None:
    with transaction.atomic(), connection.cursor() as cursor:
        take_down()
        for statement in _postgresql() if connection.vendor == "postgresql" else _sqlite():
            cursor.execute(statement)


def take_down() -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(DROP_FUNCTION)
            return
        for name in _sqlite_occasions():
            cursor.execute(f"DROP TRIGGER IF EXISTS {name}")


def _postgresql() -> list[str]:
    return [
        "CREATE FUNCTION audit_refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        f"RAISE integrity_constraint_violation USING MESSAGE = '{ONLY_ADDED_TO}'; END $$",
        *(
            f"CREATE TRIGGER {table}_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            "EXECUTE FUNCTION audit_refuse_change()"
            for table in TABLES
        ),
    ]


def _sqlite() -> list[str]:
    return [
        f"CREATE TRIGGER {name} BEFORE {occasion} BEGIN SELECT RAISE(ABORT, '{ONLY_ADDED_TO}'); END"
        for name, occasion in _sqlite_occasions().items()
    ]


def _sqlite_occasions() -> dict[str, str]:
    """By the trigger's name. INSERT OR REPLACE deletes a row without firing a trigger on DELETE."""
    occasions: dict[str, str] = {}
    for table in TABLES:
        is_taken = f"NEW.id IN (SELECT id FROM {table})"
        occasions |= {
            f"{table}_no_update": f"UPDATE ON {table}",
            f"{table}_no_delete": f"DELETE ON {table}",
            f"{table}_no_replace": f"INSERT ON {table} WHEN {is_taken}",
        }
    return occasions
