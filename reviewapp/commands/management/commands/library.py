from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from extraction.schema import library
from reviewapp.access.actors import SYSTEM
from reviewapp.commands.arguments import commas, named
from reviewapp.commands.base import ProductCommand
from reviewapp.errors import Refused
from reviewapp.files.writing import Table
from reviewapp.studies import schemas
from reviewapp.studies.models import Study


class Command(ProductCommand):
    help = "Search the library of fields, or publish a study's schema with some of them added."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("words", nargs="*", help="to search for; default: list every field")
        parser.add_argument("--add", type=commas, metavar="A,B", help="the keys of fields")
        parser.add_argument("--to", metavar="STUDY")

    def handle(self, **options: Any) -> None:
        if bool(options["add"]) != bool(options["to"]):
            raise Refused("Give --add and --to together.")
        if options["add"]:
            self._add(named(Study.objects.all(), options["to"]), options["add"])
            return
        found = library.search(" ".join(options["words"]))
        rows = [(field.key, field.label, field.type.value, field.definition) for field in found]
        self.print_table(Table(["key", "label", "type", "definition"], rows))

    def _add(self, study: Study, keys: list[str]) -> None:
        def seen() -> dict[str, Any]:
            stamp = schemas.stamp_of(schemas.draft_of(study))
            return {"actor": SYSTEM, "study": study, "stamp": stamp}

        with transaction.atomic():
            if schemas.draft_of(study):
                raise Refused("The study has an open draft. Add them there, or discard it first.")
            schemas.start_from_version(**seen(), version=study.schema_version)
            notes = [note for key in keys for note in schemas.add_from_library(**seen(), key=key)]
            version = schemas.publish_draft(**seen())
        for note in notes:
            self.say(note)
        self.say(f"Published version {version.number}. New runs will use it.")
