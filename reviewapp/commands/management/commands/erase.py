from argparse import ArgumentParser
from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.commands.arguments import named
from reviewapp.commands.base import ProductCommand
from reviewapp.errors import Refused
from reviewapp.privacy.erasure import erase_case
from reviewapp.studies.models import Study


class Command(ProductCommand):
    help = "Erase a case whose consent is withdrawn. No backup brings it back."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("case_id")
        parser.add_argument("--for-good", action="store_true", required=True)

    def handle(self, *, study: str, case_id: str, **options: Any) -> None:
        case = named(Study.objects.all(), study).cases.filter(identifier=case_id).first()
        if case is None:
            raise Refused("The study has no case with that id.")
        erase_case(actor=SYSTEM, case=case)
        self.say("The case is erased.")
