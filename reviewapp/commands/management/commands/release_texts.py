from argparse import ArgumentParser
from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.audit.log import record_reading
from reviewapp.commands.arguments import add_reference_version, commas, named, reference_named
from reviewapp.commands.base import ProductCommand
from reviewapp.files.writing import Table
from reviewapp.references.identifiers import signs_in
from reviewapp.references.releases import decide_texts, free_texts
from reviewapp.studies.models import Study

COLUMNS = ["key", "field", "text", "cases", "may_hold", "released"]


class Command(ProductCommand):
    help = "Print a reference's free text for reading, and release what may go into its exports."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--reference", required=True, metavar="NAME")
        add_reference_version(parser)
        parser.add_argument("--release", type=commas, default=[], metavar="KEY,KEY")
        parser.add_argument("--withhold", type=commas, default=[], metavar="KEY,KEY")

    def handle(self, *, release: list[str], withhold: list[str], **options: Any) -> None:
        study = named(Study.objects.all(), options["study"])
        reference = reference_named(study, options)
        decide_texts(actor=SYSTEM, reference=reference, release=release, withhold=withhold)
        texts = free_texts(actor=SYSTEM, reference=reference)
        if cases := [case for text in texts for case in text.case_ids]:
            record_reading(SYSTEM, "case.read", study.pk, cases, page="reference_texts")
        rows = [
            [
                *(text.key, text.field.key, text.text, len(text.case_ids), "; ".join(signs)),
                "yes" if text.is_released else "no",
            ]
            for text, signs in zip(texts, signs_in(texts, study), strict=True)
        ]
        self.print_table(Table(COLUMNS, rows))
        self.say(f"Released: {sum(text.is_released for text in texts):,} of {len(texts):,}.")
