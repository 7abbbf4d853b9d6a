from argparse import ArgumentParser
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.commands.adoptions import advice_on
from reviewapp.commands.arguments import (
    add_reference_version,
    add_sources,
    at_least_one,
    named,
    reference_named,
    sources_named,
    version_numbered,
)
from reviewapp.commands.base import ProductCommand
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.snapshots import Current, Frozen, Snapshot
from reviewapp.errors import Refused
from reviewapp.exports.contents import Contents, of_cohort, of_dataset, of_run
from reviewapp.exports.formats import FORMATS
from reviewapp.exports.spreadsheets import wide_table
from reviewapp.exports.timeline import skipped_table
from reviewapp.files.saving import save, whole_file
from reviewapp.references.exporting import export_reference
from reviewapp.studies.models import Study


class Command(ProductCommand):
    help = "Print or save the dataset, a run's values, a timeline, a reference or the cohort."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        things = parser.add_subparsers(dest="thing", required=True)
        values, cohort = things.add_parser("values"), things.add_parser("cohort")
        values.add_argument("--run", required=True, metavar="NAME")
        values.add_argument(
            "--only", choices=["flagged", "failed"], default="", help="of its cases"
        )
        add_sources(cohort)
        dataset = things.add_parser("dataset")
        state = dataset.add_mutually_exclusive_group()
        state.add_argument("--run", metavar="NAME", help="in place of the dataset's own runs")
        state.add_argument("--version", type=at_least_one, metavar="N", help="a frozen one")
        timeline = things.add_parser("timeline")
        timeline.add_argument("--run", metavar="NAME", help="its own values, not the dataset's")
        timeline.add_argument(
            "--skipped", action="store_true", help="list the copied text that the run did not read"
        )
        for thing in (values, cohort, dataset):
            thing.add_argument("--format", choices=list(FORMATS), default="csv")
        for thing in (values, cohort, dataset, timeline):
            thing.add_argument("--out", type=Path, metavar="FILE", help="needed for all but CSV")
        reference = things.add_parser("reference")
        which = reference.add_mutually_exclusive_group(required=True)
        which.add_argument("--reference", metavar="NAME")
        which.add_argument("--round", metavar="NAME", help="freezes it, if its answers are new")
        add_reference_version(reference)
        reference.add_argument("--zip", type=Path, metavar="FILE", help="for another installation")
        reference.add_argument("--case-ids", action="store_true", help="in place of pseudonyms")
        reference.add_argument(
            "--doubtful",
            choices=["withhold", "keep"],
            help="free text that nobody has released; default: withhold",
        )

    def handle(self, **options: Any) -> None:
        study = named(Study.objects.all(), options["study"])
        if options["thing"] == "reference":
            self._reference(study, options)
        elif options["thing"] == "dataset":
            self._write(of_dataset(actor=SYSTEM, snapshot=_snapshot(study, options)), options)
        elif options["thing"] == "timeline":
            self._timeline(study, options)
        elif options["thing"] == "cohort":
            self._write(of_cohort(actor=SYSTEM, sources=sources_named(study, options)), options)
        else:
            run = named(study.runs.all(), options["run"])
            self._write(of_run(actor=SYSTEM, run=run, show=options["only"]), options)

    def _write(self, contents: Contents, options: dict[str, Any]) -> None:
        form, out = options["format"], options["out"]
        self.say("\n".join(contents.notes))
        if out:
            with whole_file(out) as file:
                FORMATS[form].write(contents, file)
        elif FORMATS[form].extension == "csv":
            long = contents.timeline if form == "timeline" else contents.full
            self.print_table(wide_table(contents) if form == "wide" else long())
        else:
            raise Refused(f"Name a file for it, as in --out values.{FORMATS[form].extension}.")

    def _timeline(self, study: Study, options: dict[str, Any]) -> None:
        run = None if options["run"] is None else named(study.runs.all(), options["run"])
        if run:
            contents = of_run(actor=SYSTEM, run=run)
        elif options["skipped"]:
            raise Refused("Name the run whose skipped text you want, with --run.")
        else:
            contents = of_dataset(actor=SYSTEM, snapshot=Current(Dataset.current(study)))
        if not contents.has_timeline:
            raise Refused(
                "No field is dated. Give one the merging rule latest, earliest or nearest, or add "
                "a field of records, and start a new run."
            )
        if run and options["skipped"]:
            contents = replace(contents, timeline=partial(skipped_table, run))
        self._write(contents, options | {"format": "timeline"})

    def _reference(self, study: Study, options: dict[str, Any]) -> None:
        if options["round"]:
            from reviewapp.references.operations import freeze_reference  # pandas loads slowly

            round_ = named(study.rounds.all(), options["round"])
            options["reference"] = freeze_reference(actor=SYSTEM, round_=round_).name
        reference = reference_named(study, options)
        export = export_reference(
            actor=SYSTEM,
            reference=reference,
            case_ids=options["case_ids"],
            unreleased=options["doubtful"] == "keep",
        )
        self.say(f"{reference.label}, SHA-256 {reference.digest}")
        if reference.caution:
            self.say("\n".join([reference.caution, *advice_on(reference)]))
        if export.withheld:
            self.say(
                f"Answers whose free text is withheld: {export.withheld:,}. Read and release it "
                "with 'chartquorum release_texts', or on the reference's page."
            )
        if options["zip"]:
            save(options["zip"], export.zipped())
        self.print_table(export.table)


def _snapshot(study: Study, options: dict[str, Any]) -> Snapshot:
    if options["version"]:
        return Frozen(version_numbered(study, options["version"]))
    run = None if options["run"] is None else named(study.runs.all(), options["run"])
    return Current(Dataset.current(study, run))
