"""A whole database out to a file, and back, each in one step that others can work through."""

import errno
import os
import re
import shutil
import sqlite3
import subprocess
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import IO

from django.db import DatabaseError, connection

from reviewapp.audit import guards
from reviewapp.errors import Refused
from reviewapp.files.saving import scratch_beside, writing_to
from reviewapp.upkeep import integrity

# What SQLite says when the file that it writes to fails, as the system would have said it.
_WRITE_ERRORS = {
    "SQLITE_FULL": errno.ENOSPC,
    "SQLITE_IOERR_FSYNC": errno.EIO,
    "SQLITE_IOERR_WRITE": errno.EIO,
}


def dump(out: IO[bytes], *, beside: Path) -> None:
    if connection.vendor == "postgresql":
        _postgres("pg_dump", "--format=custom", out=out)
        return
    with scratch_beside(beside) as folder:
        _copy_sqlite(copy := folder / "database")
        with copy.open("rb") as copied:
            shutil.copyfileobj(copied, out)


def stage(dumped: Path, *, then: Sequence[str]) -> Path:
    """What `load` takes: the dump, with these statements to follow it in the same step."""
    if connection.vendor == "postgresql":
        return _script(dumped, then)
    try:
        with closing(sqlite3.connect(dumped)) as database, database:
            for statement in then:
                database.execute(statement)
    except sqlite3.DatabaseError as error:
        raise Refused(f"That backup cannot be opened: {error}. Nothing was changed.") from None
    return dumped


def load(staged: Path) -> None:
    if connection.vendor == "postgresql":
        _load_postgres(staged)
        return
    connection.close()
    live = Path(connection.settings_dict["NAME"])
    try:
        _load_sqlite(staged, live)
    except DatabaseError as error:
        if not integrity.is_damage(error):
            raise
        # Only now, since a server that is running would hold on to the old file for a minute.
        for suffix in ("", "-wal", "-shm"):
            Path(f"{live}{suffix}").unlink(missing_ok=True)
        _load_sqlite(staged, live)


def _copy_sqlite(to: Path) -> None:
    try:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(to)])
    except DatabaseError as error:
        if number := _WRITE_ERRORS.get(getattr(error.__cause__, "sqlite_errorname", "")):
            raise OSError(number, os.strerror(number)) from None
        raise


def _load_sqlite(staged: Path, live: Path) -> None:
    with (
        connection.wrap_database_errors,
        closing(sqlite3.connect(staged)) as old,
        closing(sqlite3.connect(live, timeout=60)) as new,
    ):
        old.backup(new)


def _script(dumped: Path, then: Sequence[str]) -> Path:
    script = dumped.with_suffix(".sql")
    with writing_to(script), script.open("w+b") as file:
        _run(["pg_restore", "--no-owner", "--no-privileges", "--file=-", str(dumped)], {}, file)
        file.writelines(f"{statement};\n".encode() for statement in ["RESET search_path", *then])
        _comment_out_unknown_settings(file)
    return script


def _comment_out_unknown_settings(script: IO[bytes]) -> None:
    """A client's script opens with the settings of its own release, which an older server lacks."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT lower(name) FROM pg_settings")
        known = {name.encode() for (name,) in cursor.fetchall()}
    script.seek(0)
    opening, _, _ = script.read(10_000).partition(b"\n-- Name: ")
    for setting in re.finditer(rb"^SET (\w+) = ", opening, re.MULTILINE):
        if setting[1] not in known:
            script.seek(setting.start())
            script.write(b"-- ")


def _load_postgres(script: Path) -> None:
    tables = ", ".join(map(connection.ops.quote_name, connection.introspection.table_names()))
    connection.close()
    _postgres(
        *("psql", "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1"),
        f"--command=DROP TABLE IF EXISTS {tables or 'django_migrations'} CASCADE",
        f"--command={guards.DROP_FUNCTION}",
        f"--file={script}",
    )


def _postgres(program: str, *options: str, out: IO[bytes] | None = None) -> None:
    (_, *where), secrets = connection.client.settings_to_cmd_args_env(
        connection.settings_dict, options
    )
    _run([program, "--no-password", *where], secrets or {}, out)


def _run(command: list[str], secrets: dict[str, str], out: IO[bytes] | None) -> None:
    """The output passes through here, so that a full disk is not taken for the program's fault."""
    try:
        process = subprocess.Popen(
            command,
            env=os.environ | secrets,
            stdout=subprocess.PIPE if out else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
    except FileNotFoundError:
        raise Refused(f"This needs {command[0]}, from PostgreSQL's client programs.") from None
    with process:
        if out and process.stdout:
            shutil.copyfileobj(process.stdout, out)
        said = process.communicate()[1].decode(errors="replace")
    if process.returncode:
        # Only the error's own line: those after it can quote a row.
        error = next((line for line in said.splitlines() if "error" in line.lower()), "")
        if "unsupported version" in error or "version mismatch" in error:
            error += ". Install a newer release of PostgreSQL's client programs."
        raise Refused(f"{command[0]} failed. {error}")
