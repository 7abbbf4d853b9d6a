from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.benchmarking import trials
from reviewapp.commands.arguments import add_reference_version, at_least_one, named, reference_named
from reviewapp.commands.base import ProductCommand
from reviewapp.files.sources import File
from reviewapp.files.writing import Table
from reviewapp.runs.foreground import finish_run
from reviewapp.runs.models import PATTERNS
from reviewapp.runs.progress import failures_by_cause
from reviewapp.studies.models import Study
from reviewapp.studies.schemas import read_schema_file


class Command(ProductCommand):
    help = "Compare a schema file with the published schema on a reference. Nothing is published."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("file", type=Path)
        parser.add_argument("--reference", required=True, metavar="NAME")
        add_reference_version(parser)
        parser.add_argument("--model", default=PATTERNS, help="default: patterns")
        parser.add_argument(
            "--limit", type=at_least_one, default=trials.USUAL_CASES, help="the most cases to read"
        )

    def handle(self, **options: Any) -> None:
        study, path = named(Study.objects.all(), options["study"]), options["file"]
        source, _ = read_schema_file(File.of(path.name, path.read_bytes()))
        trial = trials.start_trial(
            actor=SYSTEM,
            reference=reference_named(study, options),
            source=source,
            model=options["model"],
            limit=options["limit"],
        )
        for run in trial.runs:
            for _left in finish_run(run, self.say):
                pass
            for cause, cases in failures_by_cause(run):
                self.say(f"Failed values in {cases} cases, which count as wrong: {cause}")
        tallies = trials.tallies(trial, trials.compare(trial))
        rows = [(tally.field.key, *tally[1:]) for tally in tallies]
        self.print_table(Table(list(trials.Tally._fields), rows))
