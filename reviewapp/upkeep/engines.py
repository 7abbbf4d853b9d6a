"""A whole database out to a file, and back, each in one step that others can work through."""

import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from django.db import connection

from reviewapp.audit import guards
from reviewapp.errors import Refused

SIGN_OUT = "DELETE FROM django_session"  # so that nobody reads before erasures are made again


def dump(to: Path) -> None:
    if connection.vendor == "postgresql":
        _postgres("pg_dump", "--format=custom", f"--file={to}")
        return
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(to)])


def load(dumped: Path) -> None:
    if connection.vendor == "postgresql":
        _load_postgres(dumped)
        return
    connection.close()
    live = connection.settings_dict["NAME"]
    with closing(sqlite3.connect(dumped)) as old, closing(sqlite3.connect(live, timeout=60)) as new:
        with old:
            old.execute(SIGN_OUT)
        old.backup(new)


def _load_postgres(dumped: Path) -> None:
    script = dumped.with_suffix(".sql")
    _run(["pg_restore", "--no-owner", "--no-privileges", f"--file={script}", str(dumped)], {})
    tables = ", ".join(map(connection.ops.quote_name, connection.introspection.table_names()))
    connection.close()
    _postgres(
        *("psql", "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1"),
        f"--command=DROP TABLE IF EXISTS {tables or 'django_migrations'} CASCADE",
        f"--command={guards.DROP_FUNCTION}",
        *(f"--file={script}", "--command=RESET search_path", f"--command={SIGN_OUT}"),
    )


def _postgres(program: str, *options: str) -> None:
    (_, *where), secrets = connection.client.settings_to_cmd_args_env(
        connection.settings_dict, options
    )
    _run([program, "--no-password", *where], secrets or {})


def _run(command: list[str], secrets: dict[str, str]) -> None:
    try:
        done = subprocess.run(command, env=os.environ | secrets, capture_output=True, text=True)
    except FileNotFoundError:
        raise Refused(f"This needs {command[0]}, from PostgreSQL's client programs.") from None
    if done.returncode:
        # Only the error's own line: those after it can quote a row.
        errors = [line for line in done.stderr.splitlines() if "error" in line.lower()]
        raise Refused(f"{command[0]} failed. {next(iter(errors), '')}")
