from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from tqdm import tqdm

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.operations import export_figure, export_table, retry_analysis
from reviewapp.analyses.report import analyses_to_report, write_report
from reviewapp.analyses.work import finish
from reviewapp.commands.analyses import Request, benchmark, cohorts, rounds, stability
from reviewapp.commands.arguments import named
from reviewapp.commands.base import ProductCommand
from reviewapp.errors import Refused
from reviewapp.files.writing import Table, csv_lines, workbook
from reviewapp.studies.models import Study


class Command(ProductCommand):
    help = "Print an analysis's main table as CSV, and write all its tables and figures on request."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        kinds = parser.add_subparsers(dest="kind", required=True)

        def add(name: str, about: str, request: Request, *, table: str) -> ArgumentParser:
            kind = kinds.add_parser(name, help=about, description=about)
            kind.add_argument("--as-published", action="store_true", help="use the paper's method")
            kind.add_argument("--out", type=Path, metavar="DIR", help="for all tables and figures")
            kind.set_defaults(request=request, table=table)
            return kind

        for stage in (rounds, benchmark, stability, cohorts):
            stage.add_kinds(add)
        report = kinds.add_parser("report", help="the study report, as one HTML file")
        report.add_argument("--out", type=Path, required=True, metavar="DIR")

    def handle(self, *, out: Path | None, **options: Any) -> None:
        study = named(Study.objects.all(), options["study"])
        if out:
            out.mkdir(parents=True, exist_ok=True)  # before the work, in case it cannot be made
        if out and options["kind"] == "report":
            self._report(study, out / "study-report.html")
            return
        analysis = _finished(options["request"](study, options), figures=bool(out))
        for note in analysis.notes:
            self.say(note)
        if out:
            _write(analysis, out)
        self.print_table(export_table(actor=SYSTEM, table=analysis.table(options["table"])))

    def _report(self, study: Study, file: Path) -> None:
        ready = []
        for analysis in analyses_to_report(actor=SYSTEM, study=study):
            try:
                ready.append(_finished(analysis, figures=True))
            except Refused as refusal:
                self.say(f"Left out “{analysis}”: {refusal}")
        file.write_text(write_report(actor=SYSTEM, study=study, analyses=ready), "utf-8")
        self.print_table(Table(["file", "analysis"], [[str(file), str(each)] for each in ready]))


def _finished(analysis: Analysis, *, figures: bool) -> Analysis:
    retry_analysis(actor=SYSTEM, analysis=analysis)
    with tqdm(total=1, bar_format="{l_bar}{bar}| {remaining}", disable=None, delay=1) as bar:

        def advance(share: float) -> None:
            bar.update(share - bar.n)

        return finish(analysis, figures=figures, watch=advance)


def _write(analysis: Analysis, folder: Path) -> None:
    suffix = "-as-published" if analysis.as_published else ""
    for table in analysis.tables.all():
        content, stem = export_table(actor=SYSTEM, table=table), table.name + suffix
        (folder / f"{stem}.csv").write_text("".join(csv_lines(content)), "utf-8")
        (folder / f"{stem}.xlsx").write_bytes(workbook({table.name: content}))
    for figure in analysis.figures.all():
        for extension in figure.FORMATS:
            picture = export_figure(actor=SYSTEM, figure=figure, extension=extension)
            (folder / f"{figure.name}{suffix}.{extension}").write_bytes(picture)
