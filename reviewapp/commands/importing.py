"""What the import commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable
from os import SEEK_END
from pathlib import Path
from typing import Any, ClassVar

from django.db import transaction
from django.db.models import Max
from tqdm import tqdm

from extraction.schema import built_in_names, built_in_source
from reviewapp.access.actors import SYSTEM
from reviewapp.commands.base import ProductCommand
from reviewapp.errors import Refused
from reviewapp.files.dates import DateOrder
from reviewapp.files.rows import Row
from reviewapp.files.sources import File, open_path
from reviewapp.files.spool import Spool
from reviewapp.files.writing import Table
from reviewapp.imports.driver import Contents, WayIn, read_source, take_in, take_in_with_schema
from reviewapp.imports.kinds import Kind, Options, Summary
from reviewapp.imports.operations import QUICK_BYTES
from reviewapp.references.copies import Copy
from reviewapp.studies.models import SchemaVersion, Study
from reviewapp.studies.operations import create_study, discard_if_unused, publish_schema
from reviewapp.studies.schemas import read_schema_file

QUICK_ANSWERS = 2000


class ImportCommand(ProductCommand, WayIn):
    kind: ClassVar[type[Kind]]
    given: dict[str, Any]  # its arguments

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="created if it is new")
        parser.add_argument("path", type=Path)
        parser.add_argument(
            "--schema", help="a built-in schema's name, a TOML file or a REDCap dictionary"
        )
        self.add_column_arguments(parser)
        parser.add_argument("--date-order", choices=list(map(str, DateOrder)))
        parser.add_argument(
            "--encoding", help="of text that is not Unicode, such as cp1251 or cp850"
        )
        parser.add_argument(
            "--dictionary", type=Path, metavar="FILE", help="of a REDCap export with raw codes"
        )
        parser.add_argument("--dry-run", action="store_true", help="count, and store nothing")

    def add_column_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--column",
            type=_column,
            action="append",
            default=[],
            metavar="NAME=HEADING",
            help="where the heading does not say, as in case_id='Pat no'",
        )

    def handle(self, **given: Any) -> None:
        self.given = given
        options = Options.model_validate(given | {"columns": dict(given.get("column", []))})
        with transaction.atomic():  # a new study is made for good only with what is stored in it
            latest = SchemaVersion.objects.aggregate(last=Max("pk", default=0))["last"]
            reader = self.kind(SYSTEM, self.study(), options)
            version = reader.study.schema_version
            transaction.set_rollback(True)
        with (
            open_path(given["path"]) as source,
            read_source(reader, source, self, self._dictionary()) as read,
        ):
            if read.caution:
                self.say(read.caution)
            if version.pk <= latest:
                kind, summary = self._take_in(self.study(), read.contents, reader.options)
            elif version.number == 1:
                kind, summary = self._take_into_new_study(read.contents, reader.options)
            else:
                kind, dry_run = reader, given["dry_run"]
                summary = take_in_with_schema(kind, read.contents, version.source, dry_run=dry_run)
        self.explain(kind, summary)
        self.show_counts(summary, source.name)

    def counted(self, rows: Iterable[Row], expected: int | None) -> Iterable[Row]:
        return tqdm(rows, total=expected, unit=" rows", disable=None)

    def study(self, if_new: str | None = None) -> Study:
        return study_for_import(self.given["study"], self.given["schema"], if_new=if_new)

    def explain(self, kind: Kind, summary: Summary) -> None:
        """Say what the page of its kind shows beside the counts."""

    def show_counts(self, summary: Summary, source_name: str) -> None:
        for row in summary.set_aside:
            case = f" (case {row.case_id})" if row.case_id else ""
            within = f"{source_name}, " if row.place != source_name else ""
            self.say(f"Set aside {within}{row.place}{case}: {row.cause}.")
        counts = summary.changes._asdict() | {"set_aside": len(summary.set_aside)}
        tally = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())
        self.say_tally(tally)
        figures = counts | summary.figures
        self.print_table(Table(list(figures), [list(figures.values())]))

    def say_tally(self, tally: str) -> None:
        self.say(f"{tally}. Nothing was stored." if self.given["dry_run"] else f"{tally}.")

    def _take_into_new_study(self, contents: Contents, options: Options) -> tuple[Kind, Summary]:
        """It must be undone with a refused file. A large one would hold a transaction too long."""
        schema = contents.schema_source if isinstance(contents, Copy) else None
        if _is_large(contents):
            study = self.study(if_new=schema)
            try:
                return self._take_in(study, contents, options)
            finally:
                discard_if_unused(actor=SYSTEM, study=Study.objects.get(pk=study.pk))
        with transaction.atomic():
            done = self._take_in(self.study(if_new=schema), contents, options)
            transaction.set_rollback(self.given["dry_run"])
        return done

    def _take_in(self, study: Study, contents: Contents, options: Options) -> tuple[Kind, Summary]:
        kind = self.kind(SYSTEM, study, options)
        return kind, take_in(kind, contents, dry_run=self.given["dry_run"])

    def _dictionary(self) -> File | None:
        if path := self.given["dictionary"]:
            return File.of(path.name, path.read_bytes(), self.given["encoding"] or "")
        return None


def study_for_import(name: str, schema: str | None, *, if_new: str | None = None) -> Study:
    """`if_new` is the schema's source for a new study, where none is named."""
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


def _is_large(contents: Contents) -> bool:
    if isinstance(contents, Copy):
        return len(contents.lines) > QUICK_ANSWERS
    return isinstance(contents, Spool) and contents.stream.seek(0, SEEK_END) > QUICK_BYTES


def _column(text: str) -> tuple[str, str]:
    name, equals, heading = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text} is not NAME=HEADING")
    return name, heading
