from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils.text import slugify

from reviewapp.access.actors import SYSTEM
from reviewapp.commands.arguments import at_least_one, named, seed
from reviewapp.commands.base import ProductCommand
from reviewapp.errors import Refused
from reviewapp.experiments.splits import export_manifest, make_splits
from reviewapp.files.saving import save
from reviewapp.files.writing import Table
from reviewapp.studies.models import Study


class Command(ProductCommand):
    help = "Set cases apart in seeded, stratified splits that share no case."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        sized: dict[str, Any] = {
            "type": _sized,
            "nargs": "+",
            "default": [],
            "metavar": "NAME=CASES",
        }
        parser.add_argument("--split", action="extend", **sized)
        parser.add_argument("--holdout", action="extend", help="for one use only", **sized)
        parser.add_argument("--seed", type=seed, default=0)
        parser.add_argument("--out", type=Path, metavar="DIR", help="for their manifests")

    def handle(self, *, out: Path | None, **options: Any) -> None:
        sized = options["split"] + options["holdout"]
        if len(dict(sized)) < len(sized):
            raise Refused("Give each split a name of its own.")
        if out:
            out.mkdir(parents=True, exist_ok=True)
        splits = make_splits(
            actor=SYSTEM,
            study=named(Study.objects.all(), options["study"]),
            sizes=dict(sized),
            holdouts=dict(options["holdout"]),
            seed=options["seed"],
        )
        if out:
            for split in splits:
                file = out / f"{split.pk}-{slugify(split.name)}.json"
                save(file, export_manifest(actor=SYSTEM, split=split))
        rows = [
            (split.name, split.cases.count(), split.is_holdout, split.digest) for split in splits
        ]
        self.print_table(Table(["split", "cases", "is_holdout", "sha256"], rows))


def _sized(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    return name, at_least_one(size)
