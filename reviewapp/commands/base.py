"""What every command shares: a ready database, one clear message on failure, tables on stdout."""

import io
import os
import sys
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from reviewapp import data_directory
from reviewapp.errors import Refused
from reviewapp.files.writing import Table, csv_lines
from reviewapp.privacy.erasure import erase_again


class ProductCommand(BaseCommand):
    migrates = True
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *["--verbosity", "--settings", "--pythonpath", "--traceback", "--version"],
        *["--no-color", "--force-color"],
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        self.stderr.style_func = None  # progress goes there, and is not an error
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        try:
            if self.migrates:
                prepare_database()
            return super().execute(*args, **options)
        except BrokenPipeError:  # the reader, such as `head`, has had enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        except OSError as error:
            raise CommandError(f"{error.filename or 'Error'}: {error.strerror}.") from error
        except DatabaseError as error:
            raise CommandError(f"The database cannot be used: {error}") from error
        except (Refused, PermissionDenied) as error:
            raise CommandError(str(error)) from error

    def say(self, message: str) -> None:
        self.stderr.write(message)

    def print_table(self, table: Table) -> None:
        for line in csv_lines(table):
            self.stdout.write(line, ending="")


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
    erase_again()


def is_behind(executor: MigrationExecutor) -> bool:
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
