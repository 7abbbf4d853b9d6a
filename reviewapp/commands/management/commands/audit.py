from argparse import ArgumentParser
from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.commands.base import ProductCommand
from reviewapp.privacy.trail import Trail, export_events

TIME = "%Y-%m-%d %H:%M %Z"


class Command(ProductCommand):
    help = "Print the audit record as JSON lines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--case", default="", metavar="ID", help="who saw this patient?")
        parser.add_argument("--username", default="", help="present or former, or a full name")

    def handle(self, *, case: str, username: str, **options: Any) -> None:
        trail = Trail(SYSTEM, case_id=case, username=username)
        if trail.case_id and not trail.cases:
            self.say("No study has a case with that id. Write it exactly as its study has it.")
        for other in trail.cases_with_copies:
            self.say(f"A report was moved between this case and {other}. Search for that id too.")
        for start, end in trail.gaps:
            self.say(f"A restore replaced the entries from {start:{TIME}} to {end:{TIME}}.")
        for line in export_events(trail):
            self.stdout.write(line, ending="")
