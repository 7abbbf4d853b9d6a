from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from reviewapp.access.actors import SYSTEM
from reviewapp.commands.adoptions import advice_on
from reviewapp.commands.importing import ImportCommand, study_for_import
from reviewapp.files.sources import File, Source, only_file
from reviewapp.imports.kinds import Answers, Options, Summary, is_export
from reviewapp.references.copies import read_copy
from reviewapp.references.models import Reference


class Command(ImportCommand):
    help = "Take in right answers: a long or wide table of values, or an exported reference."
    kind = Answers

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--reference", dest="name", default="", metavar="NAME", help="an export has its own"
        )

    def carry_out(
        self, source: Source, options: Options, dry_run: bool, given: dict[str, Any]
    ) -> Summary:
        if is_export(source):
            summary = self._take_export(only_file(source), options, dry_run, given)
        else:
            summary = super().carry_out(source, options, dry_run, given)
        for advice in () if dry_run else advice_on(Reference.objects.get(pk=summary.made or 0)):
            self.say(advice)
        return summary

    def _take_export(
        self, file: File, options: Options, dry_run: bool, given: dict[str, Any]
    ) -> Summary:
        with transaction.atomic():
            copy = read_copy(file)
            study = study_for_import(given["study"], given["schema"], if_new=copy.schema_source)
            summary = Answers(SYSTEM, study, options).store_export(file, dry_run=dry_run)
            transaction.set_rollback(dry_run)
        if withheld := sum("value" in line.withheld for line in copy.lines):
            self.say(f"Answers whose free text the sender withheld: {withheld:,}.")
        return summary
