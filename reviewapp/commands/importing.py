"""What the import commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any, ClassVar

from django.db import transaction
from tqdm import tqdm

from extraction.schema import built_in_names, built_in_source
from reviewapp.access.actors import SYSTEM
from reviewapp.commands.base import ProductCommand
from reviewapp.errors import Refused
from reviewapp.files.accents import accent_caution
from reviewapp.files.dates import DateOrder
from reviewapp.files.redcap_records import labelled
from reviewapp.files.sources import File, Folder, Source, open_path, unpacked
from reviewapp.files.spool import Spool
from reviewapp.files.writing import Table
from reviewapp.imports.kinds import Kind, Options, Summary
from reviewapp.studies.models import Study
from reviewapp.studies.operations import create_study, publish_schema
from reviewapp.studies.schemas import read_schema_file


class ImportCommand(ProductCommand):
    kind: ClassVar[type[Kind]]

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_study_and_schema(parser)
        parser.add_argument("path", type=Path)
        parser.add_argument(
            "--column",
            type=_column,
            action="append",
            default=[],
            metavar="NAME=HEADING",
            help="where the heading does not say, as in case_id='Pat no'",
        )
        parser.add_argument("--date-order", choices=list(map(str, DateOrder)))
        add_encoding(parser)
        add_dictionary(parser)
        parser.add_argument("--dry-run", action="store_true", help="count, and store nothing")

    def handle(self, *, path: Path, dry_run: bool, **given: Any) -> None:
        options = Options.model_validate(given | {"columns": dict(given["column"])})
        with open_path(path) as source:
            summary = self.carry_out(source, options, dry_run, given)
        for row in summary.set_aside:
            case = f" (case {row.case_id})" if row.case_id else ""
            within = f"{source.name}, " * (row.place != source.name)
            self.say(f"Set aside {within}{row.place}{case}: {row.cause}.")
        counts = summary.changes._asdict() | {"set_aside": len(summary.set_aside)}
        tally = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())
        self.say(f"{tally}.{' Nothing was stored.' * dry_run}")
        row_ = counts | summary.figures
        self.print_table(Table(list(row_), [list(row_.values())]))

    def carry_out(
        self, source: Source, options: Options, dry_run: bool, given: dict[str, Any]
    ) -> Summary:
        # Reading can take hours of OCR, so it is done outside any transaction.
        with transaction.atomic():
            reader = self.kind(SYSTEM, self.study(given), options)
            transaction.set_rollback(True)
        with (
            unpacked(source, options.encoding) as whole,
            labelled(whole, dictionary_of(given)) as inner,
        ):
            total = len(inner.members) if isinstance(inner, Folder) else None
            rows = Spool.of(tqdm(reader.read(inner), total=total, unit=" rows", disable=None))
            if said := accent_caution(whole):
                self.say(said)
        with rows.stream, transaction.atomic():
            kind = self.kind(SYSTEM, self.study(given), options)
            summary = kind.preview(rows) if dry_run else self.store(kind, rows)
            transaction.set_rollback(dry_run)
        self.explain(kind, summary.details)
        return summary

    def store(self, kind: Kind, rows: Spool) -> Summary:
        return kind.store(rows)

    def explain(self, kind: Kind, details: dict[str, Any]) -> None:
        """Say what the page of its kind shows beside the counts."""

    def study(self, given: dict[str, Any]) -> Study:
        return study_for_import(given["study"], given["schema"])


def add_study_and_schema(parser: ArgumentParser) -> None:
    parser.add_argument("study", help="created if it is new")
    parser.add_argument(
        "--schema", help="a built-in schema's name, a TOML file or a REDCap dictionary"
    )


def add_encoding(parser: ArgumentParser) -> None:
    parser.add_argument("--encoding", help="of text that is not Unicode, such as cp1251 or cp850")


def add_dictionary(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--dictionary", type=Path, metavar="FILE", help="of a REDCap export with raw codes"
    )


def dictionary_of(given: dict[str, Any]) -> File | None:
    path = given["dictionary"]
    return File.of(path.name, path.read_bytes(), given["encoding"] or "") if path else None


def study_for_import(name: str, schema: str | None, *, if_new: str | None = None) -> Study:
    """Call inside the import's transaction, so that a refused file leaves no study behind.

    `if_new` is the schema's source for a new study, where none is named.
    """
    source = None
    if schema in built_in_names():
        source = built_in_source(schema)
    elif schema and Path(schema).is_file():
        source, _ = read_schema_file(File.of(Path(schema).name, Path(schema).read_bytes()))
    elif schema:
        known = ", ".join(built_in_names())
        raise Refused(f"{schema} is neither a file nor a built-in schema ({known}).")
    study = Study.objects.filter(name=" ".join(name.split())).first()
    if study is None:
        return create_study(
            actor=SYSTEM, name=name, schema_source=if_new if source is None else source
        )
    if source is not None:
        publish_schema(actor=SYSTEM, study=study, source=source)
    return study


def _column(text: str) -> tuple[str, str]:
    name, equals, heading = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text} is not NAME=HEADING")
    return name, heading
