from argparse import SUPPRESS
from typing import Any

from django.core.management.base import CommandParser
from django.core.management.commands import migrate
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from reviewapp.commands.base import is_behind
from reviewapp.upkeep.backups import back_up_before


class Command(migrate.Command):
    """Django's own, after a backup."""

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--no-backup", dest="backup", action="store_false", help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        only_looks = options["plan"] or options["check_unapplied"]
        changes = not only_looks and (
            options["migration_name"] or is_behind(MigrationExecutor(connection))
        )
        if options["backup"] and changes and (kept := back_up_before("migration")):
            self.stderr.write(f"The database as it was is in {kept}.", style_func=str)
        super().handle(*args, **options)
