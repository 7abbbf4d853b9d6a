from argparse import ArgumentParser
from typing import Any

from tqdm import tqdm

from extraction.schema.variants import STANDARD
from reviewapp.access.actors import SYSTEM
from reviewapp.commands.arguments import at_least_one, commas, named, seed
from reviewapp.commands.base import ProductCommand
from reviewapp.experiments import operations
from reviewapp.experiments.design import Design
from reviewapp.experiments.progress import progress_of
from reviewapp.files.writing import Table
from reviewapp.runs.foreground import finish_run
from reviewapp.runs.models import Run
from reviewapp.studies.models import Study


class Command(ProductCommand):
    help = (
        "Run a grid of models, variants, temperatures and repeats. Repeating it resumes or extends."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--experiment", required=True, metavar="NAME")
        parser.add_argument("--models", required=True, type=commas, metavar="A,B")
        parser.add_argument("--variants", type=commas, default=[STANDARD], metavar="A,B")
        parser.add_argument("--temperatures", type=_numbers, default=[0.0], metavar="0,0.7")
        parser.add_argument("--repeats", type=at_least_one, default=1)
        cases = parser.add_mutually_exclusive_group()
        cases.add_argument(
            "--cases", type=at_least_one, default=operations.USUAL_CASES, help="at random"
        )
        cases.add_argument("--split", metavar="NAME")
        parser.add_argument("--fields", type=commas, default=[], metavar="A,B", help="default: all")
        parser.add_argument("--context", type=at_least_one, help="the window, in tokens")
        parser.add_argument("--threads", type=at_least_one, help="for Ollama to use on a CPU")
        parser.add_argument("--seed", type=seed, default=0)
        parser.add_argument("--dry-run", action="store_true", help="only say what it would cost")

    def handle(self, **options: Any) -> None:
        study = named(Study.objects.all(), options["study"])
        name = " ".join(options["experiment"].split())
        design = Design(**{key: options[key] for key in Design.model_fields if key in options})
        if begun := study.experiments.filter(name=name).first():
            proposal = operations.propose_extension(actor=SYSTEM, experiment=begun, more=design)
        else:
            split = named(study.splits.all(), options["split"]) if options["split"] else None
            proposal = operations.propose_experiment(
                actor=SYSTEM,
                study=study,
                name=name,
                design=design,
                split=split,
                cases=options["cases"],
            )
        cost = proposal.cost
        guessed = f", by a guess for {', '.join(cost.untimed)}" * bool(cost.untimed)
        self.say(
            f"New: {cost.runs} runs of {cost.cases} cases, {cost.calls} calls or more, about "
            f"{cost.time.total_seconds() / 60:.0f} minutes{guessed}."
        )
        if options["dry_run"]:
            return
        experiment = operations.begin(actor=SYSTEM, proposal=proposal)
        operations.resume_experiment(actor=SYSTEM, experiment=experiment)
        for run in tqdm(
            experiment.runs.exclude(state=Run.State.CANCELLED), unit="run", disable=None
        ):
            for _ in finish_run(run, self.say):
                pass
        done = progress_of(experiment)
        row = (experiment.name, experiment.cells.count(), done.total, done.failed)
        self.print_table(Table(["experiment", "runs", "cases", "failed"], [row]))


def _numbers(text: str) -> list[float]:
    return list(map(float, commas(text)))
