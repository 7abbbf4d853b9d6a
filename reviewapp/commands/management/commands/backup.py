from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import connection

from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.audit.log import record
from reviewapp.commands.base import ProductCommand
from reviewapp.errors import Refused
from reviewapp.studies.models import Study
from reviewapp.upkeep.backups import back_up


class Command(ProductCommand):
    help = "Write the whole installation to a file. The server can go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        if not (Study.objects.exists() or User.objects.exists()):
            raise Refused(
                f"The database “{connection.settings_dict['NAME']}” has no study and no account, "
                "so no backup was made. Check CHARTQUORUM_DATA and DATABASE_URL."
            )
        back_up(file)
        record(SYSTEM, "backup.make")
        self.say(f"Backed up to {file}. It holds patients' reports, and is not encrypted.")
