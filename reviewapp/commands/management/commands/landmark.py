from argparse import ArgumentParser
from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts.origins import landmark_in_force
from reviewapp.commands.arguments import named
from reviewapp.commands.base import ProductCommand
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.landmark import Lateness, read_short, read_to_landmark
from reviewapp.files.writing import Table
from reviewapp.runs.foreground import finish_run
from reviewapp.studies.landmark import set_landmark
from reviewapp.studies.models import Study


class Command(ProductCommand):
    help = "Show or change the day up to which reports count in survival analysis."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--days", type=int, help="after the index date; at first 90")
        parser.add_argument(
            "--read",
            action="store_true",
            help="read again the cases that a run read past it, or not up to it",
        )
        parser.add_argument("--run", metavar="NAME", help="in place of the adopted runs")

    def handle(self, *, days: int | None, read: bool, **options: Any) -> None:
        study = named(Study.objects.all(), options["study"])
        chosen = named(study.runs.all(), options["run"]) if options["run"] else None
        if days is not None:
            set_landmark(actor=SYSTEM, study=study, days=days)
        owed = read_to_landmark(actor=SYSTEM, study=study, run=chosen) if read else {}
        for run, cases in owed.items():
            self.say(f"Cases that “{run}” is reading up to the landmark: {len(cases):,}.")
            for _ in finish_run(run, self.say):
                pass
        in_force = landmark_in_force(study)
        dataset = Dataset.current(study, chosen)
        too_far = set[int]().union(*Lateness(dataset, in_force).runs().values())
        row = (study.landmark_days, "no" if in_force is None else "yes", len(too_far))
        self.print_table(Table(["days", "in_force", "cases_read_past_it"], [row]))
        if too_far:
            self.say("Add --read to read those cases again, up to the landmark.")
        elif short := set[int]().union(*read_short(dataset).values()):
            self.say(f"Cases that are not read up to it: {len(short):,}. Add --read to read them.")
