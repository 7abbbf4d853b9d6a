"""From the words of a command line to numbers, lists and the things that they name."""

from argparse import ArgumentParser, ArgumentTypeError
from typing import Any, TypeVar

from django.db.models import Model, QuerySet

from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.models import Version
from reviewapp.errors import Refused
from reviewapp.references.models import Reference
from reviewapp.runs.planning import MAX_SEED
from reviewapp.studies.models import Study

M = TypeVar("M", bound=Model)


def at_least_one(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def seed(text: str) -> int:
    if not text.isdecimal() or int(text) > MAX_SEED:
        raise ArgumentTypeError(f"{text} is not a whole number from 0 to {MAX_SEED}")
    return int(text)


def commas(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def named(among: QuerySet[M], name: str) -> M:
    if found := among.filter(name=" ".join(name.split())).first():
        return found
    thing = among.model._meta.verbose_name
    names = ", ".join(f"“{choice}”" for choice in among[:20]) or "none yet"
    raise Refused(f"There is no {thing} named “{name}”. To choose from: {names}.")


def add_sources(parser: ArgumentParser) -> None:
    parser.add_argument("--run", metavar="NAME", help="in place of the dataset's own runs")
    parser.add_argument("--filter", metavar="NAME", help="one that was saved on the cohort's page")


def sources_named(study: Study, options: dict[str, Any]) -> Sources:
    run = options["run"] and named(study.runs.all(), options["run"])
    filter_ = options["filter"] and named(study.filters.exclude(name=""), options["filter"])
    return Sources.current(study, run or None, filter_ or None)


def version_numbered(study: Study, number: int) -> Version:
    if found := study.dataset_versions.filter(number=number).first():
        return found
    latest = study.dataset_versions.first()
    known = f"Its latest is {latest.number}" if latest else "It has not been frozen yet"
    raise Refused(f"The dataset has no version {number}. {known}.")


def add_reference_version(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--reference-version", type=at_least_one, metavar="N", help="default: the latest"
    )


def reference_named(study: Study, options: dict[str, Any]) -> Reference:
    latest = named(study.references.all(), options["reference"])
    version = options["reference_version"]
    found = study.references.filter(name=latest.name, version=version or latest.version).first()
    if found is None:
        raise Refused(f"“{latest.name}” has no version {version}. Its latest is {latest.version}.")
    return found
