from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from tqdm import tqdm

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.again import compute_again
from reviewapp.analyses.benchmark.operations import remove_benchmark
from reviewapp.analyses.downloads import MODEL_TABLES, export_model, export_word
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.operations import (
    export_figure,
    export_table,
    remove_analysis,
    retry_analysis,
)
from reviewapp.analyses.outdated import Result, as_result, as_results
from reviewapp.analyses.report import results_to_report, write_report
from reviewapp.analyses.requests import BenchmarkRequest
from reviewapp.analyses.work import finish
from reviewapp.commands.analyses import Request, benchmark, cohorts, rounds, stability, stored
from reviewapp.commands.arguments import at_least_one, named
from reviewapp.commands.base import ProductCommand
from reviewapp.errors import Refused
from reviewapp.files.saving import save, save_together
from reviewapp.files.writing import Table, csv_lines, workbook
from reviewapp.studies.models import Study


class Command(ProductCommand):
    help = "Print an analysis's main table as CSV, and write all its tables and figures on request."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        kinds = parser.add_subparsers(dest="kind", required=True)
        self._main_tables: dict[str, str] = {}

        def add(name: str, about: str, request: Request, *, table: str) -> ArgumentParser:
            kind = kinds.add_parser(name, help=about, description=about)
            kind.add_argument("--as-published", action="store_true", help="use the paper's method")
            kind.add_argument("--out", type=Path, metavar="DIR", help="for all tables and figures")
            kind.set_defaults(request=request, table=table)
            self._main_tables[name] = table
            return kind

        for stage in (rounds, benchmark, stability, cohorts):
            stage.add_kinds(add)
        report = kinds.add_parser("report", help="the study report, as one HTML file")
        report.add_argument("--out", type=Path, required=True, metavar="DIR")
        report.add_argument(
            "--result", type=at_least_one, nargs="+", metavar="N", help="only these, as they are"
        )
        kinds.add_parser("results", help="every stored result, and whether it is out of date")
        for name, about, request in [
            ("show", "a stored result, as it is", stored.shown),
            ("again", "a stored result, computed from the study as it is", stored.computed_again),
        ]:
            one = kinds.add_parser(name, help=about, description=about)
            one.add_argument("result", type=at_least_one, help="its number in 'results'")
            one.add_argument("--out", type=Path, metavar="DIR", help="for all tables and figures")
            one.set_defaults(request=request, table=None)
        remove = kinds.add_parser("remove", help="stored results, or a benchmark")
        which = remove.add_mutually_exclusive_group(required=True)
        which.add_argument("--result", type=at_least_one, nargs="+", metavar="N")
        which.add_argument("--benchmark", metavar="NAME", help="its runs stay")

    def handle(self, *, out: Path | None = None, **options: Any) -> None:
        study = named(Study.objects.all(), options["study"])
        if out:
            out.mkdir(parents=True, exist_ok=True)  # before the work, in case it cannot be made
        match options["kind"]:
            case "report" if out:
                self._report(study, options["result"], out / "study-report.html")
            case "results":
                self.print_table(stored.listing(study))
            case "remove":
                self._remove(study, options["result"], options["benchmark"])
            case _:
                analysis = options["request"](study, options | {"say": self.say})
                self._print(analysis, options["table"], out)

    def _print(self, analysis: Analysis, name: str | None, out: Path | None) -> None:
        if analysis.is_emptied:
            raise Refused(f"{analysis.problem} {_how_to_renew(analysis)}")
        result = as_result(_finished(analysis, figures=bool(out)))
        self._warn(result)
        for note in [*result.notes, *result.sources]:
            self.say(note)
        if out:
            # A script that names its inputs, such as an older reference, expects the usual names.
            _write(analysis, out, is_marked=name is None and bool(result.outdated))
        # A round's one analysis serves three kinds, and always has its agreement.
        table = analysis.table(name or self._main_tables.get(analysis.kind, "agreement"))
        self.print_table(export_table(actor=SYSTEM, table=table))

    def _warn(self, result: Result) -> None:
        analysis = result.analysis
        if result.outdated:
            why = " ".join(result.outdated)
            self.say(f"“{analysis}” is out of date. {why} {_how_to_renew(analysis)}")
        if result.unfinished:
            self.say(f"“{analysis}” is unfinished. {' '.join(result.unfinished)}")

    def _remove(self, study: Study, numbers: list[int] | None, name: str | None) -> None:
        if name:
            remove_benchmark(actor=SYSTEM, benchmark=named(study.benchmarks.all(), name))
            self.say(f"Removed “{name}”. Its runs stay.")
        for analysis in [stored.numbered(study, number) for number in numbers or ()]:
            remove_analysis(actor=SYSTEM, analysis=analysis)
            self.say(f"Removed “{analysis}”.")

    def _report(self, study: Study, numbers: list[int] | None, file: Path) -> None:
        if numbers:
            analyses = [stored.numbered(study, number) for number in numbers]
        else:
            offered = results_to_report(actor=SYSTEM, study=study)
            analyses = [self._renewed(one) for one in offered if not one.analysis.as_published]
        ready = []
        for analysis in dict.fromkeys(analyses):
            try:
                ready.append(_finished(analysis, figures=True))
            except Refused as refusal:
                self.say(f"Left out “{analysis}”: {refusal}")
        save(file, write_report(actor=SYSTEM, study=study, analyses=ready).encode())
        results = as_results(study, ready)
        for result in results:
            self._warn(result)
        rows = [[str(file), str(result.analysis), result.state] for result in results]
        self.print_table(Table(["file", "analysis", "state"], rows))

    def _renewed(self, result: Result) -> Analysis:
        """Writing a report does not move a benchmark to another version of its reference."""
        analysis, request = result.analysis, result.analysis.request
        if not result.outdated or (isinstance(request, BenchmarkRequest) and request.benchmark):
            return analysis
        self.say(f"Computing “{analysis}” again. {' '.join(result.outdated)}")
        try:
            return compute_again(actor=SYSTEM, analysis=analysis)
        except Refused as refusal:
            self.say(str(refusal))
            return analysis


def _how_to_renew(analysis: Analysis) -> str:
    return f"'analyze STUDY again {analysis.pk}' computes it from the study as it is now."


def _finished(analysis: Analysis, *, figures: bool) -> Analysis:
    retry_analysis(actor=SYSTEM, analysis=analysis)
    with tqdm(total=1, bar_format="{l_bar}{bar}| {remaining}", disable=None, delay=1) as bar:

        def advance(share: float) -> None:
            bar.update(share - bar.n)

        return finish(analysis, figures=figures, watch=advance)


def _write(analysis: Analysis, folder: Path, *, is_marked: bool) -> None:
    suffix = "-as-published" * analysis.as_published + "-out-of-date" * is_marked
    files = {}
    for table in analysis.tables.exclude(name__in=MODEL_TABLES):
        content, stem = export_table(actor=SYSTEM, table=table), table.name + suffix
        files[folder / f"{stem}.csv"] = "".join(csv_lines(content)).encode()
        files[folder / f"{stem}.xlsx"] = workbook({table.name: content})
        if table.layout:
            files[folder / f"{stem}.docx"] = export_word(actor=SYSTEM, table=table)
    for name, text in export_model(actor=SYSTEM, analysis=analysis).items():
        (own := folder / f"{analysis.kind}-model{suffix}").mkdir(exist_ok=True)
        files[own / name] = text
    for figure in analysis.figures.all():
        for extension in figure.FORMATS:
            picture = export_figure(actor=SYSTEM, figure=figure, extension=extension)
            files[folder / f"{figure.name}{suffix}.{extension}"] = picture
    save_together(files)
