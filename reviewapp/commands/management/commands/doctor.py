from collections.abc import Iterator
from typing import Any

from django.db import DatabaseError

from reviewapp.commands.base import ProductCommand, prepare_database
from reviewapp.errors import Refused
from reviewapp.files.writing import Table
from reviewapp.upkeep import integrity
from reviewapp.upkeep.health import Finding, examine


class Command(ProductCommand):
    help = "Check the database, worker, model servers and disk. It fails if any of them does."
    migrates = False

    def handle(self, **options: Any) -> None:
        findings = [*_start(), *examine()]
        self.print_table(Table(Finding._fields, findings))
        if failing := [finding.part for finding in findings if finding.state == "bad"]:
            raise Refused(f"Failing: {', '.join(failing)}.")


def _start() -> Iterator[Finding]:
    """What would stop any other command."""
    try:
        prepare_database()
    except DatabaseError as error:
        integrity.note_if_damage(error)
        if not integrity.is_damage(error):  # which is the Database's own finding
            yield Finding("Start", "bad", integrity.in_words(error))
    except Refused as refusal:
        yield Finding("Start", "bad", str(refusal))
