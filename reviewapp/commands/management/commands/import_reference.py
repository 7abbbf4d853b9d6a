from argparse import ArgumentParser

from reviewapp.commands.adoptions import advice_on
from reviewapp.commands.importing import ImportCommand
from reviewapp.imports.kinds import Answers, Kind, Summary
from reviewapp.references.models import Reference


class Command(ImportCommand):
    help = "Take in right answers: a long or wide table of values, or an exported reference."
    kind = Answers

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--reference", dest="name", default="", metavar="NAME", help="an export has its own"
        )
        parser.add_argument(
            "--random-sample",
            action="store_true",
            help="its cases were drawn at random from the study's, so it can correct hazard ratios",
        )
        parser.add_argument("--replace", action="store_true", help="drop the earlier answers")

    def explain(self, kind: Kind, summary: Summary) -> None:
        if withheld := summary.details.get("withheld"):
            self.say(f"Answers whose free text the sender withheld: {withheld:,}.")
        if self.given["random_sample"]:
            self.say("As a random sample, it corrects Cox models without being adopted.")
        if summary.made and not self.given["dry_run"]:
            for advice in advice_on(Reference.objects.get(pk=summary.made)):
                self.say(advice)
