"""Nobody gets in between the loading of a backup and the end of its restore.

The gate is a table that is loaded in the same step as the backup, so it outlives a killed restore.
It holds the backup's time and its active accounts, which are all deactivated meanwhile.
"""

from datetime import datetime

from django.db import connection

TABLE = "unfinished_restore"


def closing_statements(made_at: datetime) -> list[str]:
    """SQL for the tables of any release, since a backup is migrated only once it is loaded."""
    return [
        f"CREATE TABLE IF NOT EXISTS {TABLE} AS SELECT made_at, access_user.id AS account_id "
        f"FROM (SELECT CAST('{made_at.isoformat()}' AS text) AS made_at) AS backup "
        "LEFT JOIN access_user ON is_active",
        "UPDATE access_user SET is_active = false",
        "DELETE FROM django_session",
    ]


def is_closed() -> bool:
    return TABLE in connection.introspection.table_names()


def reopen() -> datetime:
    """Gives the time of the backup. Call inside the transaction that finishes the restore."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT made_at FROM {TABLE}")
        (made_at,) = cursor.fetchall()[0]
        cursor.execute(
            f"UPDATE access_user SET is_active = true WHERE id IN (SELECT account_id FROM {TABLE})"
        )
        cursor.execute(f"DROP TABLE {TABLE}")
    return datetime.fromisoformat(made_at)
