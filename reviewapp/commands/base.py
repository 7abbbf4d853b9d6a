"""What every command shares: a ready database, one clear message on failure, tables on stdout."""

import argparse
import io
import os
import sys
from pathlib import Path
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from extraction.schema import built_in_names, built_in_source
from reviewapp import data_directory
from reviewapp.access.actors import SYSTEM
from reviewapp.errors import Refused
from reviewapp.files.sources import File
from reviewapp.files.writing import Table, csv_lines
from reviewapp.privacy.erasure import erase_again
from reviewapp.studies.models import Study
from reviewapp.studies.operations import create_study, publish_schema
from reviewapp.studies.schemas import read_schema_file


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


def add_study_and_schema(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", help="created if it is new")
    parser.add_argument(
        "--schema", help="a built-in schema's name, a TOML file or a REDCap dictionary"
    )


def study_for_import(name: str, schema: str | None, *, if_new: str | None = None) -> Study:
    """Call inside the import's transaction, so that a refused file leaves no study behind.

    `if_new` is the schema's source for a new study, where none is named.
    """
    source = None
    if schema in built_in_names():
        source = built_in_source(schema)
    elif schema and Path(schema).is_file():
        source, _ = read_schema_file(File.of(Path(schema).name, Path(schema).read_bytes()))
    elif schema:
        known = ", ".join(built_in_names())
        raise Refused(f"{schema} is neither a file nor a built-in schema ({known}).")
    study = Study.objects.filter(name=" ".join(name.split())).first()
    if study is None:
        return create_study(
            actor=SYSTEM, name=name, schema_source=if_new if source is None else source
        )
    if source is not None:
        publish_schema(actor=SYSTEM, study=study, source=source)
    return study


@data_directory.locked()
def prepare_database() -> None:
    if is_behind():
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    erase_again()


def is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
