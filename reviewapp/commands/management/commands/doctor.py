from typing import Any

from django.db import DatabaseError

from reviewapp.commands.base import ProductCommand, prepare_database
from reviewapp.errors import Refused
from reviewapp.files.writing import Table
from reviewapp.upkeep.health import Finding, examine


class Command(ProductCommand):
    help = "Check the database, worker, Ollama and disk. It fails if any of them does."
    migrates = False

    def handle(self, **options: Any) -> None:
        findings = []
        try:
            prepare_database()
        except DatabaseError:
            pass  # the findings name it
        except Refused as refusal:
            findings.append(Finding("Start", "bad", str(refusal)))
        findings += examine()
        self.print_table(Table(Finding._fields, findings))
        if failing := [each.part for each in findings if each.state == "bad"]:
            raise Refused(f"Failing: {', '.join(failing)}.")
