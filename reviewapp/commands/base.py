"""What every command shares: a ready database, one clear message on failure, tables on stdout."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.management import BaseCommand, CommandError, call_command
from django.core.management.base import OutputWrapper
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from reviewapp import data_directory
from reviewapp.commands.progress import shown_on_a_terminal
from reviewapp.commands.starting import needs_an_installation, no_installation
from reviewapp.errors import Refused
from reviewapp.files.saving import writing_to
from reviewapp.files.writing import Table, csv_pieces
from reviewapp.privacy.erasure import erase_again
from reviewapp.upkeep import integrity, roster
from reviewapp.upkeep.restoring import finish_restore


class Output(OutputWrapper):
    def write(self, *args: Any, **options: Any) -> None:  # type: ignore[override]
        with _printing():
            super().write(*args, **options)

    def flush(self) -> None:
        with _printing():
            super().flush()


class ProductCommand(BaseCommand):
    migrates = True
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *["--verbosity", "--settings", "--pythonpath", "--traceback", "--version"],
        *["--no-color", "--force-color"],
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        self.stdout = Output(sys.stdout)
        self.stderr.style_func = None  # progress goes there, and is not an error
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        try:
            if needs_an_installation(self.__module__.rpartition(".")[2]):
                _require_an_installation()
            if self.migrates:
                prepare_database()
            with shown_on_a_terminal():
                output = super().execute(*args, **options)
            self.stdout.flush()  # now, while a full disk can still be told in words
            return output
        except BrokenPipeError:  # the reader, such as `head`, has had enough
            return None
        except OSError as error:
            raise CommandError(f"{error.filename or 'Error'}: {error.strerror}.") from error
        except DatabaseError as error:
            integrity.note_if_damage(error)
            raise CommandError(integrity.in_words(error)) from error
        except (Refused, PermissionDenied) as error:
            raise CommandError(str(error)) from error

    def say(self, message: str) -> None:
        self.stderr.write(message)

    def print_table(self, table: Table) -> None:
        for lines in csv_pieces(table):
            self.stdout.write(lines, ending="")


@data_directory.locked()
def prepare_database() -> None:
    executor = MigrationExecutor(connection)
    if executor.loader.applied_migrations.keys() - executor.loader.disk_migrations.keys():
        raise Refused(
            "A newer release of ChartQuorum has changed this database. Update this one, or restore "
            "the backup from before that upgrade."
        )
    if is_behind(executor):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    finish_restore()
    erase_again()
    roster.bring_up_to_date()


def is_behind(executor: MigrationExecutor) -> bool:
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _require_an_installation() -> None:
    with suppress(DatabaseError):  # the command itself meets that, and `doctor` lists it
        if not MigrationRecorder(connection).has_table():
            raise Refused(no_installation(f"“{connection.settings_dict['NAME']}”"))


@contextmanager
def _printing() -> Iterator[None]:
    with writing_to("the output"):
        try:
            yield
        except OSError:
            # Or Python would try again as it exits, and print a second error.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise
