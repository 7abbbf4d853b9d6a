"""The `chartquorum` command: Django's manage.py under the product's name."""

import gc
import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from reviewapp import data_directory
from reviewapp.commands.starting import needs_an_installation, no_installation


def main() -> None:
    # The database, its journal and every export hold patient data.
    os.umask(0o077)
    gc.set_threshold(20_000)  # at the usual 700, it goes over each batch of rows many times
    os.environ["DJANGO_SETTINGS_MODULE"] = "reviewapp.settings"
    if sys.argv[1:2] == ["demo"]:
        data_directory.switch_to_example()
    try:
        _refuse_a_mistyped_directory(sys.argv[1:])
        data_directory.create()
        execute_from_command_line(["chartquorum", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    gc.freeze()  # or Python takes every module apart as it exits


def _refuse_a_mistyped_directory(arguments: list[str]) -> None:
    """Before the settings are read, since that would make the directory."""
    if not arguments or {"-h", "--help"} & set(arguments) or os.environ.get("DATABASE_URL"):
        return
    if not needs_an_installation(arguments[0]):
        return
    try:
        data_directory.database_file().stat()
    except (FileNotFoundError, NotADirectoryError):
        sys.exit(no_installation(data_directory.location()))
    except OSError as error:
        sys.exit(f"Cannot use {data_directory.location()} for data: {error.strerror}.")
