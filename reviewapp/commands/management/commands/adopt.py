from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.audit.log import record_reading
from reviewapp.commands.arguments import add_reference_version, commas, named, reference_named
from reviewapp.commands.base import ProductCommand
from reviewapp.datasets import adopting
from reviewapp.datasets.adopting import Adoption, Source
from reviewapp.datasets.comparing import changes_by_adoption, table_of
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.wording import cases_lacking, cases_moved, certificates_lost, provenance
from reviewapp.errors import Refused
from reviewapp.files.writing import Cell, Table
from reviewapp.references.models import Reference
from reviewapp.runs.models import Run
from reviewapp.runs.progress import progress_of
from reviewapp.studies.models import Study

LISTED = ["kind", "name", "version", "fields", "adopted_by", "adopted_at", "undone_at"]


class Command(ProductCommand):
    help = "Let a run's or a reference's values into the dataset, and print those that change."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("--run", metavar="NAME")
        which.add_argument("--reference", metavar="NAME")
        which.add_argument("--list", action="store_true", help="every adoption, newest first")
        add_reference_version(parser)
        how = parser.add_mutually_exclusive_group()
        how.add_argument("--fields", type=_some, default=(), metavar="A,B", help="default: all")
        how.add_argument("--undo", action="store_true", help="take back its last adoption")
        parser.add_argument("--dry-run", action="store_true", help="print, and change nothing")

    def handle(self, *, fields: list[str], undo: bool, dry_run: bool, **options: Any) -> None:
        study = named(Study.objects.all(), options["study"])
        if options["list"]:
            self.print_table(Table(LISTED, map(_listed, adopting.adoptions_of(study))))
            return
        source: Source
        if options["run"] is None:
            source = reference_named(study, options)
        else:
            source = named(study.runs.all(), options["run"])
        before = Dataset.current(study)
        if undo:
            adoption = _last_adoption(source, of_any_version=not options["reference_version"])
            after = adopting.if_undone(adoption)
            if not dry_run:
                adopting.undo_adoption(actor=SYSTEM, adoption=adoption)
        else:
            after = adopting.if_adopted(source, fields)
            # A script that is run twice adopts once, so one undoing takes it back.
            is_chosen = source.adoptions.filter(undone_at=None, is_automatic=False).exists()
            if not dry_run and not (is_chosen and after.shares == before.shares):
                adopting.adopt(actor=SYSTEM, source=source, fields=fields)
        self._show(before, after, dry_run)
        if isinstance(source, Run) and not undo:
            self._caution(source, after)
        elif isinstance(source, Reference) and source.caution and not undo:
            self.say(source.caution)

    def _caution(self, run: Run, after: Dataset) -> None:
        for sentence in cases_lacking(after):
            self.say(sentence)
        progress = progress_of(run)
        if progress.left:
            self.say(
                f"“{run}” is unfinished: it has read {progress.finished:,} of {progress.total:,} "
                "cases. The others keep their present values until it reads them."
            )
        if progress.failed:
            self.say(
                f"Cases in which it has failed values, which come in too: {progress.failed:,}."
            )

    def _show(self, before: Dataset, after: Dataset, dry_run: bool) -> None:
        changes = list(changes_by_adoption(before, after))
        cases = {change.case for change in changes}
        record_reading(SYSTEM, "dataset.compare", after.study.pk, cases)
        self.print_table(table_of(changes))
        tally = f"{len(changes):,}. Cases that they are in: {len(cases):,}."
        for cautions in (certificates_lost, cases_moved):
            for sentence in cautions(before, after, is_done=not dry_run):
                self.say(sentence)
        if dry_run:
            self.say(f"Values that would change: {tally} Nothing was changed.")
        else:
            self.say("\n".join([f"Values that changed: {tally}", *provenance(after)]))


def _some(text: str) -> list[str]:
    """An empty list would be taken for all the fields."""
    if not commas(text):
        raise ArgumentTypeError("it names no field")
    return commas(text)


def _last_adoption(source: Source, *, of_any_version: bool) -> Adoption:
    for adoption in adopting.adoptions_of(source.study):
        own = adoption.source
        is_of_set = type(own) is type(source) and own.name == source.name
        if not adoption.undone_at and (is_of_set if of_any_version else own == source):
            return adoption
    raise Refused(f"“{source}” is not in the dataset. --list shows what is.")


def _listed(adoption: Adoption) -> list[Cell]:
    source = adoption.source
    is_whole = len(adoption.field_keys) == len(source.field_keys)
    return [
        source._meta.model_name,
        source.name,
        source.version if isinstance(source, Reference) else None,
        "all" if is_whole else ",".join(adoption.field_keys),
        "(by itself)" if adoption.is_automatic else str(adoption.made_by or SYSTEM.get_username()),
        adoption.made_at.isoformat(timespec="seconds"),
        adoption.undone_at.isoformat(timespec="seconds") if adoption.undone_at else None,
    ]
