import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from typing import Any

from extraction.schema.cohort import GAPS
from extraction.text.words import fold
from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.columns import Column
from reviewapp.cohorts.filters import Condition, change_filter, forget_filter, store_filter
from reviewapp.cohorts.models import Filter
from reviewapp.cohorts.sources import Sources
from reviewapp.commands.arguments import named
from reviewapp.commands.base import ProductCommand
from reviewapp.errors import Refused
from reviewapp.files.writing import Cell, Table
from reviewapp.studies.models import Study

_RANGE = re.compile(r"(?P<low>-?\d{1,15}(?:\.\d+)?)?\.\.(?P<high>-?\d{1,15}(?:\.\d+)?)?")


class Command(ProductCommand):
    help = "List, save, change and delete the cohort's filters."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="each with its conditions and its number of cases")
        save = actions.add_parser("save", help="a new one, or new conditions for one that exists")
        save.add_argument("name")
        save.add_argument(
            "--where",
            type=_pair,
            action="append",
            default=[],
            metavar="VARIABLE=LEVEL",
            help="or a range, as in age=50..70; repeat it for more levels or variables",
        )
        save.add_argument("--mentions", type=_pair, metavar="FIELD=WORDS")
        actions.add_parser("delete", help="results that used it stay").add_argument("name")

    def handle(self, *, action: str, **options: Any) -> None:
        study = named(Study.objects.all(), options["study"])
        saved = study.filters.exclude(name="")
        if action == "delete":
            forget_filter(actor=SYSTEM, filter_=named(saved, options["name"]))
        elif action == "save":
            _save(study, options)
        self.print_table(Table(["name", "conditions", "cases", "problem"], list(map(_row, saved))))


def _pair(text: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not (name and value):
        raise ArgumentTypeError(f"{text} is not of the form NAME=VALUE")
    return name, value


def _save(study: Study, options: dict[str, Any]) -> None:
    name = " ".join(options["name"].split())
    conditions = list(_conditions(Cohort(SYSTEM, Sources.current(study)), options))
    if not (name and conditions):
        raise Refused("Give the filter a name, and a condition with --where or --mentions.")
    if existing := study.filters.filter(name=name).first():
        change_filter(actor=SYSTEM, filter_=existing, conditions=conditions)
    else:
        store_filter(actor=SYSTEM, study=study, conditions=conditions, name=name)


def _conditions(cohort: Cohort, options: dict[str, Any]) -> Iterator[Condition]:
    wanted: dict[str, list[str]] = {}
    for name, value in options["where"]:
        wanted.setdefault(cohort.named(name).key, []).append(value)
    for key, values in wanted.items():
        yield _on_column(cohort.columns[key], values)
    if options["mentions"]:
        key, words = options["mentions"]
        labels = {field.key: field.label for field in cohort.sources.dataset.fields}
        if key not in labels:
            raise Refused(f"The cohort has no field {key}. To choose from: {', '.join(labels)}.")
        yield Condition(on=key, label=labels[key], contains=words)


def _on_column(column: Column, values: list[str]) -> Condition:
    known = [*(level.label for level in column.levels), *GAPS]
    spellings = {fold(label): label for label in known}
    levels: list[str] = []
    limits: dict[str, Any] = {}
    for value in values:
        span = None if column.levels or limits else _RANGE.fullmatch(value)
        if span and any(span.groups()):
            limits = span.groupdict()
        elif level := value if value in known else spellings.get(fold(value)):
            levels.append(level)
        else:
            choices = known if column.levels else ["one range such as 50..70", *known]
            raise Refused(
                f"{column.label} cannot be “{value}”. To choose from: {', '.join(choices)}."
            )
    return Condition(on=column.key, label=column.label, levels=tuple(levels), **limits)


def _row(filter_: Filter) -> list[Cell]:
    cohort = Cohort(SYSTEM, Sources.current(filter_.study, filter_=filter_))
    conditions, problems = cohort.filter
    cases = None if problems else len(cohort.cases)
    return [filter_.name, "; ".join(map(str, conditions)), cases, " ".join(problems)]
